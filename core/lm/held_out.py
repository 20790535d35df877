"""What each order's counts say of held-out tokens, for fitting interpolation weights."""

import numpy as np

from corpusmill.core.arrays import Doubles, Ints, Longs
from corpusmill.core.lm.counting import Counted
from corpusmill.core.lm.estimation import estimate_partition
from corpusmill.core.lm.smoothing import Rule
from corpusmill.core.ngrams.trie import PAD

HELD_OUT_TOKENS = 1 << 20
"""A few weights need no more than the first so many tokens."""


def relative_frequencies(counted: Counted, unigram_counts: Longs, columns: Ints) -> Doubles:
    """Each order's estimate for each record, with shape (orders, records). NaN where its context was never seen."""
    unigrams = unigram_counts / unigram_counts.sum()
    unpruned = counted._replace(levels=[level._replace(kept=None) for level in counted.levels])
    trie = estimate_partition(unpruned, unigrams, [Rule()] * len(counted.levels))
    estimates = [unigrams[columns[-1]]]
    for depth in range(1, len(columns)):
        logs = trie.score(columns[[*range(depth), -1]], np.full(len(unigrams), -np.inf, np.float32), np.nan)
        estimates.append(np.where(columns[depth - 1] == PAD, np.nan, 10.0 ** logs.astype(np.float64)))
    return np.array(estimates)
