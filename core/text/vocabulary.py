"""A corpus's words, ordered by (-count, bytes), and how the blocks' dictionaries are merged into it."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Ints, Longs, arrow, look_up, numbers, offsets_of
from corpusmill.core.errors import InputError
from corpusmill.core.jit import kernel
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.interning import WordIndex, hash_strings

UNKNOWN = "<unk>"


class WordCounts(NamedTuple):
    """Distinct words, with `counts` of shape (words, columns). The first column is the one that ranks them."""

    words: pa.LargeStringArray
    counts: Longs

    @classmethod
    def of(cls, words: pa.Array, counts: Longs) -> "WordCounts":
        return cls(words, counts[:, None] if counts.ndim == 1 else counts)

    def take(self, rows: Longs) -> "WordCounts":
        return WordCounts(self.words.take(arrow(rows)), self.counts.take(rows, axis=0))

    def split(self, partitions: int) -> Iterator[tuple[int, "WordCounts"]]:
        """The words that occur, by a hash that sends equal words to the same partition."""
        homes = (hash_strings(self.words) >> np.uint64(8) & np.uint64(0xFFFFFF)) * np.uint64(partitions) >> np.uint64(
            24
        )
        homes = np.where(self.counts[:, 0] > 0, homes, partitions).astype(np.uint16)
        ordered, bounds = (
            self.take(np.argsort(homes, kind="stable")),
            offsets_of(np.bincount(homes, minlength=partitions)),
        )
        for home in range(partitions):
            rows = slice(bounds[home], bounds[home + 1])
            yield home, WordCounts(ordered.words[rows], ordered.counts[rows])

    @classmethod
    def join(cls, parts: Sequence["WordCounts"]) -> "WordCounts":
        return cls(pa.concat_arrays([part.words for part in parts]), np.concatenate([part.counts for part in parts]))

    def merged(self) -> "WordCounts":
        """With the counts of equal words added up."""
        index = WordIndex(self.words)
        totals = np.zeros((index.size, self.counts.shape[1]), np.int64)
        _add_rows(index.ids, np.ascontiguousarray(self.counts), totals)
        return WordCounts(index.words(), totals)

    def ranked(self) -> "WordCounts":
        """In the order (-count, bytes)."""
        by_bytes = byte_order(self.words)
        return self.take(by_bytes[stable_order(self.counts[:, 0].max(initial=0) - self.counts[by_bytes, 0])])


class Vocabulary:
    """Word i has id i. Words outside it map to `unknown`, which is -1 unless the vocabulary has such a word."""

    def __init__(self, words: pa.Array, counts: Longs, unknown: int = -1) -> None:
        self.words, self.counts, self.unknown = words, counts, unknown

    def __len__(self) -> int:
        return len(self.words)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.words, self.counts, self.unknown)

    @classmethod
    def limited(cls, ranked: WordCounts, *, min_count: int = 1, max_size: int | None = None) -> "Vocabulary":
        """The likeliest words. If any are cut, `<unk>` stands for them, with their count, and adds one to the size."""
        words, counts = ranked.words, ranked.counts[:, 0]
        literal = pc.index(words, pa.scalar(UNKNOWN, words.type)).as_py()
        kept = np.flatnonzero((counts >= min_count) & (np.arange(len(words)) != literal))[:max_size]
        if len(kept) + (literal >= 0) == len(words):
            return cls(words, counts, literal)
        words, cut, counts = words.take(arrow(kept)), counts.sum() - counts[kept].sum(), counts[kept]
        before = numbers(pc.less(words, pa.scalar(UNKNOWN, words.type)).cast(pa.int8())) == 1
        place = int(((counts > cut) | ((counts == cut) & before)).sum())
        words = pa.concat_arrays([words[:place], pa.array([UNKNOWN], words.type), words[place:]])
        return cls(words, np.insert(counts, place, cut), place)

    @functools.cached_property
    def index(self) -> WordIndex:
        return WordIndex(self.words)

    def find(self, words: pa.Array) -> Ints:
        return self.index.find(words, self.unknown)

    def encode(self, tokens: Tokens) -> Ints:
        """The id of each token."""
        return look_up(self.find(tokens.words), tokens.ids)

    def table(self) -> pa.Table:
        ids = np.arange(len(self), dtype=np.int32)
        return pa.table({"id": arrow(ids), "word": self.words, "count": arrow(self.counts)})


def require_tokens(tokens: int) -> None:
    if not tokens:
        raise InputError("The inputs hold no tokens. Check the paths, the format and the tokeniser.")


def stable_order(keys: np.typing.NDArray[Any]) -> Longs:
    """A stable `argsort` of non-negative integers, by NumPy's much faster plain sort of (key, position) pairs."""
    position_bits = len(keys).bit_length()
    key_bits = int(keys.max(initial=0)).bit_length()
    if key_bits + position_bits > 64:
        half = key_bits // 2
        order = stable_order(keys & keys.dtype.type((1 << half) - 1))
        return order[stable_order(keys[order] >> keys.dtype.type(half))]
    packed = keys.astype(np.uint64) << np.uint64(position_bits)
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    packed &= np.uint64((1 << position_bits) - 1)
    return packed.view(np.int64)


def byte_order(words: pa.Array) -> Longs:
    """The order of distinct strings by their bytes: by an eight-byte prefix, and then among the few that tie."""
    heads = pc.binary_slice(pc.binary_join_element_wise(*_padded(words)), 0, 8).cast(pa.binary(8))
    prefixes = np.frombuffer(heads.buffers()[1] or b"", ">u8", len(words)).astype(np.uint64)
    order = np.argsort(prefixes)
    same = prefixes[order[1:]] == prefixes[order[:-1]]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))[: len(words)]
    order[tied] = order[tied][numbers(pc.sort_indices(words.take(arrow(order[tied])))).astype(np.int64)]
    return order


def _padded(words: pa.Array) -> tuple[Any, ...]:
    return words.cast(pa.large_binary()), pa.scalar(bytes(8), pa.large_binary()), pa.scalar(b"", pa.large_binary())


@kernel
def _add_rows(ids: Ints, counts: Longs, totals: Longs) -> None:
    for row in range(len(ids)):
        for column in range(counts.shape[1]):
            totals[ids[row], column] += counts[row, column]
