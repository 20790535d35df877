"""One block's co-occurrences: first each word's totals, and then, once the vocabulary is known, its rows of counts."""

from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Flags, Ints, Longs, arrow, count_values, look_up, offsets_of
from corpusmill.core.errors import InputError
from corpusmill.core.intrinsics import prefetch
from corpusmill.core.jit import kernel
from corpusmill.core.pmi.cells import Cells, add_spans
from corpusmill.core.pmi.layout import Rows
from corpusmill.core.text.blocks import Documents, TokenBlock, Tokens
from corpusmill.core.text.vocabulary import WordCounts, stable_order
from corpusmill.core.tfidf.bags import bags_of

MOST_DISTINCT_WORDS = 10_000
"""In one document, when the context is the document. Its pairs grow with the square of this."""
_AHEAD = 16


class KeptBlock(NamedTuple):
    """A block without its rare words. The last of its words is empty, and stands for a gap. `figures` count all."""

    index: int  # type: ignore[assignment]
    tokens: Tokens
    documents: Documents
    figures: dict[str, int]

    @classmethod
    def of(cls, block: TokenBlock, wanted: Flags, *, gaps: bool) -> "KeptBlock":
        tokens = block.tokens
        words = pa.concat_arrays([tokens.words.filter(arrow(wanted)), pa.array([""], pa.large_string())])
        if gaps:
            ids = look_up(np.where(wanted, np.cumsum(wanted) - 1, len(words) - 1).astype(np.int32), tokens.ids)
            kept = Tokens(words, ids, tokens.offsets)
        else:
            kept = tokens.keep(wanted)._replace(words=words)
        figures = {"documents": block.documents.size, "sentences": len(tokens.offsets) - 1, "tokens": len(tokens.ids)}
        return cls(block.index, kept, block.documents, figures)


def frequent_words(ranked: WordCounts, min_count: int, max_vocab: int | None) -> WordCounts:
    size = int((ranked.counts[:, 0] >= min_count).sum())
    if not size:
        raise InputError(f"No word occurs {min_count} times; the most is {ranked.counts[0, 0]}. Lower --min-count.")
    return ranked.take(np.arange(min(size, max_vocab or size)))


class Context(Protocol):
    def tally(self, block: KeptBlock) -> Longs:
        """For each word: its count, its row's total, and a bound on its row's cells. Zeros for the gap."""

    def rows(self, block: KeptBlock, ids: Ints) -> Rows:
        """`ids` are those of the block's words in the vocabulary, and -1 for the gap and for unused words."""


class Window:
    """The tokens at some offsets from a word, within its sentence. `steps` gives each offset's weight."""

    def __init__(self, steps: dict[int, int]) -> None:
        self._steps, self._weights = np.array(list(steps), np.int64), np.array(list(steps.values()), np.int32)

    def tally(self, block: KeptBlock) -> Longs:
        size = len(block.tokens.words)
        padded, steps, weights = self._pad(block.tokens, np.arange(size, dtype=np.int32), size - 1)
        tallies = np.zeros((size, 3), np.int64)
        _total_windows(padded, steps, weights, np.abs(steps).max(initial=0), np.empty(1 << 12, np.int32), tallies)
        tallies[:, 2], tallies[-1] = np.minimum(tallies[:, 0] * len(steps), size), 0
        return tallies

    def rows(self, block: KeptBlock, ids: Ints) -> Rows:
        names, ranks = _rank(ids)
        gap = len(names)
        padded, steps, weights = self._pad(block.tokens, np.where(ranks < 0, gap, ranks), gap)
        starts, places = _occurrences(padded, gap + 1)
        sums = np.zeros(gap + 1, np.int64)
        sums[gap] = 1

        def cells(start: int, stop: int) -> Cells:
            groups = starts[start : stop + 1]
            room = int(np.minimum(np.diff(groups) * len(steps), gap).sum()) + 1
            offsets, columns, counts = np.zeros_like(groups), np.empty(room, np.int32), np.empty(room, np.int64)
            _count_windows(padded, places, groups, steps, weights, names, sums, offsets, columns, counts)
            return Cells(names[start:stop], offsets, columns[: offsets[-1]], counts[: offsets[-1]])

        return Rows(names, cells)

    def _pad(self, tokens: Tokens, names: Ints, gap: int) -> tuple[Ints, Longs, Ints]:
        """The tokens with a window's width of gaps around each sentence, so that no window needs clipping."""
        useful = np.abs(self._steps) < np.diff(tokens.offsets).max(initial=0)
        width = np.abs(self._steps[useful]).max(initial=0)
        padded = np.full(len(tokens.ids) + width * len(tokens.offsets), gap, np.int32)
        _spread(tokens.ids, tokens.offsets, names, width, padded)
        return padded, self._steps[useful], self._weights[useful]


class WholeDocument:
    """Two different words co-occur once in each document that holds both."""

    def tally(self, block: KeptBlock) -> Longs:
        size = len(block.tokens.words)
        bags = bags_of(block.tokens, block.documents.offsets, np.append(np.arange(size - 1), -1).astype(np.int32))
        lengths = np.diff(bags.offsets)
        if lengths.max(initial=0) > MOST_DISTINCT_WORDS:
            raise InputError(
                f"The document {block.documents.ids()[int(lengths.argmax())]} has {lengths.max():,} distinct words, "
                f"and the limit is {MOST_DISTINCT_WORDS:,}. Split it, set --max-vocab, or count over a window."
            )
        totals = np.bincount(bags.ids, np.repeat(lengths - 1, lengths), size).astype(np.int64)
        tallies = np.stack([block.tokens.counts(), totals, np.minimum(totals, size)], axis=1)
        tallies[-1] = 0
        return tallies

    def rows(self, block: KeptBlock, ids: Ints) -> Rows:
        names, ranks = _rank(ids)
        bags = bags_of(block.tokens, block.documents.offsets, ranks)
        starts, places = _occurrences(bags.ids, len(names))
        holders = np.repeat(np.arange(block.documents.size), np.diff(bags.offsets))[places[:-_AHEAD]]
        ones = np.ones(len(bags.ids), np.int64)

        def cells(start: int, stop: int) -> Cells:
            groups, documents = starts[start : stop + 1] - starts[start], holders[starts[start] : starts[stop]]
            firsts, lasts = bags.offsets[documents], bags.offsets[documents + 1]
            room = int(np.minimum(np.diff(offsets_of(lasts - firsts)[groups]), len(names)).sum())
            offsets, columns, counts = add_spans(groups, firsts, lasts, bags.ids, ones, len(names), room)
            found = Cells(names[start:stop], offsets, look_up(names, columns), counts)
            return found.where(found.columns != found.spread(found.rows))

        return Rows(names, cells)


def _rank(ids: Ints) -> tuple[Ints, Ints]:
    """The ids that are not negative, sorted, and each id's place among them or -1. Small numbers stay in cache."""
    order = stable_order(ids + 1)[int((ids < 0).sum()) :]
    ranks = np.full(len(ids), -1, np.int32)
    ranks[order] = np.arange(len(order))
    return ids[order], ranks


def _occurrences(values: Ints, size: int) -> tuple[Longs, Ints]:
    """Value v is at `places[starts[v] : starts[v + 1]]`. A few spare places follow, for reading ahead."""
    starts, places = offsets_of(count_values(values, size)), np.empty(len(values) + _AHEAD, np.int32)
    places[-_AHEAD:] = 0
    _sort_places(values, starts.astype(np.uint32), places)
    return starts, places


@kernel
def _sort_places(values: Ints, cursors: np.typing.NDArray[np.uint32], places: Ints) -> None:
    for place in range(len(values)):
        value = np.uint32(values[place])
        places[cursors[value]] = place
        cursors[value] += 1


@kernel
def _spread(ids: Ints, offsets: Longs, names: Ints, width: int, padded: Ints) -> None:
    for sentence in range(len(offsets) - 1):
        shift = np.uint64(width * (sentence + 1))
        for position in range(np.uint64(offsets[sentence]), np.uint64(offsets[sentence + 1])):
            padded[position + shift] = names[np.uint32(ids[position])]


@kernel
def _total_windows(padded: Ints, steps: Longs, weights: Ints, width: int, reach: Ints, tallies: Longs) -> None:
    """Each word's count, and the weight of the words in its windows. `reach` holds that for a stretch of tokens."""
    gap = np.int32(len(tallies) - 1)
    for start in range(width, len(padded) - width, len(reach)):
        size = np.uint64(min(len(reach), len(padded) - width - start))
        for place in range(size):
            reach[place] = 0
        for index in range(len(steps)):
            first, weight = np.uint64(start + steps[index]), weights[index]
            for place in range(size):
                reach[place] += weight if padded[first + place] != gap else np.int32(0)
        for place in range(size):
            word = np.uint32(padded[np.uint64(start) + place])
            tallies[word, 0] += 1
            tallies[word, 1] += reach[place]


@kernel
def _count_windows(
    padded: Ints, places: Ints, groups: Longs, steps: Longs, weights: Ints, names: Ints,
    sums: Longs, offsets: Longs, columns: Ints, counts: Longs,
) -> None:  # fmt: skip
    """Add up the windows of one word at a time in `sums`. The gap's sum is never 0, so it is never listed."""
    filled = np.uint64(0)
    for row in range(len(groups) - 1):
        first = filled
        for occurrence in range(np.uint64(groups[row]), np.uint64(groups[row + 1])):
            coming, place = np.int64(places[occurrence + np.uint64(_AHEAD)]), places[occurrence]
            prefetch(padded, coming - 5)
            prefetch(padded, coming + 5)
            for index in range(len(steps)):
                context = np.uint32(padded[np.uint64(place + steps[index])])
                before = sums[context]
                columns[filled], sums[context] = context, before + weights[index]
                filled += np.uint64(before == 0)
        for cell in range(first, filled):
            context = np.uint32(columns[cell])
            columns[cell], counts[cell], sums[context] = names[context], sums[context], 0
        offsets[row + 1] = filled
