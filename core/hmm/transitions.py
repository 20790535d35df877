"""Transition probabilities by deleted interpolation (Jelinek and Mercer), laid out as an automaton.

Each context is interpolated with a shorter one: (state, state), (tag, state), state, tag. Beneath those lies a
bigram model of tags alone, times P(state | tag).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.arrays import Doubles, Flags, Floats, Ints, Longs

# Past this many cells at one level, the rarest contexts use their shorter context's row.
MAX_CELLS = 1 << 23
# Scores are natural logarithms in whole 1/512ths, so sums are exact and the tables small.
UNIT, FORBIDDEN = 512, -(1 << 15)
_BUCKETS, _ROUNDS = 16, 12


class Transitions(NamedTuple):
    """`scores[c, s]` is log P(s | context c). Taking s there leads to context `following[l, s]`, if c ends with l.

    State 0 is the sentence boundary, and a sentence starts in context `following[0, 0]`.
    """

    scores: NDArray[np.int16]
    following: Ints


def state_prior(trigrams: Longs, counts: Longs, size: int) -> Doubles:
    weights = np.bincount(trigrams[2], counts, size) + 0.5
    return np.asarray(weights / weights.sum())


def estimate_transitions(trigrams: Longs, counts: Longs, tags: Longs, allowed: Flags, order: int) -> Transitions:
    """`trigrams` is (3, n) states, `tags` gives each state's tag, and `allowed` says which tag may follow which."""
    size, (first, second, third) = len(tags), trigrams
    prior = state_prior(trigrams, counts, size)
    tag_prior = np.bincount(tags, prior)
    tag_levels = _Levels(tags[third], counts, tag_prior[tags[third]])
    tag_rows = np.tile(tag_prior.astype(np.float32), (len(allowed), 1))
    tag_levels.refine(tag_rows, tags[second])
    within_tag = prior / tag_prior[tags]
    levels = _Levels(third, counts, tag_levels.deleted * within_tag[third])
    by_tag = np.ascontiguousarray(tag_rows[:, tags] * within_tag, np.float32)
    levels.refine(by_tag, tags[second])
    bigram = (by_tag * allowed[:, tags])[tags]
    levels.refine(bigram, second)
    bigram /= bigram.sum(1, keepdims=True)
    rows, following = bigram, np.tile(np.arange(size, dtype=np.int32), (size, 1))
    for earlier in (tags, np.arange(size)) if order == 3 else ():
        keys, examples, contexts = np.unique(earlier[first] * size + second, return_index=True, return_inverse=True)
        totals = np.bincount(contexts, counts)
        kept = np.argsort(-totals, kind="stable")[: min(MAX_CELLS // size, np.count_nonzero(totals > 1))]
        places = np.full(len(keys), -1)
        places[kept] = np.arange(len(kept))
        added = rows[following[first[examples[kept]], second[examples[kept]]]]
        levels.refine(added, places[contexts])
        longer = np.full(size * size, -1, np.int32)
        longer[keys[kept]] = len(rows) + np.arange(len(kept))
        longer = longer.reshape(size, size)[earlier]
        following = np.where(longer >= 0, longer, following)
        rows = np.concatenate([rows, added])
    return Transitions(to_scores(rows), following)


def to_scores(ratios: Floats) -> NDArray[np.int16]:
    """Logarithms in `UNIT`s, with `FORBIDDEN` for 0. Overwrites `ratios`."""
    with np.errstate(divide="ignore"):
        np.log(ratios, out=ratios)
    ratios *= UNIT
    return np.rint(np.maximum(ratios, FORBIDDEN, out=ratios), out=ratios).astype(np.int16)


class _Levels:
    """Tracks each trigram's probability under the levels so far, with that one occurrence deleted from the counts."""

    def __init__(self, states: Longs, counts: Longs, deleted: Doubles) -> None:
        self._states, self._counts, self.deleted = states, counts, deleted

    def refine(self, rows: Floats, contexts: Longs) -> None:
        """Mix each context's relative frequencies into its row, in place. A trigram of context -1 has no row.

        Contexts share a weight when they have a similar mean count per next state (Chen and Goodman 1998).
        EM sets it to maximise the likelihood of the deleted occurrences.
        """
        used = contexts >= 0
        contexts, counts, shorter = contexts[used], self._counts[used], self.deleted[used]
        cells, cell_of = np.unique(contexts * rows.shape[1] + self._states[used], return_inverse=True)
        cell_rows, cell_counts = cells // rows.shape[1], np.bincount(cell_of, counts)
        totals, kinds = np.bincount(contexts, counts, len(rows)), np.bincount(cell_rows, minlength=len(rows))

        others, same = totals[contexts] - 1, cell_counts[cell_of] - 1
        frequency = np.where(others > 0, same / others.clip(1), shorter)
        buckets = _bucket(others, kinds[contexts] - (same == 0))
        evidence = counts * (others > 0)
        weights, sizes = np.full(_BUCKETS, 0.5), np.bincount(buckets, evidence, _BUCKETS)
        for _ in range(_ROUNDS):
            weight = weights[buckets]
            mixed = weight * frequency + (1 - weight) * shorter
            weights = (np.bincount(buckets, evidence * weight * frequency / mixed, _BUCKETS) + 1) / (sizes + 2)
        self.deleted[used] = mixed

        weight = weights[_bucket(totals, kinds)] * (totals > 0)
        rows *= (1 - weight).astype(np.float32)[:, None]
        rows.reshape(-1)[cells] += weight[cell_rows] * cell_counts / totals[cell_rows]


def _bucket(totals: Doubles | Longs, kinds: Longs) -> Longs:
    return np.asarray((2 * np.log2(totals.clip(1) / kinds.clip(1))).clip(0, _BUCKETS - 1), np.int64)
