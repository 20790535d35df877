"""Finding lines. Only LF ends one, so that aligned files stay aligned; a CR just before it is dropped."""

import numpy as np

from corpusmill.core.arrays import Bytes, Flags, Longs
from corpusmill.core.intrinsics import count_bits, equal_mask, trailing_zeros
from corpusmill.core.jit import kernel


def line_spans(data: Bytes) -> tuple[Longs, Longs, Flags]:
    """The start and end of each line of `data`, which ends in LF, and whether it holds more than white space."""
    count = count_lines(data)[0]
    starts, ends, filled = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.bool_)
    _find_lines(data, starts, ends, filled)
    return starts, ends, filled


@kernel
def count_lines(data: Bytes) -> tuple[int, int]:
    """The number of LFs, and the position after the last."""
    count, cut = 0, len(data)
    for position in range(0, len(data) - 63, 64):
        count += count_bits(equal_mask(data, position, 10))
    for position in range(len(data) // 64 * 64, len(data)):
        count += data[position] == 10
    while cut > 0 and (count == 0 or data[cut - 1] != 10):
        cut = cut - 1 if count else 0
    return count, cut


@kernel
def _find_lines(data: Bytes, starts: Longs, ends: Longs, filled: Flags) -> None:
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
    start = 0
    for line in range(len(ends)):
        end = ends[line]
        # A byte order mark may open any line, because files that have one get concatenated.
        if end - start >= 3 and data[start] == 0xEF and data[start + 1] == 0xBB and data[start + 2] == 0xBF:
            start += 3
        starts[line], ends[line] = start, end - (end > start and data[end - 1] == 13)
        while start < end and data[start] in (32, 9, 13, 0):
            start += 1
        filled[line], start = start < end, end + 1
