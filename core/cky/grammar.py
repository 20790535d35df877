"""A binarised grammar as two tables, and its compiled form for the chart."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Longs
from corpusmill.core.cky.chart import Rules

# `label` is what trees show for the symbol. It is null for the symbols that binarisation adds.
RULES = pa.schema(
    [
        ("parent", pa.string()),
        ("label", pa.string()),
        ("left", pa.string()),
        ("right", pa.string()),
        ("probability", pa.float64()),
    ]
)
# `count` is null in a grammar that was written, not learnt. Such a lexicon is closed: it has no unknown words.
LEXICON = pa.schema(
    [
        ("tag", pa.string()),
        ("label", pa.string()),
        ("word", pa.string()),
        ("count", pa.int64()),
        ("probability", pa.float64()),
    ]
)


class Grammar(NamedTuple):
    start: str
    rules: pa.Table
    lexicon: pa.Table


class CompiledGrammar(NamedTuple):
    symbols: list[str]  # The tags, sorted, then the other symbols, sorted.
    labels: list[str | None]
    root: int
    rules: Rules
    log_probabilities: list[float]  # Of each rule, in full precision.


def table_of(rows: Iterable[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


def compile_grammar(grammar: Grammar) -> CompiledGrammar:
    """Number the symbols and index the rules. Both orders depend on content only, and so do ties between parses."""
    parents, labels, lefts, rights, probabilities = (grammar.rules[name].to_pylist() for name in RULES.names)
    tags = dict(zip(grammar.lexicon["tag"].to_pylist(), grammar.lexicon["label"].to_pylist(), strict=True))
    label_of = dict(zip(parents, labels, strict=True)) | tags
    symbols = sorted(tags) + sorted({grammar.start, *parents, *lefts, *rights} - {None, *tags})
    number = {symbol: index for index, symbol in enumerate(symbols)} | {None: -1}
    parent, left, right = (np.array([number[name] for name in side], np.int64) for side in (parents, lefts, rights))
    weight = np.log(np.array(probabilities, np.float64))
    order = np.lexsort((right, left, -weight, parent))
    parent, left, right, weight = parent[order], left[order], right[order], weight[order]

    paired = _pair_order(left, right)
    changes = np.flatnonzero(np.diff(left[paired] * len(symbols) + right[paired], prepend=-1))
    rules = Rules(
        parent=parent,
        left=left,
        right=right,
        weight=weight.astype(np.float32),
        by_parent=np.searchsorted(parent, np.arange(len(symbols) + 1)),
        unary=np.flatnonzero(right < 0),
        pair_left=left[paired[changes]],
        pair_right=right[paired[changes]],
        by_pair=np.append(changes, len(paired)),
        pair_parent=parent[paired],
        pair_weight=weight[paired].astype(np.float32),
    )
    shown = [label_of.get(symbol) for symbol in symbols]
    return CompiledGrammar(symbols, shown, number[grammar.start], rules, weight.tolist())


def _pair_order(left: Longs, right: Longs) -> Longs:
    """The binary rules, grouped by their less used child: its rows are read once, and the other's stay in cache."""
    binary = np.flatnonzero(right >= 0)
    left, right = left[binary], right[binary]
    uses = np.bincount(np.concatenate([left, right]))
    return binary[np.lexsort((right, left, np.where(uses[left] < uses[right], left, right)))]
