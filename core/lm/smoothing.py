"""Each smoothing as a rule for each order, which one kernel applies.

An n-gram with count c, in a context with total T, keeps the share `scale * (c - discounts[c]) / (T + extra)`. The mode
says what becomes of the rest of the context's mass.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from corpusmill.core.arrays import Doubles, Longs
from corpusmill.core.lm.counting import LARGEST_TALLIED
from corpusmill.core.lm.settings import Smoothing

INTERPOLATE, BACK_OFF, STUPID = range(3)
STUPID_FACTOR = 0.4
_KATZ_LIMIT = 5


class Rule(NamedTuple):
    discounts: Doubles = np.zeros(LARGEST_TALLIED + 1)
    mode: int = INTERPOLATE
    scale: float = 1.0
    extra: float = 0.0
    only_after_start: bool = False
    """Contexts that could be longer keep nothing: they pass the lower order on."""


def make_rules(
    settings: Smoothing, tallies: Longs, vocabulary: int, weights: Sequence[float] = ()
) -> tuple[list[Rule], dict[str, Any]]:
    """A rule for each row of `tallies`, the counts of counts by order, and what the summary says of them."""
    order, name = len(tallies), settings.smoothing
    if name == "interpolation":
        return [Rule(scale=weight) for weight in weights], {"weights": list(weights)}
    if name == "stupid-backoff":
        return [Rule(mode=STUPID)] * order, {}
    if name in ("add-k", "mle"):
        extra = settings.k * vocabulary if name == "add-k" else 0.0
        return [Rule(extra=extra, only_after_start=size < order) for size in range(1, order + 1)], {}
    estimate, fallback = (_kneser_ney, [0.5, 1.0, 1.5]) if name == "kneser-ney" else (_good_turing, [0.5] * _KATZ_LIMIT)
    found, rules = [estimate(row.tolist()) for row in tallies], []
    discounts = [values or fallback for values in found]
    for size, values in enumerate(discounts, 1):
        table = np.array([0, *values, *[values[-1] if name == "kneser-ney" else 0] * (LARGEST_TALLIED - len(values))])
        rules.append(Rule(table, BACK_OFF if name == "katz" and size > 1 else INTERPOLATE))
    fallen = [size for size, values in enumerate(found, 1) if values is None]
    return rules, {"discounts": discounts} | ({"fallback_discounts_at_orders": fallen} if fallen else {})


def _kneser_ney(n: list[int]) -> list[float] | None:
    """Chen and Goodman 1998, equation 26. None if the counts of counts `n` give no discounts in range."""
    if not all(n[1:4]):
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = [count - (count + 1) * y * n[count + 1] / n[count] for count in (1, 2, 3)]
    return discounts if min(discounts) > 0 else None


def _good_turing(n: list[int]) -> list[float] | None:
    """Katz 1987, equation 19, as the amount taken from each count up to 5."""
    if not all(n[1 : _KATZ_LIMIT + 1]) or (common := (_KATZ_LIMIT + 1) * n[_KATZ_LIMIT + 1] / n[1]) >= 1:
        return None
    ratios = [((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common) for r in range(1, _KATZ_LIMIT + 1)]
    return [r * (1 - ratio) for r, ratio in enumerate(ratios, 1)] if all(0 < ratio < 1 for ratio in ratios) else None


def fit_weights(estimates: Doubles, uniform: float) -> list[float]:
    """Jelinek-Mercer weights by EM, from each order's relative frequency of each held-out token, (orders, tokens).

    An estimate is NaN where the order has not seen the context; its weight then plays no part.
    """
    seen, weights = ~np.isnan(estimates), np.full(len(estimates), 0.5)
    estimates = np.nan_to_num(estimates)
    for _ in range(200):
        mixtures = [np.full(estimates.shape[1], uniform)]
        for weight, known, estimate in zip(weights, seen, estimates, strict=True):
            mixtures.append(weight * estimate + (1 - weight * known) * mixtures[-1])
        reach, before = 1 / mixtures[-1], weights.copy()
        for size in reversed(range(len(weights))):
            arrived = (reach * mixtures[size + 1])[seen[size]].sum()
            weights[size] = (
                np.clip(before[size] * (reach * estimates[size]).sum() / arrived, 1e-4, 1 - 1e-4) if arrived else 0.5
            )
            reach = reach * (1 - before[size] * seen[size])
        if np.abs(weights - before).max() < 1e-5:
            break
    return [round(weight, 6) for weight in weights.tolist()]
