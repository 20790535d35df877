"""The scores of adjacent words, from their count, each word's count in the corpus, and the number of tokens."""

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, arrow
from corpusmill.core.pmi.cells import Cells
from corpusmill.core.pmi.layout import Layout


def score_phrases(cells: Cells, layout: Layout, min_count: int) -> pa.Table:
    """The pairs that occur `min_count` times, with all three scores."""
    cells, words, tokens = cells.where(cells.counts >= min_count), layout.vocabulary.words, float(layout.tokens)
    firsts, both = cells.spread(cells.rows), cells.counts.astype(np.float64)
    first, second = (layout.vocabulary.counts[ids].astype(np.float64) for ids in (firsts, cells.columns))
    return pa.table(
        {
            "first": words.take(arrow(firsts)),
            "second": words.take(arrow(cells.columns)),
            "count": arrow(cells.counts),
            "pmi": arrow(np.log2(both * tokens / (first * second))),
            "llr": arrow(_likelihood_ratio(both, first, second, tokens)),
            "phrase": arrow((both - min_count) * tokens / (first * second)),
        }
    )


def best_phrases(phrases: pa.Table, score: str, limit: int) -> pa.Table:
    order = [(score, "descending"), ("count", "descending"), ("first", "ascending"), ("second", "ascending")]
    return phrases.sort_by(order)[:limit]


def _likelihood_ratio(both: Doubles, first: Doubles, second: Doubles, tokens: float) -> Doubles:
    """Dunning's G², made negative for a pair that is rarer than chance. The order of the sum keeps it symmetric."""

    def term(seen: Doubles, row: Doubles, column: Doubles) -> Doubles:
        ratio = np.divide(seen * tokens, row * column, out=np.ones(len(seen)), where=(seen > 0) & (row * column > 0))
        return seen * np.log(ratio)

    neither = term(tokens - first - second + both, tokens - first, tokens - second)
    one = term(first - both, first, tokens - second) + term(second - both, second, tokens - first)
    return np.copysign(2 * (term(both, first, second) + neither + one), both * tokens - first * second)
