"""Dividing records between workers by ranges of their first two columns."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from corpusmill.core.arrays import Ints, Longs
from corpusmill.core.jit import kernel
from corpusmill.core.ngrams.records import Records, Windows


class Partitions:
    """Partition p starts at the pair `bounds[p]`, which is (first word << 32) + second word + 1.

    Most hold all the records of a range of words. A hot word, one too frequent for that, has several to itself.
    """

    def __init__(self, bounds: Longs, words: int) -> None:
        self.bounds, self._words = bounds, words

    def __len__(self) -> int:
        return len(self.bounds)

    def __reduce__(self) -> tuple[Any, ...]:
        return Partitions, (self.bounds, self._words)

    @classmethod
    def plan(cls, masses: Longs, limit: int, *, split: bool = True, whole: int = -1) -> "Partitions":
        """Partitions of about `limit` records, when word w opens `masses[w]`. The word `whole` is never split."""
        total = int(masses.sum())
        limit = min(limit, max(total // 8, 1 << 16))
        hot = masses > limit
        cold = np.where(hot, 0, masses)
        opens = np.diff((np.cumsum(cold) - cold // 2) // limit, prepend=-1) > 0
        opens[1:] |= hot[1:] | hot[:-1]
        bounds, before = [np.flatnonzero(opens) << 32], np.cumsum(masses) - masses
        for word in np.flatnonzero(hot).tolist() if split else ():
            pieces = 1 if word == whole else -(-int(masses[word]) // limit)
            bounds.append((word << 32) + np.searchsorted(before, np.arange(1, pieces) * (total / pieces)) + 1)
        return cls(np.unique(np.concatenate(bounds)), len(masses))

    def pieces_of(self, partition: int) -> range:
        """The partitions that share this one's hot word, or only itself."""
        word = self.bounds[partition] >> 32
        return range(*np.searchsorted(self.bounds, [word << 32, (word + 1) << 32]).tolist())

    def home(self, first: int, second: int) -> int:
        return int(np.searchsorted(self.bounds, (first << 32) + second + 1, "right")) - 1

    @functools.cached_property
    def _firsts(self) -> Ints:
        """The first partition of each word."""
        return (np.searchsorted(self.bounds, np.arange(self._words + 1) << 32, "right") - 1).astype(np.int32)

    def route(self, windows: Windows) -> Iterator[tuple[int, Ints, Records]]:
        """Each partition that gets any of the records, their numbers, in order, and the records."""
        homes, shifts = np.empty(len(windows.positions), np.int32), windows.shifts
        _route(windows.stream, windows.positions, shifts[0], shifts[:2][-1], self._firsts, self.bounds, homes)
        return windows.split(homes, len(self))

    def scatter(self, windows: Windows) -> Iterator[tuple[int, Records]]:
        """A block's records, by partition. A piece far over its share is made of repeats, which are combined."""
        share = len(windows.positions) / len(self)
        for partition, rows, records in self.route(windows):
            yield partition, records.combined() if len(rows) > 3 * share else records


@kernel
def _route(stream: Ints, positions: Ints, first: int, second: int, firsts: Ints, bounds: Longs, homes: Ints) -> None:
    for record in range(len(positions)):
        homes[record] = firsts[np.uint32(stream[np.uint64(positions[record] + first)])]
    last = len(bounds) - 1
    for record in range(len(positions)):
        home, position = np.int64(homes[record]), positions[record]
        pair = (np.int64(stream[np.uint64(position + first)]) << 32) + stream[np.uint64(position + second)] + 1
        while home < last and bounds[np.uint64(home + 1)] <= pair:
            home += 1
        homes[record] = home
