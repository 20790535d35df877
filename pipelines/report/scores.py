"""The panels of metrics: intervals, paired tests, the spread over segments, and confusion matrices."""

import collections
from collections.abc import Iterator

import numpy as np

from corpusmill.core.artifact.loaded import Artifact
from corpusmill.pipelines.report import plots, scans
from corpusmill.pipelines.report.panels import ROWS, Chip, Panel, chips, listing

_LABELS, _CELLS = 20, 50_000
_NONE = "(none)"


def scores(artifact: Artifact) -> Iterator[Panel]:
    summary, tables = artifact.summary, artifact.manifest.tables
    yield _intervals(artifact)
    parts = ({"of": name} | row for name, row in summary.items() if name.startswith(("rouge", "macro", "weighted")))
    yield listing("Precision, recall and F1", parts, "f1", full=1)
    columns = next(iter(scans.first(artifact, "segments", 1)), {})
    if column := next((name for name in columns if name == "score" or name.endswith("_f1")), None):
        overall = _estimate(summary[column.removesuffix("_f1")])
        plot = plots.spread(
            scans.histogram(artifact, "segments", column), column.replace("_", " "), "segments", overall
        )
        yield Panel("plot", "Spread over segments", plot)
    paired = ({"metric": name} | row for name, row in summary.get("paired", {}).items())
    yield listing("Against the baseline", paired, note="Low and high bound the central 95% of the difference.")
    if "alignment" in columns:
        worst = scans.top(artifact, "segments", ["score"], lambda rate: np.where(rate > 0, rate, np.nan), 3)
        lines = ((f"segment {next(iter(row.values()))}", list(map(_edit, row["alignment"]))) for row in worst)
        yield chips("Worst segments", lines, "The hypothesis, with the reference below each error.")
    if "classes" in tables:
        yield listing("Largest classes", scans.top(artifact, "classes", ["support"]), "f1", full=1)
        yield from confusion(artifact)


def _estimate(figure: float | dict[str, float]) -> float:
    return figure["f1"] if isinstance(figure, dict) else figure


def _edit(run: scans.Row) -> Chip:
    if run["operation"] == "equal":
        return Chip(run["hypothesis"])
    return Chip(run["hypothesis"] or "∅", run["reference"] or "∅", wrong=True)


def _intervals(artifact: Artifact) -> Panel:
    summary, rows = artifact.summary, []
    for name, interval in summary.get("confidence", {}).items():
        figure = summary[name] if name in summary else summary[name.removesuffix("_f1")]
        baseline = summary.get("paired", {}).get(name, {}).get("baseline")
        rows.append({"name": name, "value": _estimate(figure), "baseline": baseline} | interval)
    full = 100 if artifact.manifest.command in ("bleu", "chrf") else 1
    scale = max([full, *(row[key] or 0 for row in rows for key in ("value", "high", "baseline"))])
    note = "The central 95% of the bootstrap resamples." + " A ring marks the baseline." * ("paired" in summary)
    return Panel("intervals", "Confidence intervals", rows and {"rows": rows, "scale": scale}, note)


def confusion(artifact: Artifact) -> Iterator[Panel]:
    """The matrix of the most frequent labels, and the commonest mistakes."""
    rows = scans.top(artifact, "confusion", ["count"], limit=_CELLS)
    cells = {(row["gold"], row["predicted"]): row["count"] for row in rows}
    golds, seen = collections.Counter[str | None](), collections.Counter[str | None]()
    for (gold, predicted), count in cells.items():
        golds[gold] += count
        seen[gold] += count
        seen[predicted] += count
    labels = sorted((label for label, _ in seen.most_common(_LABELS)), key=lambda label: (label is None, label))
    grid = [
        [(count := cells.get((gold, predicted), 0), count / (golds[gold] or 1)) for predicted in labels]
        for gold in labels
    ]
    note = "Rows are gold labels, and columns predicted ones. The shade is the share of the row."
    note += f" These are the {_LABELS} most frequent of {len(seen):,} labels." * (len(seen) > _LABELS)
    content = {"labels": [_named(label) for label in labels], "grid": grid}
    yield Panel("matrix", "Confusion matrix", content if labels else None, note, wide=len(labels) > 8)
    mistakes = [row for row in rows if row["gold"] != row["predicted"]][:ROWS]
    named = (row | {side: _named(row[side]) for side in ("gold", "predicted")} for row in mistakes)
    yield listing("Commonest mistakes", named, "count")


def _named(label: str | None) -> str:
    return _NONE if label is None else label
