"""One partition of a model: its two tables as flat arrays, and the queries on them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Flags, Floats, Ints, Longs, arrow, look_up, numbers, offsets_of
from corpusmill.core.artifact.parts import Part
from corpusmill.core.intrinsics import equal_mask, trailing_zeros
from corpusmill.core.jit import bare_kernel, inline
from corpusmill.core.ngrams.trie import PAD, all_rows

_WORTH_SORTING = 4096


class Trie(NamedTuple):
    """Contexts read backwards, breadth first, from the empty one at row 0. Siblings and n-grams ascend by word.

    Context c adds the earlier word `context_words[c]` to its parent. Its children are the rows
    `child_ends[c - 1] : child_ends[c]` (the root's start at 1), and its n-grams `ngram_ends[c - 1] : ngram_ends[c]`.
    """

    context_words: Ints
    backoffs: Floats
    child_ends: Ints
    ngram_ends: Ints
    words: Ints
    logs: Floats

    @classmethod
    def blank(cls, contexts: int, ngrams: int) -> "Trie":
        """With the root filled in, and no children."""
        (words, ngram_ends), backoffs = np.empty((2, contexts), np.int32), np.empty(contexts, np.float32)
        words[0], backoffs[0], ngram_ends[0] = PAD, 0, 0
        child_ends = np.full(contexts, contexts, np.int32)
        return cls(words, backoffs, child_ends, ngram_ends, np.empty(ngrams, np.int32), np.empty(ngrams, np.float32))

    @classmethod
    def from_tables(cls, contexts: pa.Table, ngrams: pa.Table | None) -> "Trie":
        """Without `ngrams`, it can only give back-offs."""
        return cls(
            *map(numbers, contexts.columns), *(cls.blank(1, 0)[4:] if ngrams is None else map(numbers, ngrams.columns))
        )

    def parts(self, index: int) -> tuple[Part, Part]:
        columns = list(map(arrow, self))
        contexts = pa.Table.from_arrays(columns[:4], ["word", "log10_backoff", "children_end", "ngrams_end"])
        ngrams = pa.Table.from_arrays(columns[4:], ["word", "log10_probability"])
        return Part("contexts", index, contexts, "none", has_nulls=False), Part(
            "ngrams", index, ngrams, "none", has_nulls=False
        )

    def pruned(self, kept: Flags) -> "Trie":
        """Only these n-grams, and the contexts that have any."""
        ends = offsets_of(kept)[self.ngram_ends].astype(np.int32)
        used = np.diff(ends, prepend=-1) > 0
        child_ends = offsets_of(used)[self.child_ends[used]].astype(np.int32)
        return Trie(
            self.context_words[used], self.backoffs[used], child_ends, ends[used], self.words[kept], self.logs[kept]
        )

    def level_ends(self, order: int) -> list[int]:
        """Where the contexts of each length, from 0 to `order - 1`, end."""
        ends = [1]
        for _ in range(order - 1):
            ends.append(int(self.child_ends[ends[-1] - 1]))
        return ends

    def sizes(self, order: int) -> Longs:
        """The number of n-grams of each order from 2 up."""
        return np.array(np.diff(self.ngram_ends[np.array(self.level_ends(order)) - 1]), np.int64)

    def ngrams(self, order: int) -> Ints:
        """The n-grams of one order: their words from last to first, then the bits of their log probabilities."""
        ends = np.array(self.level_ends(order))
        start, end = self.ngram_ends[ends[-2:] - 1]
        columns = np.empty((order + 1, end - start), np.int32)
        columns[0], columns[-1] = self.words[start:end], self.logs[start:end].view(np.int32)
        _spell(self.context_words, self.child_ends, self.ngram_ends, ends[:-1].copy(), int(start), columns)
        return columns

    def score(self, columns: Ints, unigrams: Floats, unseen_backoff: float = 0.0) -> Floats:
        """The log probability of each record. `unseen_backoff` is that of a context which the model lacks."""
        return self._query(columns, len(columns) - 1, unigrams, unseen_backoff)

    def backoffs_of(self, contexts: Ints) -> Floats:
        """The log back-off of each context, whose words are the rows of `contexts`, nearest first."""
        return self._query(contexts, len(contexts), self.logs[:0], 0.0)

    def path(self, context: list[int]) -> list[int]:
        """The rows of ever longer contexts, as far as the model has them."""
        rows = [0]
        for word in context:
            first = self.child_ends[rows[-1] - 1] if rows[-1] else 1
            row = first + np.searchsorted(self.context_words[first : self.child_ends[rows[-1]]], np.int32(word))
            if row == self.child_ends[rows[-1]] or self.context_words[row] != word:
                break
            rows.append(int(row))
        return rows[1:]

    def _query(self, columns: Ints, depth: int, unigrams: Floats, unseen_backoff: float) -> Floats:
        """Sorted by their first two words, queries share the longest searches and find the rest in the cache."""
        level, ordered = all_rows(columns.shape[1]), np.ascontiguousarray(columns)
        if columns.shape[1] >= _WORTH_SORTING:
            for column in ordered[: min(depth, 2)]:
                level = level.refine(column, keep_pad=True)
            ordered = np.stack([look_up(column, level.rows) for column in ordered])
        results, path = np.empty(columns.shape[1], np.float32), np.zeros((2, depth + 1), np.int64)
        _query(*self, ordered, depth, level.rows, unigrams, unseen_backoff, path, results)
        return results


@inline
def _search(words: Ints, start: int, end: int, word: int) -> int:
    """The row of `word` among the ascending `words[start:end]`, or -1. The last 16 rows are compared at once."""
    size, lanes = end - start, 16 if end + 16 <= len(words) else 1
    while size > lanes:
        half = size >> 1
        start += half * (words[np.uint64(start + half)] <= word)
        size -= half
    if lanes == 1:
        return start if size and words[np.uint64(start)] == word else -1
    place = trailing_zeros(equal_mask(words, start, word))
    return start + place if place < size else -1


@bare_kernel
def _query(
    context_words: Ints, backoffs: Floats, child_ends: Ints, ngram_ends: Ints, words: Ints, logs: Floats,
    columns: Ints, depth: int, rows: Ints, unigrams: Floats, unseen_backoff: float, path: Longs, results: Floats,
) -> None:  # fmt: skip
    """Find each record's longest context, then back off from it. `path` holds the last record's rows and words."""
    found = 0
    for record in range(len(rows)):
        result, shared = np.uint32(rows[record]), 0
        while shared < found and path[1, shared + 1] == columns[shared, record]:
            shared += 1
        found = shared
        while found < depth:
            parent, word = path[0, found], columns[found, record]
            first = child_ends[np.uint64(parent - 1)] if parent else 1
            child = _search(context_words, first, child_ends[np.uint64(parent)], word)
            if child < 0:
                break
            found += 1
            path[0, found], path[1, found] = child, word
        if not len(unigrams):
            results[result] = backoffs[path[0, found]] if found == depth else 0
            continue
        total, word, ngram = 0.0, columns[depth, record], -1
        for unseen in range(found, depth):
            total += unseen_backoff if columns[unseen, record] != PAD else 0.0
        for length in range(found, 0, -1):
            context = np.uint64(path[0, length])
            ngram = _search(words, ngram_ends[context - np.uint64(1)], ngram_ends[context], word)
            if ngram >= 0:
                break
            total += backoffs[context]
        results[result] = total + (logs[np.uint64(ngram)] if ngram >= 0 else unigrams[np.uint32(word)])


@bare_kernel
def _spell(context_words: Ints, child_ends: Ints, ngram_ends: Ints, cursors: Longs, start: int, columns: Ints) -> None:
    """Fill in the contexts of consecutive n-grams. `cursors[d]` moves along the contexts of d + 1 words."""
    last = len(cursors) - 1
    for ngram in range(columns.shape[1]):
        while ngram_ends[np.uint64(cursors[last])] <= start + ngram:
            cursors[last] += 1
        for depth in range(last - 1, -1, -1):
            while child_ends[np.uint64(cursors[depth])] <= cursors[depth + 1]:
                cursors[depth] += 1
        for depth in range(last + 1):
            columns[depth + 1, ngram] = context_words[np.uint64(cursors[depth])]
