"""Records in, any order; a partition's counts out, as a trie of reversed contexts, sorted by id at every level."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from corpusmill.core.arrays import Flags, Ints, Longs, look_up
from corpusmill.core.jit import kernel
from corpusmill.core.ngrams.records import Records
from corpusmill.core.ngrams.trie import Level, all_rows

LARGEST_TALLIED = 7
"""Counts of counts go up to this, which stands for all larger counts too."""


class CountedLevel(NamedTuple):
    """The n-grams of one order. Context c adds `words[c]` to context `parents[c]` of the order below.

    Its n-grams end at `ends[c]`. N-gram g, without its first word, is n-gram `lower[g]` of the order below.
    """

    words: Ints
    parents: Ints
    ends: Ints
    lower: Ints
    counts: np.typing.NDArray[Any]
    kept: Flags | None


class Followers(NamedTuple):
    """The words that follow one context, ascending, with the counts that are smoothed and the plain ones."""

    words: Ints
    counts: Longs
    raw: Longs

    @classmethod
    def add(cls, parts: Sequence["Followers"]) -> "Followers":
        words, counts, raw = (np.concatenate(column) for column in zip(*parts, strict=True))
        level = all_rows(len(words)).refine(words)
        return cls(level.words, level.totals(counts), level.totals(raw))


class Counted(NamedTuple):
    """A partition. `unigrams` is its share of theirs, and `levels` holds the orders from 2 up."""

    unigrams: Followers
    levels: list[CountedLevel]

    def with_bigrams(self, word: int, bigrams: Followers, threshold: int) -> "Counted":
        """A piece of a hot word, given all the word's bigrams in place of its own share."""
        own, following, *rest = self.levels
        places = np.searchsorted(bigrams.words, self.unigrams.words[own.lower]).astype(np.int32)
        size = len(bigrams.words)
        words, parents, ends = np.array([[word], [0], [size]], np.int32)
        kept = bigrams.raw > threshold if threshold else None
        first = CountedLevel(words, parents, ends, np.arange(size, dtype=np.int32), bigrams.counts, kept)
        return Counted(bigrams, [first, following._replace(lower=look_up(places, following.lower)), *rest])


def count_partition(records: Records, thresholds: Sequence[int], *, adjust: bool) -> tuple[Counted, Followers, Longs]:
    """The counts, the bigrams apart, and the counts of counts by order. `thresholds` prune, by order.

    With `adjust`, an n-gram counts the distinct words before it (Kneser and Ney 1995), unless none can be there.
    """
    level = all_rows(records.size).refine(records.columns[-1])
    unigram_words, raws, shapes = level.words, [level.totals(records.weights)], []
    ngram_of_row = np.repeat(np.arange(len(level.words), dtype=np.int32), np.diff(level.starts))
    level = Level.root(level.rows)
    for column in records.columns[:-1]:
        level = level.refine(column)
        above, ngram_of_row = ngram_of_row, np.empty(len(level.rows), np.int32)
        lower, starts, ends = (np.empty(size + 1, np.int32) for size in (len(level.rows),) * 3)
        size = _collect(level.starts, level.sources, above, ngram_of_row, lower, starts, ends)
        raws.append(Level(lower[:size], lower, starts[: size + 1], level.rows, level.rows).totals(records.weights))
        shapes.append((level.words, level.parents, ends[: len(level.words)], lower[:size]))
    tallies, counts = np.zeros((len(raws), LARGEST_TALLIED + 1), np.int64), []
    for depth, raw in enumerate(raws):
        higher = shapes[depth][3] if adjust and depth < len(shapes) else unigram_words[:0]
        counts.append(np.empty_like(raw))
        _adjust(raw, higher, counts[-1], tallies[depth])
    levels = [
        CountedLevel(*shape, _narrow(count), raw > threshold if threshold else None)
        for shape, count, raw, threshold in zip(shapes, counts[1:], raws[1:], thresholds[1:], strict=True)
    ]
    unigrams = Followers(unigram_words, counts[0], raws[0])
    bigrams = Followers(unigram_words[levels[0].lower], counts[1], raws[1]) if levels else unigrams
    return Counted(unigrams, levels), bigrams, tallies


def tally(counts: Longs) -> Longs:
    return np.bincount(np.minimum(counts, LARGEST_TALLIED), minlength=LARGEST_TALLIED + 1)


def _narrow(counts: Longs) -> np.typing.NDArray[Any]:
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


@kernel
def _collect(
    contexts: Ints, sources: Ints, above: Ints, ngram_of_row: Ints, lower: Ints, starts: Ints, ends: Ints
) -> int:
    """A context's rows are still sorted by word, so a run of rows with one lower n-gram is one n-gram."""
    for row in range(len(sources)):
        ngram_of_row[row] = 0
    for context in range(len(contexts) - 1):
        ngram_of_row[np.uint32(contexts[context])] = 1
    count, previous = np.uint64(0), -1
    for row in range(len(sources)):
        suffix = above[np.uint32(sources[row])]
        lower[count], starts[count] = suffix, row
        count += np.uint64(ngram_of_row[row] | (suffix != previous))
        ngram_of_row[row], previous = np.int64(count) - 1, suffix
    starts[count] = len(sources)
    for context in range(len(contexts) - 1):
        ends[context] = ngram_of_row[np.uint32(contexts[context + 1] - 1)] + 1
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _adjust(raw: Longs, higher: Ints, counts: Longs, tallies: Longs) -> None:
    for ngram in range(len(raw)):
        counts[ngram] = 0
    for ngram in higher:
        counts[np.uint32(ngram)] += 1
    for ngram in range(len(raw)):
        counts[ngram] = counts[ngram] if counts[ngram] else raw[ngram]
    for count in range(1, LARGEST_TALLIED):
        found = 0
        for ngram in range(len(counts)):
            found += counts[ngram] == count
        tallies[count] = found
    tallies[LARGEST_TALLIED] = len(counts) - tallies.sum()
