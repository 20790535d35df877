"""The Poisson bootstrap: a resample holds each segment a Poisson(1) number of times.

That number is a function of the seed, the resample and the segment's key alone. So resamples add up block by block,
do not depend on how the input was split, and are the same for two systems, which pairs them.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.arrays import Doubles
from corpusmill.core.jit import inline, kernel

Keys = NDArray[np.uint64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_THRESHOLDS = tuple(np.uint32(2**32 * sum(1 / math.e / math.factorial(k) for k in range(n + 1))) for n in range(10))


def draw_weights(keys: Keys, resamples: int, seed: int) -> Doubles:
    """(segments, resamples): how often each segment is in each resample."""
    weights = np.empty((len(keys), resamples))
    _draw(keys, np.uint64(seed % 2**64), weights)
    return weights


def interval(scores: Doubles) -> dict[str, float]:
    """The central 95% of the resampled scores."""
    low, high = np.quantile(scores, [0.025, 0.975]).tolist()
    return {"low": low, "high": high}


def paired_test(difference: float, differences: Doubles) -> dict[str, Any]:
    """Two-sided: how often the resampled difference, centred on the observed one, is at least as far from 0."""
    extreme = int(np.count_nonzero(abs(differences - difference) >= abs(difference)))
    return {"difference": difference, **interval(differences), "p_value": (extreme + 1) / (len(differences) + 1)}


@inline
def _scramble(state: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@kernel
def _draw(keys: Keys, seed: np.uint64, weights: Doubles) -> None:
    for row in range(len(keys)):
        state = _scramble(keys[row] + _scramble(seed + _GOLDEN))
        for resample in range(weights.shape[1]):
            uniform = np.uint32(_scramble(state + np.uint64(resample) * _GOLDEN) >> np.uint64(32))
            count = np.int64(0)
            for threshold in _THRESHOLDS:
                count += uniform > threshold
            weights[row, resample] = count
