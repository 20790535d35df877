"""Scoring aligned segments with any metric: a `Tally` for each block, their sum, and its summary."""

import functools
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import offsets_of, string_buffers, whole
from corpusmill.core.errors import UsageError
from corpusmill.core.metrics.bootstrap import Keys, draw_weights, interval, paired_test
from corpusmill.core.metrics.metric import Metric, Summary
from corpusmill.core.metrics.segments import SegmentError, present
from corpusmill.core.metrics.settings import Sampling

_PAIRED_RESAMPLES = 1000
# A batch's tokens, or its bootstrap weights, stay in the processor's cache.
_BATCH_BYTES, _BATCH_WEIGHTS = 1 << 21, 1 << 19


class Aligned(NamedTuple):
    """Segments side by side. `systems` is the hypotheses and, for a paired test, the baseline's."""

    keys: Keys
    """What tells one segment from another in the bootstrap: its number, or a hash of its id."""
    systems: Sequence[pa.ChunkedArray]
    references: Sequence[pa.ChunkedArray]


@dataclass(frozen=True)
class Tally:
    segments: int
    reference_counts: frozenset[int]
    sums: tuple[Any, ...]
    """Each system's total. With a bootstrap, then each system's resamples, and the sizes of the resamples."""

    def __add__(self, other: "Tally") -> "Tally":
        sums = tuple(map(operator.add, self.sums, other.sums))
        return Tally(self.segments + other.segments, self.reference_counts | other.reference_counts, sums)


def add_up(tallies: Iterable[Tally]) -> Tally:
    return functools.reduce(operator.add, tallies)


@dataclass(frozen=True)
class Scorer:
    metric: Metric[Any]
    resamples: int = 0
    seed: int = 0

    @classmethod
    def of(cls, metric: Metric[Any], sampling: Sampling, *, paired: bool) -> "Scorer":
        return cls(metric, sampling.bootstrap or (_PAIRED_RESAMPLES if paired else 0), sampling.seed)

    def check_references(self, count: int) -> None:
        if count != 1 and not (count and self.metric.many_references):
            wanted = "one or more" if self.metric.many_references else "exactly one"
            raise UsageError(f"There are {count} sets of references. Give {wanted}.")

    def tally(self, block: Aligned, rows: list[pa.Table] | None = None) -> Tally:
        """Score a block of at least one segment. If `rows` is given, its per-segment rows are appended there."""
        given = np.sum([present(side) for side in block.references], 0)
        for system in block.systems:
            for row in np.flatnonzero(~present(system))[:1]:
                raise SegmentError("The hypothesis is missing. Give an empty text if there was no output.", row)
        for row in np.flatnonzero(given == 0)[:1]:
            raise SegmentError("Every reference is missing. Give one, or remove the segment.", row)
        counts = frozenset(np.flatnonzero(np.bincount(given)).tolist())
        return add_up(Tally(end - at, counts, self._sums(block, at, end, rows)) for at, end in self._batches(block))

    def summary(self, tally: Tally) -> Summary:
        systems = (len(tally.sums) - 1) // 2 if self.resamples else len(tally.sums)
        references = min(tally.reference_counts) if len(tally.reference_counts) == 1 else "var"
        sampling = f"|bs:{self.resamples}|seed:{self.seed}" if self.resamples else ""
        signature = f"nrefs:{references}{sampling}|{self.metric.signature()}|corpusmill:{version('corpusmill')}"
        summary = {**self.metric.summary(tally.sums[0]), "segments": tally.segments, "signature": signature}
        if not self.resamples:
            return summary
        # Resample 0 is the corpus itself. A resample of a few segments can be empty, and then has no score.
        kept = tally.sums[-1] > 0
        scores = [
            {name: values[kept] for name, values in self.metric.scores(resampled).items()}
            for resampled in tally.sums[systems:-1]
        ]
        summary["confidence"] = {name: interval(values[1:]) for name, values in scores[0].items()}
        for baseline in scores[1:]:
            summary["paired"] = {}
            for name, values in baseline.items():
                differences = scores[0][name] - values
                test = paired_test(float(differences[0]), differences[1:])
                summary["paired"][name] = {"baseline": float(values[0]), **test}
        return summary

    def _batches(self, block: Aligned) -> Iterator[tuple[int, int]]:
        size = len(block.keys)
        sides = (*block.systems, *block.references)
        lengths = (np.concatenate([np.diff(string_buffers(chunk)[1]) for chunk in side.chunks]) for side in sides)
        reach = offsets_of(sum(lengths, np.full(size, 16)))
        start = 0
        while start < size:
            end = int(np.searchsorted(reach, reach[start] + _BATCH_BYTES))
            end = min(size, end, start + _BATCH_WEIGHTS // (self.resamples + 1))
            yield start, end
            start = end

    def _sums(self, block: Aligned, start: int, end: int, rows: list[pa.Table] | None) -> tuple[Any, ...]:
        references = [whole(side[start:end]) for side in block.references]
        try:
            measured = [self.metric.measure(whole(system[start:end]), references) for system in block.systems]
        except SegmentError as error:
            error.segment += start
            raise
        if rows is not None:
            columns = self.metric.rows(measured[0])
            for baseline in measured[1:]:
                columns |= {f"baseline_{name}": column for name, column in self.metric.rows(baseline).items()}
            rows.append(pa.table(columns))
        totals = tuple(map(self.metric.total, measured))
        if not self.resamples:
            return totals
        weights = draw_weights(block.keys[start:end], self.resamples + 1, self.seed)
        weights[:, 0] = 1
        return *totals, *(self.metric.resample(each, weights) for each in measured), weights.sum(0)
