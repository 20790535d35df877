"""A fitted vocabulary and idf, which turn documents into rows of weights."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, Floats, Ints, Longs, arrow
from corpusmill.core.errors import InputError
from corpusmill.core.jit import kernel
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.vocabulary import Vocabulary, WordCounts
from corpusmill.core.tfidf.bags import bags_of
from corpusmill.core.tfidf.settings import Weighting

_SKLEARN, _CLASSIC, _LOG, _BM25, _COUNT = range(5)
_FORMULAS = {"sklearn": _SKLEARN, "classic": _CLASSIC, "log": _LOG, "bm25": _BM25, "count": _COUNT}


class Weights(NamedTuple):
    """Document d has the `terms` and `values` at `offsets[d] : offsets[d + 1]`."""

    offsets: Longs
    terms: Ints
    values: Floats

    @property
    def size(self) -> tuple[int, int]:
        """The number of documents, and of cells."""
        return len(self.offsets) - 1, len(self.terms)

    def table(self, ids: pa.Array) -> pa.Table:
        terms, weights = (pa.LargeListArray.from_arrays(arrow(self.offsets), arrow(cells)) for cells in self[1:])
        return pa.table({"id": ids, "terms": terms, "weights": weights})


class Vectorizer(NamedTuple):
    settings: Weighting
    vocabulary: Vocabulary
    df: Longs
    idf: Doubles
    mean_length: float

    @classmethod
    def fit(cls, settings: Weighting, ranked: WordCounts, documents: int) -> "Vectorizer":
        """The columns of `ranked` are each term's count and document frequency."""
        low, high = (df if isinstance(df, int) else df * documents for df in (settings.min_df, settings.max_df))
        rows = np.flatnonzero((ranked.counts[:, 1] >= low) & (ranked.counts[:, 1] <= high))[: settings.max_vocab]
        if not len(rows):
            raise InputError(
                f"No term is in at least {low:g} and at most {high:g} of the {documents:,} documents. "
                "Lower --min-df or raise --max-df."
            )
        kept = ranked if len(rows) == len(ranked.words) else ranked.take(rows)
        counts, df = np.ascontiguousarray(kept.counts.T)
        idf = _idf(settings.formula, df, documents)
        return cls(settings, Vocabulary(kept.words, counts), df, idf, int(ranked.counts[:, 0].sum()) / documents)

    def weigh(self, terms: Tokens, documents: Longs) -> Weights:
        """`documents` are offsets among the sentences. Unknown terms count towards a document's length only."""
        bags = bags_of(terms, documents, self.vocabulary.find(terms.words))
        values, lengths, settings = (
            np.empty(len(bags.ids), np.float32),
            np.diff(terms.offsets[documents]),
            self.settings,
        )
        damping = settings.k1 * (1 - settings.b + settings.b * lengths / self.mean_length)
        _weigh(*bags, self.idf, _FORMULAS[settings.formula], lengths, damping, float(settings.k1), values)
        return Weights(bags.offsets, bags.ids, values)

    def table(self) -> pa.Table:
        table = self.vocabulary.table().rename_columns(["id", "term", "count"])
        return table.append_column("df", arrow(self.df)).append_column("idf", arrow(self.idf))


def _idf(formula: str, df: Longs, documents: int) -> Doubles:
    match formula:
        case "sklearn":
            return np.log((documents + 1) / (df + 1)) + 1
        case "classic":
            return np.log(documents / df)
        case "log":
            return np.log10(documents / df)
        case "bm25":
            return np.log1p((documents - df + 0.5) / (df + 0.5))
    return np.ones(len(df))


@kernel
def _weigh(
    offsets: Longs, terms: Ints, counts: Ints, idf: Doubles,
    formula: int, lengths: Longs, damping: Doubles, k1: float, values: Floats,
) -> None:  # fmt: skip
    for document in range(len(lengths)):
        first, last, scale = np.uint64(offsets[document]), np.uint64(offsets[document + 1]), 1.0
        if formula == _SKLEARN:
            squares = 0.0
            for cell in range(first, last):
                weight = counts[cell] * idf[np.uint32(terms[cell])]
                squares += weight * weight
            scale = 1 / np.sqrt(squares)
        elif formula == _CLASSIC:
            scale = 1 / lengths[document]
        for cell in range(first, last):
            frequency = np.float64(counts[cell])
            if formula == _LOG and frequency > 1:
                frequency = 1 + np.log10(frequency)
            elif formula == _BM25:
                frequency = frequency * (k1 + 1) / (frequency + damping[document])
            values[cell] = frequency * scale * idf[np.uint32(terms[cell])]
