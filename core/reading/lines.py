"""Finding lines. Only LF ends one, so that aligned files stay aligned; a CR just before it is dropped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Bytes, Flags, Ints, Longs, gather_strings, numbers, offsets_of, string_buffers
from corpusmill.core.intrinsics import count_bits, equal_mask, trailing_zeros
from corpusmill.core.jit import kernel
from corpusmill.core.reading.chunks import Chunk, load


class Lines(NamedTuple):
    """Line i is `data[starts[i] : ends[i]]`, number `numbers[i]` in its file. It is `filled` unless it is blank."""

    data: Bytes
    starts: Longs
    ends: Longs
    filled: Flags
    owners: Ints
    numbers: Longs

    @classmethod
    def of(cls, chunks: Sequence[Chunk]) -> "Lines":
        data, bounds = load(chunks)
        ends = np.empty(count_lines(data)[0], np.int64)
        _find_line_ends(data, ends)
        starts, filled = np.append(0, ends + 1)[:-1], np.empty(len(ends), np.bool_)
        firsts = np.searchsorted(starts, bounds)
        owners = np.repeat(np.arange(len(chunks), dtype=np.int32), np.diff(firsts))
        lines = np.arange(len(starts)) + (np.array([chunk.line for chunk in chunks]) - firsts[:-1])[owners]
        _trim(data, starts, ends, filled)
        return cls(data, starts, ends, filled, owners, lines)


def split_lines(texts: pa.Array) -> tuple[pa.LargeStringArray, Longs]:
    """The lines that are not blank, and each text's offset among them."""
    offsets = np.arange(len(texts) + 1)
    if count_lines(string_buffers(texts)[0])[0]:
        lists = pc.split_pattern(texts, "\n")
        texts, offsets = pc.list_flatten(lists), offsets_of(numbers(pc.list_value_length(lists)))
    data, bounds = string_buffers(texts)
    starts, ends, filled = bounds[:-1].copy(), bounds[1:].copy(), np.empty(len(texts), np.bool_)
    _trim(data, starts, ends, filled)
    if filled.all() and (ends - starts).sum() == bounds[-1] - bounds[0]:
        return texts, offsets
    return gather_strings(data, starts[filled], ends[filled]), offsets_of(filled)[offsets]


def without_cr(texts: pa.Array) -> pa.Array:
    """Texts of several lines, as they would be in a file with LF line ends."""
    return pc.replace_substring(texts, "\r\n", "\n") if count_byte(string_buffers(texts)[0], 13) else texts


def count_lines(data: Bytes) -> tuple[int, int]:
    """The number of LFs, and the position after the last."""
    count = count_byte(data, 10)
    return count, _after_last_line(data) if count else 0


@kernel
def count_byte(data: Bytes, byte: int) -> int:
    count = 0
    for position in range(0, len(data) - 63, 64):
        count += count_bits(equal_mask(data, position, byte))
    for position in range(len(data) // 64 * 64, len(data)):
        count += data[position] == byte
    return count


@kernel
def _after_last_line(data: Bytes) -> int:
    cut = len(data)
    while data[cut - 1] != 10:
        cut -= 1
    return cut


@kernel
def _find_line_ends(data: Bytes, ends: Longs) -> None:
    line = 0
    for position in range(0, len(data) - 63, 64):
        mask = equal_mask(data, position, 10)
        while mask:
            ends[line] = position + trailing_zeros(mask)
            mask &= mask - np.uint64(1)
            line += 1
    for position in range(len(data) // 64 * 64, len(data)):
        if data[position] == 10:
            ends[line] = position
            line += 1


@kernel
def _trim(data: Bytes, starts: Longs, ends: Longs, filled: Flags) -> None:
    for line in range(len(ends)):
        start, end = starts[line], ends[line]
        # A byte order mark may open any line, because files that have one get concatenated.
        if end - start >= 3 and data[start] == 0xEF and data[start + 1] == 0xBB and data[start + 2] == 0xBF:
            start += 3
        starts[line], ends[line] = start, end - (end > start and data[end - 1] == 13)
        while start < end and data[start] in (32, 9, 13, 0):
            start += 1
        filled[line] = start < end
