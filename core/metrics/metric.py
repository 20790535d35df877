"""The shape that every metric has: statistics per segment, their sum, and a formula."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, Longs, arrow

Statistics = TypeVar("Statistics")
Summary = dict[str, Any]


class Metric(ABC, Generic[Statistics]):
    """Whatever `total` and `resample` return adds up with `+`, exactly."""

    many_references: ClassVar[bool] = True

    @property
    def takes_tags(self) -> bool:
        """Whether a segment is a sentence's tags, which may come as a list."""
        return False

    @abstractmethod
    def measure(self, hypotheses: pa.Array, references: Sequence[pa.Array]) -> Statistics:
        """The statistics of each segment. Every segment has a hypothesis and at least one reference."""

    @abstractmethod
    def total(self, statistics: Statistics) -> Any: ...

    @abstractmethod
    def resample(self, statistics: Statistics, weights: Doubles) -> Any:
        """The totals of several resamples, given as (segments, resamples) weights."""

    @abstractmethod
    def scores(self, resampled: Any) -> dict[str, Doubles]:
        """The main scores of each resample."""

    @abstractmethod
    def summary(self, total: Any) -> Summary: ...

    @abstractmethod
    def signature(self) -> str:
        """The settings that a reader needs to reproduce the score."""

    @abstractmethod
    def rows(self, statistics: Statistics) -> dict[str, pa.Array]:
        """The columns of the per-segment table."""

    def tables(self, total: Any) -> dict[str, pa.Table]:
        """Small tables about the whole corpus."""
        return {}


class CountingMetric(Metric[Longs]):
    """A metric whose statistics are a row of integers a segment."""

    def total(self, statistics: Longs) -> Longs:
        total: Longs = np.einsum("ij->j", statistics)
        return total

    def resample(self, statistics: Longs, weights: Doubles) -> Longs:
        return weighted_sums(statistics, weights)


def weighted_sums(counts: Longs, weights: Doubles) -> Longs:
    """(resamples, columns). A batch's sums stay below 2**53, where floating point is exact."""
    return (weights.T @ counts).astype(np.int64)


def ratio(numerator: Any, denominator: Any) -> Doubles:
    """A quotient that is 0 where the denominator is."""
    quotient: Doubles = np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)
    return quotient


def list_column(matrix: Longs) -> pa.Array:
    return pa.LargeListArray.from_arrays(arrow(np.arange(len(matrix) + 1) * matrix.shape[1]), arrow(matrix.ravel()))
