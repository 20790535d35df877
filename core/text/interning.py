"""Numbering distinct byte strings, with an open-addressing hash table.

A key is two machine words. It holds a string of up to 15 bytes whole, with its length, so that nearly every probe
compares two integers. A longer string's key holds its first eight bytes and a hash, and a match is then verified.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.core.arrays import Bytes, Ints, Longs, gather_strings, string_buffers
from corpusmill.core.intrinsics import load_word, prefetch
from corpusmill.core.jit import bare_kernel, inline

Words = NDArray[np.uint64]
_ODD, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_LONG = np.uint64(0xFF << 56)
_LOW_BYTES = np.array([(1 << 8 * min(max(length, 0), 8)) - 1 for length in range(-8, 16)], np.uint64)
_BATCH = 64


class Spans(NamedTuple):
    """The byte strings `data[starts[i] : ends[i]]`."""

    data: Bytes
    starts: Longs
    ends: Longs


def spans_of(strings: pa.Array | pa.ChunkedArray) -> Spans:
    data, offsets = string_buffers(strings)
    return Spans(data, offsets[:-1], offsets[1:])


class WordIndex:
    """The distinct strings among some spans, numbered by first appearance. Look-ups are safe from many threads."""

    def __init__(self, strings: Spans | pa.Array | pa.ChunkedArray) -> None:
        self._spans = strings if isinstance(strings, Spans) else spans_of(strings)
        count = len(self._spans.starts)
        self.ids: Ints = np.empty(count, np.int32)
        self._keys, self._firsts = np.empty(2 * count, np.uint64), np.empty(count, np.int64)
        done = self.size = 0
        # Running text repeats itself, while a column of words is likely to be distinct.
        slots = 1 << max(8, (count // 8 if isinstance(strings, Spans) else count * 2).bit_length())
        while True:
            self._slots = np.full(slots, -1, np.int32)
            _place(self._keys, self.size, self._slots)
            done, self.size = self._probe(self._spans, done, self.ids, insert=True)
            if done == count:
                break
            slots *= 4

    def words(self) -> pa.LargeStringArray:
        """The distinct strings, in the order of their numbers."""
        firsts = self._firsts[: self.size]
        return gather_strings(self._spans.data, self._spans.starts[firsts], self._spans.ends[firsts])

    def find(self, words: pa.Array | pa.ChunkedArray, missing: int = -1) -> Ints:
        """The number of each word, or `missing`."""
        ids = np.empty(len(words), np.int32)
        self._probe(spans_of(words), 0, ids, insert=False)
        if missing != -1:
            ids[ids < 0] = missing
        return ids

    def _probe(self, spans: Spans, start: int, ids: Ints, *, insert: bool) -> tuple[int, int]:
        known, batch = self._spans, np.empty((_BATCH, 3), np.uint64)
        return _probe(
            spans.data, spans.starts, spans.ends, start, ids, insert,
            known.data, known.starts, known.ends, self._slots, self._keys, self._firsts, self.size, batch,
        )  # fmt: skip


def intern(data: Bytes, starts: Longs, ends: Longs) -> tuple[pa.LargeStringArray, Ints]:
    """The distinct strings among the spans `data[starts[i] : ends[i]]`, and each span's place among them."""
    index = WordIndex(Spans(data, starts, ends))
    return index.words(), index.ids


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> Words:
    """A 64-bit hash of each string that is the same in every process. Its high bits are the best mixed."""
    hashes = np.empty(len(strings), np.uint64)
    _hash_all(*spans_of(strings), hashes)
    return hashes


@inline
def _mix(low: np.uint64, high: np.uint64) -> np.uint64:
    mixed = (low * _ODD) ^ high
    return (mixed ^ (mixed >> np.uint64(32))) * _OTHER_ODD


@bare_kernel
def _rare_key(data: Bytes, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """The key of a long string, or of one too near the end of `data` for whole-word loads."""
    low = high = np.uint64(0)
    if length > 15:
        for position in range(start, start + length - 8, 8):
            high = _mix(high + np.uint64(length), load_word(data, position))
        return load_word(data, start), (_mix(high, load_word(data, start + length - 8)) >> np.uint64(8)) | _LONG
    for place in range(length):
        if place < 8:
            low |= np.uint64(data[start + place]) << np.uint64(8 * place)
        else:
            high |= np.uint64(data[start + place]) << np.uint64(8 * place - 64)
    return low, high | (np.uint64(length) << np.uint64(56))


@inline
def _key(data: Bytes, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    if length > 15 or start + 16 > len(data):
        return _rare_key(data, start, length)
    high = (load_word(data, start + 8) & _LOW_BYTES[np.uint64(length)]) | (np.uint64(length) << np.uint64(56))
    return load_word(data, start) & _LOW_BYTES[np.uint64(length + 8)], high


@bare_kernel
def _same(data: Bytes, start: int, other: Bytes, other_start: int, length: int) -> bool:
    difference = load_word(data, start + length - 8) ^ load_word(other, other_start + length - 8)
    for place in range(8, length - 8, 8):
        difference |= load_word(data, start + place) ^ load_word(other, other_start + place)
    return bool(difference == 0)


@bare_kernel
def _probe(
    data: Bytes, starts: Longs, ends: Longs, done: int, ids: Ints, insert: bool,
    known: Bytes, known_starts: Longs, known_ends: Longs, slots: Ints, keys: Words, firsts: Longs, size: int,
    batch: Words,
) -> tuple[int, int]:  # fmt: skip
    """Fill `ids` from `done` on, until the table is half full. A batch's slots are fetched before any is read."""
    mask = np.uint64(len(slots) - 1)
    while done < len(starts) and not (insert and 2 * size > len(slots)):
        count = min(_BATCH, len(starts) - done)
        for place in range(count):
            index = np.uint64(done + place)
            low, high = _key(data, starts[index], ends[index] - starts[index])
            slot = (_mix(low, high) >> np.uint64(32)) & mask
            batch[place, 0], batch[place, 1], batch[place, 2] = low, high, slot
            prefetch(slots, np.int64(slot))
        for place in range(count):
            prefetch(keys, 2 * np.int64(slots[batch[place, 2]]))
        for place in range(count):
            index = np.uint64(done + place)
            low, high, slot = batch[place, 0], batch[place, 1], batch[place, 2]
            found = slots[slot]
            while found >= 0:
                if keys[np.uint64(2 * found)] == low and keys[np.uint64(2 * found + 1)] == high:
                    if high < _LONG:
                        break
                    first, length = firsts[found], ends[index] - starts[index]
                    if known_ends[first] - known_starts[first] == length and _same(
                        data, starts[index], known, known_starts[first], length
                    ):
                        break
                slot = (slot + np.uint64(1)) & mask
                found = slots[slot]
            if found < 0 and insert:
                found = slots[slot] = np.int32(size)
                keys[2 * size], keys[2 * size + 1], firsts[size] = low, high, index
                size += 1
            ids[index] = found
        done += count
    return done, size


@bare_kernel
def _place(keys: Words, size: int, slots: Ints) -> None:
    mask = np.uint64(len(slots) - 1)
    for number in range(size):
        slot = (_mix(keys[2 * number], keys[2 * number + 1]) >> np.uint64(32)) & mask
        while slots[slot] >= 0:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = number


@bare_kernel
def _hash_all(data: Bytes, starts: Longs, ends: Longs, hashes: Words) -> None:
    for index in range(len(starts)):
        low, high = _key(data, starts[index], ends[index] - starts[index])
        hashes[index] = _mix(_mix(low, high), low)
