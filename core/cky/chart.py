"""Exact Viterbi CKY over a batch of sentences, in float32 log probabilities.

The chart holds one row for each symbol and span width. A row runs over start positions, with the batch's
sentences interleaved, so that the best score of `symbol` over `width` words from `start` in `sentence` is

    chart[symbol * rows[-1] + rows[width] + start * batch + sentence]

Every step then works on whole rows, in vectors, and one long sentence fills the lanes as well as many short ones.
Rows are padded to whole vectors; the padding holds meaningless scores that no real span reads.
No back pointers are kept: `trace` finds the rule and split that give each score, on the best tree alone.
"""

from typing import NamedTuple

import numpy as np

from corpusmill.core.arrays import Floats, Longs
from corpusmill.core.cky.lanes import LANES, any_greater, load, max_plus, repeat, store
from corpusmill.core.jit import inline, kernel

WORD = -1  # In a derivation: the pending symbol is the next word's tag.


class Rules(NamedTuple):
    """A binarised grammar. Tags are the first symbols. `right` is -1 in a unary rule."""

    parent: Longs
    left: Longs
    right: Longs
    weight: Floats
    by_parent: Longs  # Symbol s rewrites by rules by_parent[s] to by_parent[s + 1], likeliest first.
    unary: Longs  # The unary rules.
    pair_left: Longs  # The distinct right-hand sides of the binary rules.
    pair_right: Longs
    by_pair: Longs  # Pair p owns entries by_pair[p] to by_pair[p + 1] of the next two arrays.
    pair_parent: Longs
    pair_weight: Floats


def row_offsets(length: int, batch: int) -> Longs:
    """Where each width's row starts within a symbol's part of the chart, and last the size of that part."""
    sizes = -(-np.arange(length, 0, -1) * batch // LANES) * LANES
    rows = np.concatenate([[0, 0], np.cumsum(sizes)])
    rows[-1] += 16  # One cache line more, so that the symbols' rows spread over all cache sets.
    return rows


@kernel
def fill(rules: Rules, emissions: Floats, words: Longs, batch: int, rows: Longs, chart: Floats) -> None:
    """Score every span. `words[start * batch + sentence]` is a row of `emissions` (words by tags)."""
    symbols, stride = len(rules.by_parent) - 1, rows[-1]
    # The range of widths that a symbol can cover, as far as known. It spares most splits of most pairs.
    shortest, longest = np.full(symbols, len(rows)), np.full(symbols, 0)
    for width in range(1, len(rows) - 1):
        row = rows[width]
        size = (rows[width + 1] - row) // LANES * LANES
        for symbol in range(symbols):
            for at in range(0, size, LANES):
                store(chart, symbol * stride + row + at, repeat(-np.inf))
        if width == 1:
            for tag in range(emissions.shape[1]):
                for at in range(len(words)):
                    chart[tag * stride + at] = emissions[words[at], tag]
                shortest[tag] = longest[tag] = 1
        _apply_binary(rules, chart, rows, batch, width, size, shortest, longest)
        _apply_unary(rules, chart, rows, width, size, shortest, longest)


@kernel
def _apply_binary(
    rules: Rules, chart: Floats, rows: Longs, batch: int, width: int, size: int, shortest: Longs, longest: Longs
) -> None:
    """For each pair of children take the best split first, and only then apply that pair's rules."""
    stride, row = rows[-1], rows[width]
    for pair in range(len(rules.pair_left)):
        left, right = rules.pair_left[pair], rules.pair_right[pair]
        first = max(shortest[left], width - longest[right], 1)
        last = min(longest[left], width - shortest[right], width - 1)
        if first > last:
            continue
        begin, end = np.uint64(rules.by_pair[pair]), np.uint64(rules.by_pair[pair + 1])
        for at in range(0, size, LANES):
            best = repeat(-np.inf)
            for split in range(first, last + 1):
                head = load(chart, left * stride + rows[np.uint64(split)] + at)
                tail = load(chart, right * stride + rows[np.uint64(width - split)] + split * batch + at)
                best = max_plus(best, head, tail)
            for rule in range(begin, end):
                cell = rules.pair_parent[rule] * stride + row + at
                store(chart, cell, max_plus(load(chart, cell), best, repeat(rules.pair_weight[rule])))
        for rule in range(begin, end):
            parent = rules.pair_parent[rule]
            shortest[parent], longest[parent] = min(shortest[parent], width), width


@kernel
def _apply_unary(
    rules: Rules, chart: Floats, rows: Longs, width: int, size: int, shortest: Longs, longest: Longs
) -> None:
    """Relax until nothing improves. No weight is positive, so cycles end."""
    stride, row = rows[-1], rows[width]
    improved = True
    while improved:
        improved = False
        for rule in rules.unary:
            parent, child = rules.parent[rule], rules.left[rule]
            if longest[child] < width:
                continue
            shortest[parent], longest[parent] = min(shortest[parent], width), width
            for at in range(row, row + size, LANES):
                old = load(chart, parent * stride + at)
                new = max_plus(old, load(chart, child * stride + at), repeat(rules.weight[rule]))
                store(chart, parent * stride + at, new)
                improved |= any_greater(new, old)


@inline
def _find_split(
    rules: Rules, chart: Floats, rows: Longs, batch: int, symbol: int, at: int, width: int
) -> tuple[int, int]:
    """The first binary rule and split that give `symbol` its score, or a split of 0."""
    stride = rows[-1]
    score = chart[symbol * stride + rows[width] + at]
    for rule in range(rules.by_parent[symbol], rules.by_parent[symbol + 1]):
        if rules.right[rule] >= 0:
            left, right = rules.left[rule] * stride + at, rules.right[rule] * stride + at
            for split in range(1, width):
                both = chart[left + rows[split]] + chart[right + rows[width - split] + split * batch]
                if both + rules.weight[rule] == score:
                    return rule, split
    return WORD, 0


@kernel
def trace(
    rules: Rules,
    emissions: Floats,
    words: Longs,
    batch: int,
    rows: Longs,
    chart: Floats,
    root: int,
    sentence: int,
    length: int,
) -> list[int]:
    """The best leftmost derivation of one sentence, as rules and `WORD`s. It is empty if there is no parse."""
    stride, symbols = rows[-1], len(rules.by_parent) - 1
    steps = [WORD for _ in range(0)]
    if chart[root * stride + rows[length] + sentence] == -np.inf:
        return steps
    queue, reached_by, visit = np.full(symbols, 0), np.full(symbols, 0), np.full(symbols, -1)
    pending = [(root, sentence, length)]
    while pending:
        top, at, width = pending.pop()
        cell, mark = rows[width] + at, len(steps)
        # Search the unary rules that explain the score, breadth first, for a symbol that is built some other way.
        queue[0], visit[top], queued = top, mark, 1
        for position in range(symbols):
            symbol = queue[position]
            score = chart[symbol * stride + cell]
            last, split = _find_split(rules, chart, rows, batch, symbol, at, width)
            if split or (width == 1 and symbol < emissions.shape[1] and emissions[words[at], symbol] == score):
                break
            for rule in range(rules.by_parent[symbol], rules.by_parent[symbol + 1]):
                child = rules.left[rule]
                fresh = rules.right[rule] < 0 and visit[child] != mark
                if fresh and chart[child * stride + cell] + rules.weight[rule] == score:
                    queue[queued], visit[child], reached_by[child] = child, mark, rule
                    queued += 1
        steps.append(last)
        while symbol != top:
            steps.insert(mark, reached_by[symbol])
            symbol = rules.parent[reached_by[symbol]]
        if split:
            pending.append((rules.right[last], at + split * batch, width - split))
            pending.append((rules.left[last], at, split))
    return steps
