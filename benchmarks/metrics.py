"""BLEU, chrF, ROUGE and WER on a million distinct segments, and on one test set. Slow peers get a sample."""

import itertools
import random
import sys
from collections.abc import Iterator

from benchmarks.harness import PEERS, Argument, Bench, Timing

SEGMENTS, SAMPLE = 1_000_000, 50_000
_OURS = ("hyp.txt", "--ref", "ref.txt")


def bleu(bench: Bench) -> None:
    _write_segments(bench)
    peers = {
        "sacreBLEU, from a sample": _sampled(bench, *_sacrebleu(bench), "bleu"),
        "bleuscore": bench.peer(bench.python("bleuscore"), PEERS / "metrics_bleuscore.py", "hyp.txt", "ref.txt"),
    }
    bench.report("bleu, 1M segments", bench.ours("bleu", *_OURS), peers)


def chrf(bench: Bench) -> None:
    _write_segments(bench)
    peers = {"sacreBLEU, from a sample": _sampled(bench, *_sacrebleu(bench), "chrf")}
    bench.report("chrf, 1M segments", bench.ours("chrf", *_OURS), peers)


def rouge(bench: Bench) -> None:
    _write_segments(bench)
    peers = {
        "rouge-score, from a sample": _sampled(bench, bench.python("rouge-score"), PEERS / "metrics_rouge_score.py"),
        "rouge-rust": bench.peer(bench.python("rouge-rust"), PEERS / "metrics_rouge_rust.py", "hyp.txt", "ref.txt"),
    }
    bench.report("rouge, 1M segments", bench.ours("rouge", *_OURS, "--tokenizer", "rouge-score"), peers)


def wer(bench: Bench) -> None:
    _write_segments(bench)
    peers = {"jiwer, from a sample": _sampled(bench, bench.python("jiwer"), PEERS / "metrics_jiwer.py")}
    bench.report("wer, 1M segments", bench.ours("wer", *_OURS), peers)


def bleu_large(bench: Bench) -> None:
    _write_segments(bench, 10 * SEGMENTS)
    bench.report("bleu, 10M segments", bench.ours("bleu", *_OURS), {})


def bleu_test_set(bench: Bench) -> None:
    hypotheses, references = (
        bench.data / f"wmt22/generaltest2022.en-de.{name}.de" for name in ("hyp.Online-A", "ref.A")
    )
    peers = {
        "`import apache_beam` alone": bench.peer(sys.executable, "-c", "import apache_beam"),
        "sacreBLEU": bench.peer(bench.python("sacrebleu"), "-m", "sacrebleu", references, "-i", hypotheses),
    }
    bench.report("bleu, 2,037 segments", bench.ours("bleu", hypotheses, "--ref", references), peers)


def _sacrebleu(bench: Bench) -> tuple[Argument, ...]:
    return bench.python("sacrebleu"), PEERS / "metrics_sacrebleu.py"


def _sampled(bench: Bench, *command: Argument) -> Timing:
    """The peer's start-up, taken from a run on one segment, is counted once."""
    timings = []
    for count in (1, SAMPLE):
        for name in ("hyp", "ref"):
            with open(bench.work / f"{name}.txt", "rb") as lines:
                (bench.work / f"{name}.sample").write_bytes(b"".join(itertools.islice(lines, count)))
        timings.append(bench.once(*command, "hyp.sample", "ref.sample"))
    start, sample = timings
    return start.then(sample._replace(seconds=sample.seconds - start.seconds).scaled(SEGMENTS / SAMPLE))


def _write_segments(bench: Bench, count: int = SEGMENTS) -> None:
    """A reference is a line of the corpus and a serial number. Its hypothesis loses 5% of the words and swaps 25%."""
    chance = random.Random(0)
    pool = [word for words in itertools.islice(_sentences(bench), 50_000) for word in words]
    with open(bench.work / "hyp.txt", "w") as hypotheses, open(bench.work / "ref.txt", "w") as references:
        for number, words in enumerate(itertools.islice(_sentences(bench), count)):
            kept = [
                word if draw >= 0.25 else pool[int(4 * draw * len(pool))]
                for word in words
                if (draw := chance.random()) < 0.95
            ]
            hypotheses.write(f"{number} {' '.join(kept)}\n")
            references.write(f"{number} {' '.join(words)}\n")


def _sentences(bench: Bench) -> Iterator[list[str]]:
    while True:
        with open(bench.corpus) as lines:
            yield from filter(None, map(str.split, lines))


CASES = {
    "bleu": bleu, "chrf": chrf, "rouge": rouge, "wer": wer, "bleu-large": bleu_large, "bleu-test-set": bleu_test_set,
}  # fmt: skip
