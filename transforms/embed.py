"""A matrix artifact to dense vectors. The SVD runs on one worker."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa

from corpusmill.core.artifact.parts import Part
from corpusmill.core.embed.model import vector_column
from corpusmill.core.embed.svd import require_memory, truncated_svd
from corpusmill.core.pmi.model import TermTermMatrix
from corpusmill.core.tfidf.model import TermDocumentMatrix
from corpusmill.transforms.plumbing import Fan, Process

_PART_NUMBERS = 1 << 22


class Spectrum(NamedTuple):
    """The singular values, and the share of the matrix's sum of squares that they hold."""

    values: list[float]
    share: float


class Factorize(beam.PTransform):
    """The `Part`s of the words' vectors U Σ^power, and for tf-idf the documents' V Σ^power. Also a `Spectrum`."""

    def __init__(
        self,
        matrix: TermTermMatrix | TermDocumentMatrix,
        *,
        dimensions: int = 300,
        power: float = 0.5,
        fit_words: int = 30_000,
        iterations: int = 5,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self._matrix, self._settings = matrix, (dimensions, power, fit_words, iterations, seed)

    def expand(self, begin: Any) -> Any:
        source, (dimensions, power, fit_words, iterations, seed) = self._matrix, self._settings

        def factorize(_: Any) -> Iterator[Any]:
            is_lsa, summary = isinstance(source, TermDocumentMatrix), source.summary
            shape = summary["vocabulary"], summary["documents" if is_lsa else "vocabulary"]
            require_memory(shape, summary["nonzeros"], dimensions)
            matrix, fit_rows = source.word_vectors(), None if is_lsa else fit_words
            vectors, values = truncated_svd(matrix, dimensions, iterations=iterations, seed=seed, fit_rows=fit_rows)
            held = np.einsum("ij,ij,j->", vectors, vectors, values**2, dtype=np.float64)
            share = float(held / np.einsum("i,i->", matrix.data, matrix.data, dtype=np.float64))
            yield Spectrum(values.tolist(), share)
            vectors *= values**power
            words = source.table("terms") if is_lsa else source.table("vocabulary", ["id", "word", "count"])
            for start in range(0, len(words), step := max(1, _PART_NUMBERS // len(values))):
                rows = words[start : start + step].append_column("vector", vector_column(vectors[start : start + step]))
                yield Part("terms" if is_lsa else "vectors", start // step, rows, "none", has_nulls=False)
            if isinstance(source, TermDocumentMatrix):
                folding = vectors / values
                for index, (ids, weights) in enumerate(source.matrices()):
                    rows = pa.table({"id": ids, "vector": vector_column(weights @ folding)})
                    yield Part("documents", index, rows, "none", has_nulls=False)

        return begin | "factorize" >> Fan(lambda _: [0]) | Process(factorize)
