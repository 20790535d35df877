"""Viterbi decoding with a beam.

A node of the lattice is a pair of states for the last two tokens. Text gives branch predictors nothing to learn, so a
token costs two flat loops without branches: one extends every node by every candidate, and one prunes.
"""

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.arrays import Flags, Ints, Longs
from corpusmill.core.hmm.emissions import MAX_CANDIDATES, Candidates
from corpusmill.core.hmm.transitions import FORBIDDEN, UNIT, Transitions
from corpusmill.core.intrinsics import prefetch
from corpusmill.core.jit import kernel

LATTICE_NODES = 1 << 22
_WIDEST_STEP = (MAX_CANDIDATES + 1) ** 2
_NEVER = -(1 << 60)
# A path is one integer, so that `max` carries its origin along: score << 16 | parent node << 5 | candidate.
_SCORE, _PARENT = 16, 5


def decode(
    transitions: Transitions, candidates: Candidates, ids: Ints, offsets: Longs, beam: float, nodes: int = LATTICE_NODES
) -> tuple[Ints, Flags]:
    """The best state of each token, and for each sentence whether it was cut.

    Paths are dropped when their log probability is more than `beam` below the best. A sentence whose lattice outgrows
    `nodes` is cut there: its best path so far is kept, and decoding goes on from that path's end.
    """
    nodes = min(nodes, int(np.diff(offsets).max(initial=0)) * _WIDEST_STEP) + _WIDEST_STEP + 3
    states, cut = np.empty(len(ids), np.int32), np.zeros(len(offsets) - 1, np.bool_)
    lasts, parents = np.empty((2, nodes), np.int32)
    rows, scores, paths = np.empty((3, _WIDEST_STEP + 1), np.int64)
    width = int(min(beam * UNIT, 1 << 36)) << _SCORE
    moves, following = transitions.scores.reshape(-1), transitions.following.reshape(-1)
    _decode(
        moves, following, len(transitions.following), candidates.offsets, candidates.options, ids, offsets, width,
        lasts, parents, rows, scores, paths, states, cut,
    )  # fmt: skip
    return states, cut


@kernel
def _decode(
    moves: NDArray[np.int16], following: Ints, size: int, starts: Ints, options: NDArray[np.int16],
    ids: Ints, offsets: Longs, beam: int, lasts: Ints, parents: Ints, rows: Longs, scores: Longs, paths: Longs,
    states: Ints, cut: Flags,
) -> None:  # fmt: skip
    """The `alive` nodes from `low` on end at the current token, grouped by last state. `at` spares a sign check."""
    at = np.uint64
    for sentence in range(len(cut)):
        position, end = offsets[sentence], offsets[sentence + 1]
        rows[0], lasts[0] = following[0] * size, 0
        while position < end:
            low, alive, first = 0, 1, position
            scores[0] = 0
            while position < end and low + alive + _WIDEST_STEP + 1 < len(lasts):
                prefetch(starts, np.int64(ids[at(min(position + 8, len(ids) - 1))]))
                prefetch(options, 2 * np.int64(starts[at(ids[at(min(position + 4, len(ids) - 1))])]))
                word = np.int64(ids[at(position)])
                start = np.int64(starts[at(word)])
                lasts[at(low + alive)] = -1
                node = option = found = 0
                path = best = _NEVER
                for _ in range(alive * (starts[at(word + 1)] - start)):
                    move = np.int64(moves[at(rows[at(node)] + options[at(start + option), 0])])
                    move += (_NEVER >> _SCORE) * (move == FORBIDDEN) + options[at(start + option), 1]
                    path = max(path, scores[at(node)] + (move << _SCORE) + option)
                    paths[at(found)], best = path, max(best, path)
                    closes = 1 * (lasts[at(low + node)] != lasts[at(low + node + 1)])
                    found, path = found + closes, path + ((_NEVER - path) & -closes)
                    wraps = 1 * (node + 1 == alive)
                    option, node = option + wraps, (node + 1) & (wraps - 1)
                high, alive = low + alive, 0
                for place in range(found):
                    path = paths[at(place)]
                    parent = low + ((path & 0xFFFF) >> _PARENT)
                    state = options[at(start + (path & 31)), 0]
                    rows[at(alive)] = following[at(lasts[at(parent)] * size + state)] * size
                    scores[at(alive)] = ((path >> _SCORE) - (best >> _SCORE) << _SCORE) + (alive << _PARENT)
                    lasts[at(high + alive)], parents[at(high + alive)] = state, parent
                    alive += path + beam >= best
                low, position = high, position + 1
            cut[sentence] |= position < end
            best = _NEVER
            for node in range(alive):
                best = max(best, scores[node] + (np.int64(moves[rows[node]]) << _SCORE) * (position == end))
            node = (best & 0xFFFF) >> _PARENT
            rows[0], lasts[0], node = rows[node], lasts[low + node], low + node
            for back in range(position - 1, first - 1, -1):
                states[at(back)], node = lasts[at(node)], parents[at(node)]
