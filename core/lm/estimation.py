"""A partition's counts in; its trie of log probabilities and back-offs out, in the same order."""

from collections.abc import Sequence

import numpy as np

from corpusmill.core.arrays import Doubles, Flags, Floats, Ints, Longs, count_values, look_up, offsets_of
from corpusmill.core.jit import kernel
from corpusmill.core.lm.counting import LARGEST_TALLIED, Counted
from corpusmill.core.lm.smoothing import BACK_OFF, INTERPOLATE, STUPID_FACTOR, Rule
from corpusmill.core.lm.trie import Trie
from corpusmill.core.lm.vocabulary import START

_NO_FLAGS = np.zeros(0, np.bool_)


def estimate_unigrams(counts: Longs, kept: int, rule: Rule, *, uniform: bool = True) -> Doubles:
    """The probability of each word, of which the first `kept` stay in the model. `<s>` is never predicted."""
    size, root = len(counts), np.zeros(1, np.int32)
    base = np.array([1 / (kept - 1) if uniform else 0.0])
    probabilities, unused = np.empty(size), np.empty(size, np.float32)
    shape = root, np.array([size], np.int32), np.zeros(size, np.int32)
    _estimate(*shape, counts, np.arange(size) < kept, rule, base, probabilities, unused, unused[:1].copy())
    probabilities[START] = 0
    return probabilities


def estimate_partition(counted: Counted, unigrams: Doubles, rules: Sequence[Rule]) -> Trie:
    """`rules` are those of the orders from 2 up."""
    levels = counted.levels
    contexts = offsets_of(np.array([1, *(len(level.words) for level in levels)])).tolist()
    ngrams = offsets_of(np.array([0, *(len(level.lower) for level in levels)])).tolist()
    trie = Trie.blank(contexts[-1], ngrams[-1])
    words, below = counted.unigrams.words, unigrams[counted.unigrams.words]
    for depth, (level, rule) in enumerate(zip(levels, rules, strict=True), 1):
        above, here = slice(*contexts[depth - 1 : depth + 1]), slice(*contexts[depth : depth + 2])
        own = slice(*ngrams[depth : depth + 2])
        trie.context_words[here], trie.words[own] = level.words, (words := look_up(words, level.lower))
        np.add(level.ends, own.start, out=trie.ngram_ends[here])
        trie.child_ends[above] = np.cumsum(count_values(level.parents, above.stop - above.start)) + here.start
        kept, probabilities = _NO_FLAGS if level.kept is None else level.kept, np.empty(len(words))
        shape, counts = (level.words, level.ends, level.lower), level.counts.astype(np.int64)
        _estimate(*shape, counts, kept, rule, below, probabilities, trie.logs[own], trie.backoffs[here])
        below = probabilities
    with np.errstate(divide="ignore"):
        np.log10(trie.logs, out=trie.logs)
        np.log10(trie.backoffs[1:], out=trie.backoffs[1:])
    if all(level.kept is None for level in levels):
        return trie
    return trie.pruned(
        np.concatenate([np.ones(len(one.lower), bool) if one.kept is None else one.kept for one in levels])
    )


@kernel
def _estimate(
    context_words: Ints, ends: Ints, lower: Ints, counts: Longs, kept: Flags, rule: Rule,
    below: Doubles, probabilities: Doubles, rounded: Floats, backoffs: Floats,
) -> None:  # fmt: skip
    """Apply a `Rule` to one order. A pruned n-gram gives all its count to the lower order, as in lmplz."""
    discounts, mode, scale, extra, only_after_start = rule
    start = np.uint64(0)
    for context in range(len(ends)):
        end = np.uint64(ends[context])
        weight = 0.0 if only_after_start and context_words[context] != START else scale
        total, retained, covered = extra, 0.0, 0.0
        for ngram in range(start, end):
            count, stays = counts[ngram], len(kept) == 0 or kept[ngram]
            probabilities[ngram] = stays * weight * (count - discounts[np.uint64(min(count, LARGEST_TALLIED))])
            total += count
            retained += probabilities[ngram]
        if mode == BACK_OFF:
            for ngram in range(start, end):
                covered += below[np.uint32(lower[ngram])] * (probabilities[ngram] > 0)
        # Katz discounts no large count, which may leave nothing for unseen words: then one more event is reckoned with.
        if retained == total and discounts[1] > 0:
            total += 1
        if covered > 1 - 1e-9:
            total, covered = retained, 0.0
        unit = 1 / total
        rest = (total - retained) * unit
        for ngram in range(start, end):
            share = probabilities[ngram] * unit
            if mode == INTERPOLATE:
                share += rest * below[np.uint32(lower[ngram])]
            elif share == 0:
                share = STUPID_FACTOR * unit
            probabilities[ngram] = rounded[ngram] = share
        backoffs[context] = rest if mode == INTERPOLATE else rest / (1 - covered) if mode == BACK_OFF else STUPID_FACTOR
        start = end
