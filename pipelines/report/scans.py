"""Small answers from tables of any size. One file is in memory at a time, and only the columns that are needed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpusmill.core.artifact.loaded import Artifact, read_part
from corpusmill.pipelines.report.panels import ROWS

Row = dict[str, Any]
Values = NDArray[np.float64]
_BINS = 40


def values(column: pa.ChunkedArray) -> Values:
    """With NaN for null."""
    return np.asarray(column.to_numpy(), np.float64)


def first(artifact: Artifact, table: str, limit: int = ROWS) -> list[Row]:
    return list(artifact.head(table, limit).to_pylist()) if artifact.files(table) else []


def top(
    artifact: Artifact, table: str, by: Sequence[str], score: Callable[..., Any] = np.positive, limit: int = ROWS
) -> list[Row]:
    """The rows with the highest `score` of the columns `by`. NaN leaves a row out, and the earlier row wins a tie."""
    best: list[tuple[float, str, int]] = []
    for path in artifact.files(table):
        scores = score(*map(values, read_part(path, by).columns))
        places = np.flatnonzero(scores > best[-1][0] if len(best) == limit else ~np.isnan(scores))
        if len(places) > limit:
            places = places[scores[places] >= np.partition(scores[places], -limit)[-limit]]
        places = places[np.argsort(-scores[places], kind="stable")[:limit]]
        best = sorted([*best, *((scores[at], path, at) for at in places.tolist())], key=lambda one: -one[0])[:limit]
    rows: dict[tuple[str, int], Row] = {}
    for path in {path for _, path, _ in best}:
        here = [at for _, home, at in best if home == path]
        rows |= {(path, at): row for at, row in zip(here, read_part(path).take(here).to_pylist(), strict=True)}
    return [rows[path, at] for _, path, at in best]


def column_at(artifact: Artifact, table: str, column: str, places: Iterable[int]) -> dict[int, Any]:
    """The column's values at some row numbers."""
    found, start, places = dict[int, Any](), 0, set(places)
    for path, file in zip(artifact.files(table), artifact.manifest.tables[table].files, strict=True):
        if here := sorted(place for place in places if start <= place < start + file.rows):
            taken = read_part(path, [column])[column].take(np.array(here) - start)
            found |= zip(here, taken.to_pylist(), strict=True)
        start += file.rows
    return found


def histogram(artifact: Artifact, table: str, column: str, *, log: bool = False) -> tuple[Values, Values] | None:
    """The counts and bin edges of a column's finite values, if it has any."""

    def parts() -> Iterable[Values]:
        for part in artifact.parts(table, [column]):
            found = values(part[column])
            found = np.log10(found[found > 0]) if log else found
            if len(found := found[np.isfinite(found)]):
                yield found

    if not (ends := [end for part in parts() for end in (part.min(), part.max())]):
        return None
    bins = int(np.clip(2 * artifact.manifest.tables[table].rows ** 0.5, 8, _BINS))
    span = (min(ends), max(ends)) if max(ends) - min(ends) > 1e-6 else (ends[0] - 0.5, ends[0] + 0.5)
    counts = sum((np.histogram(part, bins, span)[0] for part in parts()), np.zeros(bins))
    edges = np.linspace(*span, bins + 1)
    return counts, 10**edges if log else edges


def totals(artifact: Artifact, table: str, key: str, column: str | None = None) -> list[tuple[Any, int]]:
    """For a key with few values: the sum of the column, or else the number of rows, largest first."""
    sums: dict[Any, int] = {}
    for part in artifact.parts(table, [key, column] if column else [key]):
        grouped = part.group_by(key).aggregate([(column, "sum") if column else (key, "count", pc.CountOptions("all"))])
        for name, total in zip(grouped[key].to_pylist(), grouped.drop_columns(key)[0].to_pylist(), strict=True):
            sums[name] = sums.get(name, 0) + (total or 0)
    return sorted(sums.items(), key=lambda pair: (-pair[1], str(pair[0])))
