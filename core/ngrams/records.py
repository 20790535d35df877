"""Records: one fixed-width row of word ids for each token, which holds that token's n-grams of every order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpusmill.core.arrays import Ints, Longs, look_up
from corpusmill.core.jit import kernel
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

    def take(self, rows: Ints) -> Records:
        columns = np.empty((len(self.shifts), len(rows)), np.int32)
        _take(self.stream, self.positions, rows, self.shifts, columns)
        return Records(columns, None if self.weights is None else self.weights[rows])


@kernel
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


@kernel
def _take(stream: Ints, positions: Ints, rows: Ints, shifts: Longs, columns: Ints) -> None:
    for index in range(len(rows)):
        position = positions[np.uint32(rows[index])]
        for column in range(len(shifts)):
            columns[column, index] = stream[np.uint64(position + shifts[column])]
