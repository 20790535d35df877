"""Artifacts that give each word a vector, sparse or dense, and the cosine queries on them."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Floats, Longs, arrow, whole
from corpusmill.core.artifact.loaded import Artifact, load
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.text.interning import WordIndex


class WordSpace(Artifact):
    made_by: ClassVar[str] = "tfidf, pmi or embed"
    word_column: ClassVar[tuple[str, str]]
    """The table and column that list the words, most frequent first."""

    @classmethod
    def open(cls, path: Any) -> Self:
        if not isinstance(artifact := load(path), cls):
            raise InputError(f"{artifact.path} is of kind {artifact.kind}. Give a folder that {cls.made_by} wrote.")
        return artifact

    def word_vectors(self) -> Any:
        """A new array, NumPy or CSR, with a row for each of `words`."""
        raise NotImplementedError

    def read_words(self) -> pa.LargeStringArray:
        table, column = self.word_column
        return whole(self.table(table, [column])[column].cast(pa.large_string()))

    @functools.cached_property
    def words(self) -> pa.LargeStringArray:
        """The words, by id."""
        return self.read_words()

    @functools.cached_property
    def index(self) -> WordIndex:
        return WordIndex(self.words)

    @functools.cached_property
    def unit_vectors(self) -> Any:
        return normalize(self.word_vectors())

    def word_id(self, word: str) -> int:
        """The id of the word as given, or else as the artifact's text settings spell it."""
        spellings = [word, " ".join(self.tokenize([word]).to_lists()[0].as_py())]
        for found in self.index.find(pa.array(spellings, pa.large_string())).tolist():
            if found >= 0:
                return int(found)
        from rapidfuzz import distance, process

        closest = process.extractOne(word, self.words.to_pylist(), scorer=distance.OSA.distance, processor=str.casefold)
        remedy = f" The closest spelling there is {closest[0]!r}." if closest else ""
        raise UsageError(f"{word!r} is not among the {len(self.words):,} words of {self.path}.{remedy}")

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        return float(self.cosines(np.array([self.word_id(first)]), np.array([self.word_id(second)]))[0])

    def neighbours(self, word: str, limit: int = 10) -> pa.Table:
        """The words nearest by cosine."""
        return self._nearest([word], [1], limit)

    def analogy(self, a: str, b: str, c: str, limit: int = 10) -> pa.Table:
        """`a` is to `b` as `c` is to these: the words nearest to b - a + c, but for those three."""
        return self._nearest([a, b, c], [-1, 1, 1], limit)

    def cosines(self, firsts: Longs, seconds: Longs) -> Floats:
        return np.asarray((self.unit_vectors[firsts] * self.unit_vectors[seconds]).sum(axis=1))

    def _nearest(self, words: Sequence[str], signs: Sequence[int], limit: int) -> pa.Table:
        ids = [self.word_id(word) for word in words]
        target = np.array(signs, np.float32) @ self.unit_vectors[ids]
        scores = self.unit_vectors @ normalize(target[None])[0]
        scores[ids] = 0
        best = best_first(scores, limit)
        return pa.table({"word": self.words.take(arrow(best)), "cosine": arrow(scores[best])})


def normalize(rows: Any) -> Any:
    """Scale each row of a NumPy or CSR array to length 1, in place. A row of zeros stays."""
    is_dense = isinstance(rows, np.ndarray)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows) if is_dense else rows.power(2).sum(axis=1))
    lengths[lengths == 0] = 1
    if is_dense:
        rows /= lengths[:, None]
    else:
        rows.data /= np.repeat(lengths, np.diff(rows.indptr))
    return rows


def best_first(scores: Floats, limit: int) -> Longs:
    """The places of the highest scores above 0. Of equal ones, the earlier comes first."""
    places = np.flatnonzero(scores > 0)
    if len(places) > limit:
        places = places[scores[places] >= np.partition(scores[places], -limit)[-limit]]
    return places[np.argsort(-scores[places], kind="stable")[:limit]]
