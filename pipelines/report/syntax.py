"""The panels of taggers, grammars and their output."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from rich.cells import cell_len

from corpusmill.core.artifact.loaded import Artifact
from corpusmill.core.treebank.brackets import parse_tree
from corpusmill.core.treebank.trees import Tree
from corpusmill.pipelines.report import scans
from corpusmill.pipelines.report.panels import ROWS, Chip, Panel, chips, listing
from corpusmill.pipelines.report.scores import confusion

_SEARCHED, _SHOWN = 200, 3
_CHARACTER, _GAP, _LEVEL = 8, 14, 38
"""Sizes in a drawn tree, in pixels."""


def hmm(artifact: Artifact) -> Iterator[Panel]:
    tags = scans.totals(artifact, "lexicon", "tag", "count")[:ROWS]
    yield listing("Most frequent tags", ({"tag": tag, "count": count} for tag, count in tags), "count")
    yield listing("Most frequent tagged words", scans.top(artifact, "lexicon", ["count"]), "count")


def tagged(artifact: Artifact) -> Iterator[Panel]:
    if "confusion" in artifact.manifest.tables:
        yield from confusion(artifact)
    rows = sorted(_short_sentences(artifact), key=lambda row: _gold(row) == row["tags"])[:_SHOWN]
    lines = [(_place(row), list(map(_tagged_word, row["words"], row["tags"], _gold(row)))) for row in rows]
    is_scored = any("gold" in row for row in rows)
    yield chips("Tagged sentences", lines, "A wrong tag is followed by the gold one." if is_scored else "")


def _gold(row: scans.Row) -> Any:
    return row.get("gold", row["tags"])


def _tagged_word(word: str, tag: str, gold: str) -> Chip:
    return Chip(word, tag if tag == gold else f"{tag} ≠ {gold}", wrong=tag != gold)


def pcfg(artifact: Artifact) -> Iterator[Panel]:
    rules = scans.first(artifact, "rules", 100_000)
    chosen = sorted(
        (rule for rule in rules if rule["parent"] == artifact.summary["start"]), key=lambda rule: -rule["probability"]
    )[:ROWS]
    texts = (f"{rule['parent']} → {rule['left']} {rule['right'] or ''}" for rule in chosen)
    rows = ({"rule": text, "probability": rule["probability"]} for text, rule in zip(texts, chosen, strict=True))
    yield listing("Rules of the start symbol", rows, "probability")
    words = scans.top(artifact, "lexicon", ["count"])
    rows = ({"word": row["word"], "tag": row["label"], "count": row["count"]} for row in words)
    yield listing("Most frequent tagged words", rows, "count")


def parsed(artifact: Artifact) -> Iterator[Panel]:
    for row in [row for row in _short_sentences(artifact) if row["status"] == "ok"][:2]:
        note = f"{_place(row)}; log probability {row['log_probability']:.1f}"
        if "gold" in row:
            note += f"; {row['matched_brackets']} of {row['gold_brackets']} gold brackets found"
        drawing = lay_out(parse_tree(row["tree"]))
        yield Panel("tree", "Parse tree", drawing, note, wide=drawing["width"] > 440)


def _short_sentences(artifact: Artifact) -> list[scans.Row]:
    """Of the first sentences, those that can be drawn, beginning with the ones of a handy length."""
    rows = [row for row in scans.first(artifact, "sentences", _SEARCHED) if 0 < len(row["words"]) <= 60]
    return sorted(rows, key=lambda row: not 5 <= len(row["words"]) <= 11)


def _place(row: scans.Row) -> str:
    return f"{row['document']}, sentence {row['position']}"


class _Node(NamedTuple):
    label: str
    x: float
    level: int
    """0 for a word, and one more than its highest child for any other."""
    children: list["_Node"]


def lay_out(tree: Tree) -> dict[str, Any]:
    """The places of a tree's labels and lines. The words stand in one row, and each has room for the labels above."""
    nodes, right = list[_Node](), 0.0
    widths = iter(tree.fold(lambda word: [_width(word)], _widen))

    def word(text: str) -> _Node:
        nonlocal right
        right += (width := next(widths))
        nodes.append(_Node(text, right - width / 2, 0, []))
        return nodes[-1]

    def phrase(node: Tree, children: list[_Node]) -> _Node:
        level = 1 + max(child.level for child in children)
        nodes.append(_Node(node.label, (children[0].x + children[-1].x) / 2, level, children))
        return nodes[-1]

    height = tree.fold(word, phrase).level
    y = 14 + _LEVEL * np.arange(height, -1, -1)
    labels = [(node.label, node.x, y[node.level], min(node.level, 2)) for node in nodes]
    lines = (
        f"M{node.x:g} {y[node.level] + 6}L{child.x:g} {y[node.level - 1] - 14}V{y[child.level] - 14}"
        for node in nodes
        for child in node.children
    )
    return {"width": right, "height": y[0] + 8, "labels": labels, "lines": list(lines)}


def _width(text: str) -> float:
    return _CHARACTER * cell_len(text) + _GAP


def _widen(node: Tree, children: list[list[float]]) -> list[float]:
    widths = [width for child in children for width in child]
    return [width * max(1, _width(node.label) / sum(widths)) for width in widths]
