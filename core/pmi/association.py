"""Counts to pointwise mutual information, and the rows of the `pairs` table."""

import math

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, Floats, Ints, Longs, arrow, count_values, look_up
from corpusmill.core.jit import kernel
from corpusmill.core.pmi.cells import Cells
from corpusmill.core.pmi.settings import Association


class Weigher:
    """PMI(w, c) = log2 P(c | w) / P(c), where P(c) is proportional to the column's total raised to a power."""

    def __init__(self, row_totals: Longs, column_totals: Longs, settings: Association) -> None:
        smoothed = column_totals.astype(np.float64) ** settings.power
        self._measure, self._total = settings.measure, math.fsum(row_totals.tolist())
        self._rows = 1 / (np.maximum(row_totals, 1) * settings.shift)
        self._columns = math.fsum(smoothed.tolist()) / np.maximum(smoothed, 1)

    def weigh(self, cells: Cells) -> Floats:
        values = np.empty(len(cells.columns), np.float64)
        _ratios(*cells, self._rows, self._columns, values)
        np.log2(values, out=values)
        if self._measure == "npmi":
            surprise = np.log2(self._total / cells.counts)
            values = np.divide(values, surprise, out=np.ones_like(values), where=surprise > 0)
        weights = values.astype(np.float32)
        return np.maximum(weights, 0, out=weights) if self._measure == "ppmi" else weights


def pair_rows(cells: Cells, words: pa.Array, unit: int, measure: str, weights: Floats) -> pa.Table:
    """The words are dictionary columns, which hold only the words in use."""
    used = count_values(cells.columns, len(words)) > 0
    contexts = look_up(np.cumsum(used, dtype=np.int32) - 1, cells.columns)
    rows = cells.spread(np.arange(len(cells.rows), dtype=np.int32))
    columns = {
        "word": pa.DictionaryArray.from_arrays(arrow(rows), words.take(arrow(cells.rows)), safe=False),
        "context": pa.DictionaryArray.from_arrays(arrow(contexts), words.filter(arrow(used)), safe=False),
        "count": arrow(cells.counts if unit == 1 else cells.counts / unit),
        measure: arrow(weights),
    }
    return pa.table(columns)


@kernel
def _ratios(
    rows: Ints, offsets: Longs, columns: Ints, counts: Longs, by_row: Doubles, by_column: Doubles, ratios: Doubles
) -> None:
    for row in range(len(rows)):
        factor = by_row[rows[row]]
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            ratios[cell] = counts[cell] * factor * by_column[np.uint32(columns[cell])]
