"""Learning the exact greedy merges (Sennrich, Haddow and Birch 2016) from distinct words and their counts.

Each step merges the most frequent pair of neighbours, left to right; a tie goes to the smallest pair of ids.
Every occurrence of a pair arises in the step that makes its younger symbol. So each pair's positions are filed once, as
one ascending run, its count only falls afterwards, and a lazy heap finds the best. A step costs its own occurrences.
"""

from typing import NamedTuple

import numpy as np

from corpusmill.core.arrays import Ints, Longs, arrow, numbers
from corpusmill.core.errors import InputError
from corpusmill.core.intrinsics import prefetch
from corpusmill.core.jit import bare_kernel, inline

BREAK = -1
MAX_SYMBOLS = 700_000_000
_SYMBOL, _PAIR = 0, 1
_COUNT, _KEY, _NUMBER = 0, 1, 2
_AHEAD = 12


class _Text(NamedTuple):
    """One cell a starting symbol. A merged symbol is written in its first and last cells, so neighbours need no links.

    A symbol's first cell also numbers the pair that it begins; 0 is no pair. `weights` is the same memory as `cells`,
    with the word's count in column 1.
    """

    cells: Ints
    weights: Longs


class _Pairs(NamedTuple):
    """Pair p is `keys[p]`, left << 32 | right. It once began at `positions[ends[p - 1] : ends[p]]`."""

    keys: Longs
    counts: Longs
    ends: Ints
    positions: Ints


def learn_merges(
    symbols: Ints, offsets: Longs, counts: Longs, *, first_id: int, limit: int, min_count: int, max_length: int
) -> Longs:
    """Up to `limit` rows of (left, right, count); row i makes the symbol `first_id + i`.

    Word w is `symbols[offsets[w] : offsets[w + 1]]`. A BREAK in it joins with nothing.
    """
    size = len(symbols) + len(offsets)
    if size > MAX_SYMBOLS:
        raise InputError(
            f"The distinct words hold {size:,} symbols, and the limit is {MAX_SYMBOLS:,}. Train on part of the corpus."
        )
    # A merge at one position makes at most two pairs. Memory that is never written costs nothing.
    limit, room = min(limit, size), 3 * size
    wide, news = np.empty((size, 2), np.int64), np.empty((2 * size, 2), np.int32)
    text = _Text(wide.view(np.int32), wide)
    pairs = _Pairs(np.empty(room, np.int64), np.zeros(room, np.int64), *np.zeros((2, room), np.int32))
    made = _lay_out(symbols, offsets, counts, text, pairs.keys, news)
    found = arrow(pairs.keys[:made]).dictionary_encode()
    known = len(found.dictionary) + 1
    pairs.keys[1:known] = numbers(found.dictionary)
    np.add(numbers(found.indices), 1, out=news[:made, 1])
    merges, lengths = np.zeros((limit, 3), np.int64), np.ones(first_id + limit, np.int32)
    heap, recent = np.empty((room, 3), np.int64), np.zeros((first_id + limit, 2), np.int32)
    return merges[: _learn(text, pairs, known, news, made, heap, recent, lengths, min_count, max_length, merges)]


@bare_kernel
def _lay_out(symbols: Ints, offsets: Longs, counts: Longs, text: _Text, keys: Longs, news: Ints) -> int:
    """Fill `text`, with a BREAK around each word. List the key and the position of each two neighbours."""
    cells, weights = text
    cells[0, _SYMBOL], made = BREAK, 0
    for word in range(len(counts)):
        for place in range(offsets[word], offsets[word + 1]):
            at = place + word + 1
            cells[at, _SYMBOL], cells[at, _PAIR], weights[at, 1] = symbols[place], 0, counts[word]
            keys[made], news[made, 0] = np.int64(cells[at - 1, _SYMBOL]) << 32 | symbols[place], at - 1
            made += keys[made] >= 0
        cells[offsets[word + 1] + word + 1, _SYMBOL] = BREAK
    return made


@inline
def _beats(count: int, key: int, heap: Longs, row: int) -> bool:
    return bool((count > heap[row, _COUNT]) | ((count == heap[row, _COUNT]) & (key < heap[row, _KEY])))


@inline
def _move(heap: Longs, target: int, source: int) -> None:
    for column in range(3):
        heap[target, column] = heap[source, column]


@bare_kernel
def _sink(heap: Longs, size: int, row: int, count: int, key: int, pair: int) -> None:
    """Put an entry at `row`, or as far below as it belongs."""
    while 2 * row + 1 < size:
        child = 2 * row + 1
        if child + 1 < size:
            child += _beats(heap[child + 1, _COUNT], heap[child + 1, _KEY], heap, child)
        if _beats(count, key, heap, child):
            break
        _move(heap, row, child)
        row = child
    heap[row, _COUNT], heap[row, _KEY], heap[row, _NUMBER] = count, key, pair


@inline
def _push(heap: Longs, row: int, count: int, key: int, pair: int) -> None:
    while row and _beats(count, key, heap, (row - 1) >> 1):
        _move(heap, row, (row - 1) >> 1)
        row = (row - 1) >> 1
    heap[row, _COUNT], heap[row, _KEY], heap[row, _NUMBER] = count, key, pair


@bare_kernel
def _file(pairs: _Pairs, first: int, known: int, news: Ints, made: int) -> None:
    """Counting-sort the `made` rows (position, pair) of `news` into the runs of the pairs `first : known`."""
    ends, positions = pairs.ends, pairs.positions
    for row in range(made):
        ends[news[row, 1]] += 1
    filled = ends[first - 1]
    for pair in range(first, known):
        ends[pair], filled = filled, filled + ends[pair]
    for row in range(made):
        positions[ends[news[row, 1]]] = news[row, 0]
        ends[news[row, 1]] += 1


@bare_kernel
def _merge(
    text: _Text, pairs: _Pairs, pair: int, symbol: int, known: int, lengths: Ints, recent: Ints, news: Ints
) -> tuple[int, int]:
    """Put `symbol` for every `pair`. Returns the new number of pairs, and of rows in `news`.

    `recent[s]` numbers the pairs (s, symbol) and (symbol, s), if this step has made them.
    """
    cells, weights = text
    keys, counts, ends, positions = pairs
    first, made, last = known, 0, ends[pair] - 1
    left_length, length = lengths[keys[pair] >> 32], lengths[symbol]
    for entry in range(ends[pair - 1], last + 1):
        prefetch(weights, 2 * np.int64(positions[min(entry + _AHEAD, last)]))
        start = positions[entry]
        if cells[start, _PAIR] != pair:
            continue
        weight, middle = weights[start, 1], start + left_length
        counts[cells[middle, _PAIR]] -= weight
        cells[start, _PAIR] = cells[middle, _PAIR] = 0
        cells[start, _SYMBOL] = cells[start + length - 1, _SYMBOL] = symbol
        for side in range(2):
            other = np.int64(cells[start + length if side else start - 1, _SYMBOL])
            if other == BREAK:
                continue
            if recent[other, side] < first:
                recent[other, side] = known
                keys[known] = symbol << 32 | other if side else other << 32 | symbol
                known += 1
            at, new = start if side else start - lengths[other], recent[other, side]
            counts[cells[at, _PAIR]] -= weight
            counts[new] += weight
            cells[at, _PAIR] = news[made, 1] = new
            news[made, 0] = at
            made += 1
    return known, made


@bare_kernel
def _learn(
    text: _Text, pairs: _Pairs, known: int, news: Ints, made: int, heap: Longs, recent: Ints, lengths: Ints,
    min_count: int, max_length: int, merges: Longs,
) -> int:  # fmt: skip
    keys, counts = pairs.keys, pairs.counts
    for row in range(made):
        text.cells[news[row, 0], _PAIR] = news[row, 1]
        counts[news[row, 1]] += text.weights[news[row, 0], 1]
    # For a literal 0 or 1, Numba would compile the kernels called below a second time.
    root = min(made, 0)
    first, size = root + 1, root
    for rank in range(len(merges)):
        _file(pairs, first, known, news, made)
        for pair in range(first, known):
            if counts[pair] >= min_count and lengths[keys[pair] >> 32] + lengths[keys[pair] & 0xFFFFFFFF] <= max_length:
                _push(heap, size, counts[pair], keys[pair], pair)
                size += 1
        while size and heap[0, _COUNT] != counts[heap[0, _NUMBER]]:
            pair = heap[0, _NUMBER]
            if counts[pair] >= min_count:
                _sink(heap, size, root, counts[pair], keys[pair], pair)
            else:
                size -= 1
                _sink(heap, size, root, heap[size, _COUNT], heap[size, _KEY], heap[size, _NUMBER])
        if not size:
            return rank
        pair, symbol = heap[0, _NUMBER], len(lengths) - len(merges) + rank
        merges[rank, 0], merges[rank, 1], merges[rank, 2] = keys[pair] >> 32, keys[pair] & 0xFFFFFFFF, counts[pair]
        lengths[symbol] = lengths[merges[rank, 0]] + lengths[merges[rank, 1]]
        first = known
        known, made = _merge(text, pairs, pair, symbol, known, lengths, recent, news)
        counts[pair] = 0
    return len(merges)
