"""A model's words. As in KenLM, ids 0 to 2 are the unknown word and the two ends of a sentence.

A literal `<s>` or `</s>` in text is an ordinary word with an id of its own. A literal `<unk>` is the unknown word.
"""

import functools
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core import load
from corpusmill.core.arrays import Ints, arrow, whole
from corpusmill.core.artifact.manifest import find_manifest
from corpusmill.core.errors import InputError
from corpusmill.core.reading.compression import stream
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.text.vocabulary import UNKNOWN, Vocabulary, WordCounts
from corpusmill.core.text.whitespace import split_whitespace

UNKNOWN_ID, START, END = range(3)
SPECIALS = (UNKNOWN, "<s>", "</s>")


class ModelVocabulary(Vocabulary):
    def __reduce__(self) -> tuple[Any, ...]:
        return ModelVocabulary, (self.words, self.counts, UNKNOWN_ID)

    @classmethod
    def choose(
        cls, ranked: WordCounts, sentences: int, *, min_count: int, max_size: int | None, given: pa.Array | None
    ) -> "ModelVocabulary":
        """The likeliest words of a corpus, or exactly the `given` ones, whether it has them or not."""
        total = int(ranked.counts[:, 0].sum())
        if given is not None:
            places = WordIndex(ranked.words).find(given)
            ranked, min_count = WordCounts.of(given, np.where(places < 0, 0, ranked.counts[places, 0])).ranked(), 0
        ordinary = Vocabulary.limited(ranked, min_count=min_count, max_size=max_size)
        kept = np.arange(len(ordinary)) != ordinary.unknown
        counts = ordinary.counts[kept]
        words = pa.concat_arrays([pa.array(SPECIALS, pa.large_string()), ordinary.words.filter(arrow(kept))])
        return cls(words, np.concatenate([[total - counts.sum(), sentences, sentences], counts]), UNKNOWN_ID)

    @functools.cached_property
    def index(self) -> WordIndex:
        return WordIndex(self.words[len(SPECIALS) :])

    def find(self, words: pa.Array) -> Ints:
        return self.index.find(words, UNKNOWN_ID - len(SPECIALS)) + np.int32(len(SPECIALS))


def read_word_list(path: str) -> pa.LargeStringArray:
    """The words of an artifact's vocabulary, or of a file with one a line, or all on one line."""
    if find_manifest(path):
        artifact = load(path)
        if artifact.kind not in ("lm", "tokens"):
            raise InputError(f"{path} is of kind {artifact.kind}. Give an lm or tokenize artifact, or a file of words.")
        words = whole(artifact.table("vocabulary", ["word"])["word"].cast(pa.large_string()))
        return words[len(SPECIALS) :] if artifact.kind == "lm" else words
    try:
        text = b"".join(stream(path)).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8. Convert the file to UTF-8.") from None
    lines = split_whitespace(pa.array(text.split("\n"), pa.large_string()))
    widths = np.diff(lines.offsets)
    if not widths.any() or (np.count_nonzero(widths > 1) and np.count_nonzero(widths) > 1):
        problem = f"line {np.argmax(widths > 1) + 1} has several fields" if widths.any() else "it is empty"
        raise InputError(f"{path} is not a list of words: {problem}. Give one word a line, without counts.")
    return lines.words.filter(pc.invert(pc.is_in(lines.words, pa.array(SPECIALS))))
