"""Emission scores, computed once for each distinct word of a block.

P(word | state) is proportional to P(tag | word) / P(state). P(tag | word) starts from the rare training words of the
same shape, suffix, prefix and pattern. It moves towards the word's counts in other letter cases, then towards its own.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpusmill.core.arrays import Bytes, Doubles, Flags, Floats, Ints, Longs, offsets_of
from corpusmill.core.hmm.counts import WordClasses
from corpusmill.core.hmm.features import CASES, EXACT, LOWERED, PATTERNS, PREFIXES, SHAPES, SUFFIXES, WIDTH, spell
from corpusmill.core.hmm.transitions import to_scores
from corpusmill.core.intrinsics import prefetch
from corpusmill.core.jit import kernel
from corpusmill.core.text.interning import Words

MAX_CANDIDATES = 24
_CHUNK = 4096
_TINY = np.float32(1e-15)
# How many counts the more general estimate is worth, at each step of the suffixes, the prefixes and the patterns.
_STRENGTHS = np.array([6, 3, 4], np.float32)
_CHAINS = np.array([SUFFIXES, PREFIXES, PATTERNS, LOWERED])
_SPELLING_STRENGTH = np.float32(0.35)  # The same, against the word's own counts.
_OTHER_CASES_SHARE = np.float32(0.6)
_HALF_VOTE_COUNT = 30
_CUTOFF = np.float32(0.01)  # A candidate tag is at least this share as likely as the word's likeliest.


class Candidates(NamedTuple):
    """Word w has the `options[offsets[w] : offsets[w + 1]]`: rows of a state and its emission score."""

    offsets: Ints
    options: NDArray[np.int16]


class _Tallies(NamedTuple):
    """A hash table of features. The one in slot i was seen with `tags[offsets[i] : offsets[i + 1]]`, so many times."""

    keys: Words
    offsets: Ints
    tags: Ints
    weights: Floats
    totals: Floats


class _Priors(NamedTuple):
    shapes: Floats  # (SHAPES, tags) P(tag | a rare word's shape)
    cases: Floats  # (CASES, tags) P(letter case | tag)
    free: Flags  # (tags,) whether the tag may follow any other
    states: Ints  # (classes, tags)
    inverse: Floats  # (states,) 1 / P(state)


class Emissions:
    """Built from the lexicon's columns. `states[class, tag]` is a state, and `prior` gives each state's probability."""

    def __init__(
        self, words: pa.Array, tags: Longs, counts: Longs, classes: WordClasses,
        states: Ints, prior: Doubles, free: Flags,
    ) -> None:  # fmt: skip
        size = len(free)
        features, shapes = spell(words, pc.utf8_lower(words))
        _, word_of = np.unique(features[:, EXACT], return_inverse=True)
        totals = np.bincount(word_of, counts)[word_of]
        # A word votes once for its affixes, and the less the more frequent it is: unknown words resemble rare ones.
        votes = counts / totals / (1 + totals / _HALF_VOTE_COUNT)
        weights = np.where(np.arange(WIDTH) < LOWERED, votes[:, None], counts[:, None])
        present = features != 0
        keys, slots = (
            np.zeros(1 << (int(present.sum()) * 5 // 4).bit_length(), np.uint64),
            np.empty(features.shape, np.int32),
        )
        _find(keys, features, True, slots)
        cells, cell_of = np.unique((slots.astype(np.int64) * size + tags[:, None])[present], return_inverse=True)
        self._tallies = _Tallies(
            keys,
            offsets_of(np.bincount(cells // size, minlength=len(keys))).astype(np.int32),
            (cells % size).astype(np.int32),
            np.bincount(cell_of, weights[present]).astype(np.float32),
            np.bincount(slots[present], weights[present], len(keys)).astype(np.float32),
        )
        by_shape, by_case = (
            np.tile(np.bincount(tags, votes, size) / votes.sum(), (SHAPES, 1)),
            np.full((CASES, size), 0.1),
        )
        np.add.at(by_shape, (shapes, tags), votes)
        np.add.at(by_case, (shapes % CASES, tags), counts)
        self._priors = _Priors(
            (by_shape / by_shape.sum(1, keepdims=True) + 1e-12).astype(np.float32),
            (by_case / by_case.sum(0)).astype(np.float32),
            free,
            states,
            (1 / prior).astype(np.float32),
        )
        self._classes = classes

    def of(self, words: pa.Array) -> tuple[Candidates, Flags]:
        """Each word's candidate states, and whether training saw it."""
        lowered = pc.utf8_lower(words)
        classes = self._classes.of(words, lowered)
        sizes, known = np.empty(len(words), np.int32), np.empty(len(words), np.bool_)
        room = min(_CHUNK, len(words)) * (MAX_CANDIDATES + 1) + len(self._priors.free)
        states, ratios = np.empty(room, np.int32), np.empty(room, np.float32)
        options = [np.empty((0, 2), np.int16)]
        work = np.zeros((5, len(self._priors.free)), np.float32)
        for start in range(0, len(words), _CHUNK):
            part = slice(start, start + _CHUNK)
            features, shapes = spell(words[part], lowered[part])
            slots = np.empty(features.shape, np.int32)
            _find(self._tallies.keys, features, False, slots)
            known[part] = slots[:, EXACT] >= 0
            filled = _score(
                self._tallies,
                self._priors,
                slots,
                shapes,
                classes[part],
                work,
                work.view(np.int32),
                sizes[part],
                states,
                ratios,
            )
            options.append(np.stack([states[:filled].astype(np.int16), to_scores(ratios[:filled])], 1))
        return Candidates(offsets_of(sizes).astype(np.int32), np.concatenate(options)), known


@kernel
def _find(keys: Words, features: Words, insert: bool, slots: Ints) -> None:
    """The slot of each feature, or -1."""
    mask = np.uint64(len(keys) - 1)
    for word in range(len(features)):
        for column in range(WIDTH):
            prefetch(keys, np.int64(features[min(word + 2, len(features) - 1), column] & mask))
            key = features[word, column]
            slot = key & mask
            while keys[slot] != key and keys[slot] != 0:
                slot = (slot + np.uint64(1)) & mask
            if insert:
                keys[slot] = key
            slots[word, column] = np.int32(slot) if keys[slot] else np.int32(-1)


@kernel
def _score(
    tallies: _Tallies, priors: _Priors, slots: Ints, shapes: Bytes, classes: Ints, work: Floats, bits: Ints,
    sizes: Ints, states: Ints, ratios: Floats,
) -> int:  # fmt: skip
    """Fill in each word's candidates and their P(tag | word) / P(state). Returns how many there are in all.

    Along a chain of features, P = (counts + strength * P) / (total + strength). The three chains fill rows 0 to 2 of
    `work`, and row 3 is suffix * sqrt(prefix * pattern) / shape. `bits` is `work` as integers, whose maxima vectorise.
    """
    _, offsets, tags, weights, totals = tallies
    at, size, filled = np.uint64, work.shape[1], 0
    for word in range(len(slots)):
        shape = shapes[word]
        for chain in range(3):
            share, strength = np.float32(1), _STRENGTHS[chain]
            for column in range(_CHAINS[chain + 1] - 1, _CHAINS[chain] - 1, -1):
                slot = slots[word, at(column)]
                if slot >= 0:
                    share /= totals[slot] + strength
                    for cell in range(at(offsets[slot]), at(offsets[slot + 1])):
                        work[chain, at(tags[cell])] += share * weights[cell]
                    share *= strength
            for tag in range(size):
                work[chain, tag] += share * priors.shapes[shape, tag]
        for tag in range(size):
            work[3, tag] = work[0, tag] * np.sqrt(work[1, tag] * work[2, tag]) / priors.shapes[shape, tag] + _TINY
        for row in range(3):
            for tag in range(size):
                work[row, tag] = 0
        work[3, 0] = 0

        lowered, exact = slots[word, LOWERED], slots[word, EXACT]
        if lowered >= 0:
            mass = others_mass = np.float32(0)
            for tag in range(size):
                mass += work[3, tag]
            others = totals[lowered]
            if exact >= 0:
                others -= totals[exact]
                for cell in range(offsets[exact], offsets[exact + 1]):
                    work[4, tags[cell]] = weights[cell]
            for cell in range(offsets[lowered], offsets[lowered + 1]):
                others_mass += (weights[cell] - work[4, tags[cell]]) * priors.cases[shape % CASES, tags[cell]]
            share = _OTHER_CASES_SHARE * others / (others + np.float32(1))
            # Row 3 stays unnormalised: its mass stands for (1 - share) * _SPELLING_STRENGTH counts.
            mass /= np.float32(1) - share
            for cell in range(offsets[lowered], offsets[lowered + 1]):
                own, work[4, tags[cell]] = work[4, tags[cell]], 0
                other = (weights[cell] - own) * priors.cases[shape % CASES, tags[cell]] / (others_mass + _TINY)
                work[3, tags[cell]] += mass * (share * other + own / _SPELLING_STRENGTH)

        best = best_free = 0
        for tag in range(size):
            ranked = (bits[3, tag] << 16) + tag
            best, best_free = max(best, ranked), max(best_free, ranked * priors.free[tag])
        top, free, start = work[3, best & 0xFFFF], best_free & 0xFFFF, filled
        cutoff = top * _CUTOFF
        while not 0 < filled - start <= MAX_CANDIDATES + 1:
            filled = start
            for tag in range(size):
                states[at(filled)] = tag
                filled += (work[3, tag] >= cutoff) | (tag == free)
            cutoff *= np.float32(1.5)
        for place in range(start, filled):
            state = priors.states[classes[word], states[place]]
            states[place], ratios[place] = state, work[3, states[place]] / top * priors.inverse[state]
        sizes[word] = filled - start
    return filled
