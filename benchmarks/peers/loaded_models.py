"""Usage: NAME MODEL TEXT CALLS. Prints the seconds for all lines as a batch, then for CALLS lines one at a time."""

import sys
import timeit
from pathlib import Path

name, path, text, calls = sys.argv[1:]
lines = Path(text).read_text().splitlines()


def methods():
    if name == "kenlm":
        import kenlm

        model = kenlm.Model(path)
        return lambda batch: list(map(model.score, batch)), model.score
    if name == "sentencepiece":
        import sentencepiece

        model = sentencepiece.SentencePieceProcessor(path)
        return model.encode, model.encode
    from corpusmill.core import load

    model = load(path)
    if name == "bpe":
        return model.encode, lambda line: model.encode([line])
    return (model.score_batch, model.score) if name == "lm" else (model.tag_all, model.tag)


batch, single = methods()
for work in (lambda: batch(lines), lambda: list(map(single, lines[: int(calls)]))):
    print(min(timeit.repeat(work, "import gc; gc.enable()", number=1, repeat=3)))
