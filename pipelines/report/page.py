"""Artifacts to sections, and sections to HTML."""

import collections
import functools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from corpusmill.core import load
from corpusmill.core.artifact.loaded import Artifact
from corpusmill.pipelines.report import models, scans, scores, syntax, words
from corpusmill.pipelines.report.panels import Panel, listing

_PANELS: dict[str, Callable[..., Iterable[Panel]] | None] = {
    "tokens": words.tokens,
    "ngrams": words.ngrams,
    "lm": models.lm,
    "perplexity": models.perplexity,
    "bpe": models.bpe,
    "bpe-ids": models.bpe_ids,
    "text": None,
    "tfidf": words.tfidf,
    "pmi": words.pmi,
    "collocations": words.collocations,
    "vectors": words.vectors,
    "lsa": words.vectors,
    "hmm": syntax.hmm,
    "tagged": syntax.tagged,
    "pcfg": syntax.pcfg,
    "parsed": syntax.parsed,
    "projectivity": None,
    "scores": scores.scores,
}
"""In the order of the page. Any other kind, and those with no function, show their first rows."""
_LONGEST_TEXT, _LONGEST_LIST = 240, 24
_VISIBLE = {point: 0x2400 + point for point in range(32)} | {
    point: f"<U+{point:04X}>" for point in (*range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
}
"""Control characters, and those that would turn the text after them round."""


def render(groups: Sequence[Sequence[str]], title: str, samples: Sequence[str]) -> str:
    """Each group is the artifacts of one argument."""
    places = {kind: place for place, kind in enumerate(_PANELS)}
    ordered = (sorted(map(load, group), key=lambda one: places.get(one.kind, len(places))) for group in groups)
    manifests = {artifact.path: artifact.manifest for group in ordered for artifact in group}
    sections = [_section(load(path), name, samples) for path, name in zip(manifests, _names(manifests), strict=True)]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("corpusmill.pipelines.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    times = ({"step": section["name"], "seconds": float(section["manifest"].seconds)} for section in sections)
    slowest = sorted(times, key=lambda row: -row["seconds"])
    note = f"In all, {sum(one.seconds for one in manifests.values()):,.1f} seconds."
    return environment.get_template("page.html").render(
        title=title, sections=sections, times=listing("Time per step", slowest, "seconds", note)
    )


def _names(paths: Iterable[str]) -> list[str]:
    """The shortest endings that tell the paths apart."""
    parts = [path.split("/") for path in paths]
    names = [one[-1] for one in parts]
    for depth in range(2, max(map(len, parts)) + 1):
        uses = collections.Counter(names)
        names = ["/".join(one[-depth:]) if uses[name] > 1 else name for name, one in zip(names, parts, strict=True)]
    return names


def _section(artifact: Artifact, name: str, samples: Sequence[str]) -> dict[str, Any]:
    manifest, make = artifact.manifest, _PANELS.get(artifact.kind) or _first_rows
    if artifact.kind == "bpe":
        make = functools.partial(models.bpe, samples=samples)
    panels = [*(make(artifact) if any(table.rows for table in manifest.tables.values()) else ()), *_rejects(artifact)]
    figures = {key: value for key, value in artifact.summary.items() if type(value) in (int, float) or value is None}
    nested = {f"{key} f1": value["f1"] for key, value in artifact.summary.items() if key.startswith("rouge")}
    return {
        "name": name,
        "manifest": manifest,
        "bytes": sum(file.bytes for file in manifest.files()),
        "figures": nested | figures,
        "rest": {key: value for key, value in artifact.summary.items() if key not in figures},
        "sources": [os.path.basename(one.path) for one in manifest.inputs],
        "settings": {key: _without_folders(value) for key, value in manifest.settings.items() if value is not None},
        "panels": [panel for panel in panels if panel.content],
    }


def _without_folders(value: Any) -> Any:
    """A page is passed on, so it does not tell where its files were."""
    if isinstance(value, list):
        return list(map(_without_folders, value))
    is_path = isinstance(value, str) and (value.startswith("/") or "://" in value)
    return (os.path.basename(value) or value) if is_path else value


def _first_rows(artifact: Artifact) -> Iterator[Panel]:
    for table in artifact.manifest.tables:
        if table != "rejects":
            yield listing(f"First rows of {table}", scans.first(artifact, table, 5))._replace(wide=True)


def _rejects(artifact: Artifact) -> Iterator[Panel]:
    if table := artifact.manifest.tables.get("rejects"):
        note = f"Set aside in all: {table.rows:,}. The table rejects has them."
        yield listing("Rejected records", scans.first(artifact, "rejects"), note=note)._replace(wide=True)


def _shown(value: Any) -> str:
    """Every value on the page passes through here, and is then escaped."""
    if isinstance(value, Markup):
        return value
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if math.isfinite(value) and abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, dict):
        value = [f"{key}: {_shown(inner)}" for key, inner in value.items()]
    if isinstance(value, list):
        items = (f"({_shown(one)})" if isinstance(one, list | dict) else _shown(one) for one in value[:_LONGEST_LIST])
        value = "; ".join(items) + " …" * (len(value) > _LONGEST_LIST)
    text = str(value)
    return text[:_LONGEST_TEXT].translate(_VISIBLE) + "…" * (len(text) > _LONGEST_TEXT)
