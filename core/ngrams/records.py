"""Records: one fixed-width row of word ids for each token, which holds that token's n-grams of every order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corpusmill.core.arrays import Ints, Longs, count_values, look_up, offsets_of
from corpusmill.core.jit import bare_kernel
from corpusmill.core.ngrams.trie import PAD, all_rows


class Records(NamedTuple):
    """`columns` has shape (width, records). Without `weights`, each record counts once."""

    columns: Ints
    weights: Longs | None = None

    @property
    def size(self) -> int:
        return int(self.columns.shape[1])

    @classmethod
    def join(cls, pieces: Sequence["Records"]) -> "Records":
        """All the pieces. Negative weights, which cancel others, are settled."""
        columns = np.concatenate([piece.columns for piece in pieces], axis=1)
        if all(piece.weights is None for piece in pieces):
            return cls(columns)
        weights = np.concatenate(
            [np.ones(one.size, np.int64) if one.weights is None else one.weights for one in pieces]
        )
        return cls(columns, weights).combined() if weights.min(initial=1) < 1 else cls(columns, weights)

    def combined(self) -> "Records":
        """Equal records as one, with their total weight, unless that is zero."""
        if not self.size:
            return self
        level = all_rows(self.size)
        for column in self.columns:
            level = level.refine(column, keep_pad=True)
        weights = level.totals(self.weights)
        return Records(self.columns.take(level.rows[level.starts[:-1][weights != 0]], axis=1), weights[weights != 0])


class Windows(NamedTuple):
    """Records not yet copied out: column k of record r is `stream[positions[r] + shifts[k]]`."""

    stream: Ints
    positions: Ints
    shifts: Longs
    weights: Longs | None = None

    @classmethod
    def over(
        cls,
        ids: Ints,
        offsets: Longs,
        shifts: Sequence[int],
        *,
        before: Sequence[int],
        after: Sequence[int],
        extra: int,
    ) -> "Windows":
        """A record at each token, and at `extra` of the ids put `after` each sentence. Empty sentences have none."""
        sentences = np.count_nonzero(np.diff(offsets))
        stream = np.empty(len(ids) + sentences * (len(before) + len(after)), np.int32)
        positions = np.empty(len(ids) + sentences * extra, np.int32)
        _pad(ids, offsets, np.array(before, np.int32), np.array(after, np.int32), extra, stream, positions)
        return cls(stream, positions, np.array(shifts, np.int64))

    @classmethod
    def forward(cls, ids: Ints, offsets: Longs, order: int) -> "Windows":
        """Each token and the `order - 1` that follow it."""
        return cls.over(ids, offsets, range(order), before=(), after=[PAD] * (order - 1), extra=0)

    @classmethod
    def of(cls, records: Records) -> "Windows":
        shifts = np.arange(len(records.columns)) * records.size
        return cls(records.columns.ravel(), np.arange(records.size, dtype=np.int32), shifts, records.weights)

    def words(self) -> Ints:
        """The id at each record's own position."""
        return look_up(self.stream, self.positions)

    def split(self, homes: Ints, count: int) -> Iterator[tuple[int, Ints, Records]]:
        """Each of the `count` homes that has any records, their numbers, in order, and the records."""
        width, sizes = len(self.shifts), count_values(homes, count)
        offsets, rows, cells = offsets_of(sizes), np.empty_like(homes), np.empty(width * len(homes), np.int32)
        cursors = np.stack([offsets[:-1], (width - 1) * offsets[:-1], sizes], axis=1)
        _deal(self.stream, self.positions, self.shifts, homes, cursors, rows, cells)
        for home in np.flatnonzero(sizes).tolist():
            start, end = offsets[home : home + 2].tolist()
            weights = None if self.weights is None else self.weights[rows[start:end]]
            yield home, rows[start:end], Records(cells[width * start : width * end].reshape(width, -1), weights)


@bare_kernel
def _pad(ids: Ints, offsets: Longs, before: Ints, after: Ints, extra: int, stream: Ints, positions: Ints) -> None:
    at = record = 0
    for sentence in range(len(offsets) - 1):
        words = ids[offsets[sentence] : offsets[sentence + 1]]
        if len(words):
            for place in range(len(before)):
                stream[at + place] = before[place]
            at += len(before)
            for place in range(len(words)):
                stream[np.uint64(at + place)] = words[place]
            for place in range(len(words) + extra):
                positions[np.uint64(record + place)] = at + place
            at, record = at + len(words), record + len(words) + extra
            for place in range(len(after)):
                stream[at + place] = after[place]
            at += len(after)


@bare_kernel
def _deal(stream: Ints, positions: Ints, shifts: Longs, homes: Ints, cursors: Longs, rows: Ints, cells: Ints) -> None:
    """One pass over the text. A home's cursor is its next row, the distance from there to its cell, and its size."""
    for record in range(len(homes)):
        home, position = np.uint32(homes[record]), positions[record]
        row, size = cursors[home, 0], cursors[home, 2]
        cursors[home, 0], rows[np.uint64(row)], cell = row + 1, record, row + cursors[home, 1]
        for column in range(len(shifts)):
            cells[np.uint64(cell + column * size)] = stream[np.uint64(position + shifts[column])]
