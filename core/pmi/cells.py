"""Rows of a sparse matrix of counts, and adding them up."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.arrays import Bytes, Flags, Ints, Longs, offsets_of
from corpusmill.core.intrinsics import equal_mask, trailing_zeros
from corpusmill.core.jit import kernel
from corpusmill.core.text.vocabulary import stable_order

_ONE = np.uint64(1)


class Cells(NamedTuple):
    """Row `rows[r]` holds the `columns` and `counts` at `offsets[r] : offsets[r + 1]`. Rows ascend."""

    rows: Ints
    offsets: Longs
    columns: Ints
    counts: NDArray[Any]

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value for each row, repeated for each of its cells."""
        return np.repeat(values, np.diff(self.offsets))

    def where(self, wanted: Flags) -> "Cells":
        return Cells(self.rows, offsets_of(wanted)[self.offsets], self.columns[wanted], self.counts[wanted])

    def between(self, start: int, stop: int) -> "Cells":
        offsets, cells = self.offsets[start : stop + 1], slice(self.offsets[start], self.offsets[stop])
        return Cells(self.rows[start:stop], offsets - offsets[0], self.columns[cells], self.counts[cells])

    def narrowed(self) -> "Cells":
        """With the counts in the smallest type that holds them, to travel."""
        return self._replace(counts=self.counts.astype(np.min_scalar_type(-self.counts.max(initial=0) - 1)))

    def row_sums(self) -> Longs:
        return np.diff(offsets_of(self.counts)[self.offsets])


def add_cells(pieces: Sequence[Cells], width: int) -> Cells:
    """The sum of matrices of `width` columns. Each row's columns ascend."""
    rows = np.concatenate([piece.rows for piece in pieces])
    offsets = offsets_of(np.concatenate([np.diff(piece.offsets) for piece in pieces]))
    columns = np.concatenate([piece.columns for piece in pieces])
    counts = np.concatenate([piece.counts for piece in pieces], dtype=np.int64)
    order = stable_order(rows)
    firsts = np.flatnonzero(np.diff(rows[order], prepend=-1))
    spans = np.append(firsts, len(rows)), offsets[order], offsets[order + 1]
    return Cells(rows[order[firsts]], *add_spans(*spans, columns, counts, width, len(columns)))


def add_spans(
    groups: Longs, starts: Longs, ends: Longs, columns: Ints, counts: Longs, width: int, room: int
) -> tuple[Longs, Ints, Longs]:
    """Row r is the sum of the cells `starts[s] : ends[s]`, for s in `groups[r] : groups[r + 1]`. `room` bounds all."""
    offsets, found, totals = np.zeros(len(groups), np.int64), np.empty(room, np.int32), np.empty(room, np.int64)
    sums, bits = np.zeros(width, np.int64), np.zeros(width // 64 + 1, np.uint64)
    marks = np.zeros(len(bits) // 64 * 64 + 64, np.uint8)
    _add_spans(groups, starts, ends, columns, counts, sums, bits, marks, offsets, found, totals)
    return offsets, found[: offsets[-1]], totals[: offsets[-1]]


@kernel
def _add_spans(
    groups: Longs, starts: Longs, ends: Longs, columns: Ints, counts: Longs,
    sums: Longs, bits: NDArray[np.uint64], marks: Bytes, offsets: Longs, found: Ints, totals: Longs,
) -> None:  # fmt: skip
    """Gustavson's dense accumulator. A bit for each column and a mark for each 64 give the columns back in order."""
    filled = np.uint64(0)
    for row in range(len(groups) - 1):
        for span in range(groups[row], groups[row + 1]):
            for cell in range(np.uint64(starts[span]), np.uint64(ends[span])):
                column = np.uint64(columns[cell])
                sums[column] += counts[cell]
                bits[column >> np.uint64(6)] |= _ONE << (column & np.uint64(63))
                marks[column >> np.uint64(6)] = 1
        for base in range(0, len(marks), 64):
            marked = equal_mask(marks, base, 1)
            while marked:
                place = np.uint64(base + trailing_zeros(marked))
                marked &= marked - _ONE
                present, bits[place], marks[place] = bits[place], 0, 0
                while present:
                    column = place * np.uint64(64) + np.uint64(trailing_zeros(present))
                    present &= present - _ONE
                    found[filled], totals[filled], sums[column] = column, sums[column], 0
                    filled += _ONE
        offsets[row + 1] = filled
