"""What every worker knows of the whole matrix: its words, their totals, and how its rows are dealt into partitions."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from corpusmill.core.arrays import Ints, Longs
from corpusmill.core.ngrams.partitions import Partitions
from corpusmill.core.pmi.cells import Cells
from corpusmill.core.text.vocabulary import Vocabulary, WordCounts


class Rows(NamedTuple):
    """One source's share of the matrix. `cells(start, stop)` gives the rows `ids[start:stop]`. The ids ascend."""

    ids: Ints
    cells: Callable[[int, int], Cells]


class Layout(NamedTuple):
    vocabulary: Vocabulary
    totals: Longs
    """The sum of each row, which in a symmetric matrix is that of its column too."""
    tokens: int
    partitions: Partitions

    @classmethod
    def plan(cls, ranked: WordCounts, tokens: int, partition_cells: Callable[[int], int]) -> "Layout":
        """The columns of `ranked` are each word's count, its row's total, and a bound on the cells sent for it."""
        counts, totals, loads = np.ascontiguousarray(ranked.counts.T)
        partitions = Partitions.plan(loads, partition_cells(int(loads.sum())))
        return cls(Vocabulary(ranked.words, counts), totals, tokens, partitions)

    def scatter(self, rows: Rows) -> Iterator[tuple[int, Cells]]:
        """The rows by partition, counted one partition at a time. A hot word's row is split by its columns."""
        bounds = self.partitions.bounds
        firsts, keys, pieces = np.unique(bounds >> 32, return_index=True, return_counts=True)
        cuts = np.append(np.searchsorted(rows.ids, firsts), len(rows.ids))
        for index in np.flatnonzero(np.diff(cuts)).tolist():
            cells = rows.cells(cuts[index], cuts[index + 1]).narrowed()
            if pieces[index] == 1:
                yield keys[index], cells
            else:
                homes = np.searchsorted(bounds, cells.columns.astype(np.int64) + (firsts[index] << 32) + 1, "right") - 1
                yield from ((home, cells.where(homes == home)) for home in np.unique(homes).tolist())
