"""The artifacts of `embed`, loaded: `vectors` from a term-term matrix, and `lsa` from a term-document matrix."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core import storage
from corpusmill.core.arrays import Floats, arrow, numbers
from corpusmill.core.embed.space import WordSpace, normalize
from corpusmill.core.tfidf.model import WeightedTerms

_SHOWN_DIMENSIONS = 5


def vector_column(vectors: Floats) -> pa.Array:
    offsets = np.arange(len(vectors) + 1) * vectors.shape[1]
    return pa.LargeListArray.from_arrays(arrow(offsets), arrow(vectors.reshape(-1)))


class WordVectors(WordSpace):
    exports = ("word2vec", "npz")
    made_by = "embed"
    word_column = ("vectors", "word")

    def word_vectors(self) -> Floats:
        return np.concatenate([self._vectors(rows) for rows in self.parts(self.word_column[0], ["vector"])])

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        rows = self.head(self.word_column[0], limit)
        start = pc.list_slice(rows["vector"], 0, _SHOWN_DIMENSIONS)
        return {self.word_column[0]: rows.drop_columns("vector").append_column("vector's start", start)}

    def export(self, path: str, to: str, **options: Any) -> None:
        """word2vec's text format, or its binary one for a name that ends in `.bin`. White space in a word becomes _."""
        with storage.create(path) as file:
            if to == "npz":
                np.savez(file, vectors=self.word_vectors())
                return
            table, column = self.word_column
            file.write(f"{len(self.words)} {self.summary['dimensions']}\n".encode())
            for rows in self.parts(table, [column, "vector"]):
                words = pc.replace_substring_regex(rows[column], r"[\s\v]", "_").cast(pa.binary()).to_pylist()
                if path.lower().endswith(".bin"):
                    vectors = [vector.tobytes() for vector in self._vectors(rows)]
                else:
                    texts = pc.binary_join(rows["vector"].cast(pa.list_(pa.string())), " ")
                    vectors = texts.cast(pa.binary()).to_pylist()
                file.writelines(b"%s %s\n" % line for line in zip(words, vectors, strict=True))

    def _vectors(self, rows: pa.Table) -> Floats:
        return numbers(pc.list_flatten(rows["vector"])).reshape(-1, self.summary["dimensions"])


class LatentSpace(WordVectors, WeightedTerms):
    """Latent semantic analysis: terms, documents and queries in one space."""

    word_column = WeightedTerms.word_column

    def scorer(self, query: Any) -> Callable[[pa.Table], Floats]:
        """Cosines with the query, which is folded in as a document is: its weights times the term vectors, over Σ."""
        target = normalize(query @ self._term_vectors / np.array(self.details["singular_values"], np.float32))[0]
        return lambda rows: normalize(self._vectors(rows).copy()) @ target

    @functools.cached_property
    def _term_vectors(self) -> Floats:
        return self.word_vectors()
