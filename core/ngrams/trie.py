"""Sorting records into a trie, one column and one level at a time.

Each level sorts every node's rows by their next word. A row's node, word and place are packed into one uint64, so that
NumPy's vectorised sort does the work, on runs of nodes that fit the cache. Ties keep their order.
"""

from typing import NamedTuple

import numpy as np

from corpusmill.core.arrays import Ints, Longs, look_up
from corpusmill.core.jit import kernel

PAD = -1
"""Stands where a record runs past its sentence."""
_RUN_BITS = 15
Keys = np.typing.NDArray[np.uint64]


class Level(NamedTuple):
    """Node n adds `words[n]` to node `parents[n]` of the level above. It holds `rows[starts[n] : starts[n + 1]]`.

    Nodes are in the order (parent, word). `rows[i]` stood at `sources[i]` in the level above.
    """

    words: Ints
    parents: Ints
    starts: Ints
    rows: Ints
    sources: Ints

    @classmethod
    def root(cls, rows: Ints) -> "Level":
        """One node that holds these rows."""
        return cls(np.array([PAD], np.int32), np.zeros(1, np.int32), np.array([0, len(rows)], np.int32), rows, rows)

    def refine(self, column: Ints, *, keep_pad: bool = False) -> "Level":
        """The level below, where row r goes on with the word `column[r]`. Rows that have ended are dropped."""
        size = len(self.rows)
        keys, runs = np.empty(size, np.uint64), np.empty((2 * (size >> _RUN_BITS) + 3, 3), np.int64)
        runs = runs[: _pack(column, self.rows, self.starts, keys, runs) + 1]
        for start, end in zip(runs[:-1, 0].tolist(), runs[1:, 0].tolist(), strict=True):
            keys[start:end].sort()
        words, parents, starts, sources = (np.empty(size + 1, np.int32) for _ in range(4))
        nodes, kept = _unpack(keys, runs, keep_pad, words, parents, starts, sources)
        return Level(
            words[:nodes], parents[:nodes], starts[: nodes + 1], look_up(self.rows, sources[:kept]), sources[:kept]
        )

    def totals(self, weights: Longs | None) -> Longs:
        """The weight of each node's rows. Without weights, their number."""
        if weights is None or not len(self.words):
            return np.diff(self.starts).astype(np.int64)
        return np.add.reduceat(weights[self.rows], self.starts[:-1])


def all_rows(count: int) -> Level:
    return Level.root(np.arange(count, dtype=np.int32))


@kernel
def _pack(column: Ints, rows: Ints, starts: Ints, keys: Keys, runs: Longs) -> int:
    """Key = node : 16, word + 1 : 32, place : 16, counted from the run's start. One big node has word : 32, place : 32.

    A row of `runs` is the run's first position, its first node, and the width of the place.
    """
    count = node = 0
    while node < len(starts) - 1:
        first, start = node, np.int64(starts[node])
        width = np.uint64(32 if starts[node + 1] - start > 1 << _RUN_BITS else 16)
        runs[count, 0], runs[count, 1], runs[count, 2] = start, first, width
        count += 1
        node += 1
        while node < len(starts) - 1 and starts[node + 1] - start <= 1 << _RUN_BITS:
            node += 1
        run, run_rows = keys[start : starts[node]], rows[start : starts[node]]
        for place in range(len(run)):
            run[place] = 0
        for inner in range(first + 1, node):
            run[np.uint64(starts[inner] - start)] = 1 << 48
        prefix = np.uint64(0)
        for place in range(len(run)):
            prefix += run[place]
            run[place] = prefix | (np.uint64(column[np.uint32(run_rows[place])] + 1) << width) | np.uint64(place)
    runs[count, 0] = len(rows)
    return count


@kernel
def _unpack(
    keys: Keys, runs: Longs, keep_pad: bool, words: Ints, parents: Ints, starts: Ints, sources: Ints
) -> tuple[int, int]:
    """Every row is written as if it opened a node, and the cursor moves on only if it does: no branch to mispredict."""
    nodes = kept = np.uint64(0)
    for run in range(len(runs) - 1):
        start, first, width = runs[run, 0], runs[run, 1], np.uint64(runs[run, 2])
        previous, place_mask = ~np.uint64(0), (np.uint64(1) << width) - np.uint64(1)
        for key in keys[start : runs[run + 1, 0]]:
            label = key >> width
            word = np.int64(label & np.uint64(0xFFFFFFFF)) - 1
            words[nodes], parents[nodes], starts[nodes] = word, first + np.int64(label >> np.uint64(32)), kept
            sources[kept] = start + np.int64(key & place_mask)
            wanted = keep_pad | (word != PAD)
            nodes += np.uint64(wanted & (label != previous))
            kept += np.uint64(wanted)
            previous = label
    starts[nodes] = kept
    return np.int64(nodes), np.int64(kept)  # type: ignore[return-value]
