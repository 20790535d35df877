"""Any byte range of a bzip2 file, multistream or not, decompressed on its own.

A stream is a header, blocks and an end. Blocks are independent, and open with a 48-bit marker at any bit. So each is
found by its marker, and wrapped as a stream of one block for the library, which verifies its checksum.
"""

import bz2
import re
from collections.abc import Iterator

import numpy as np

from corpusmill.core import storage
from corpusmill.core.arrays import Bytes, Longs
from corpusmill.core.jit import kernel
from corpusmill.core.reading.compression import damaged

_BLOCK, _END = 0x314159265359, 0x177245385090
_HEADER = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_BLOCK_BYTES = 900_000
_OVERHANG = 1 << 20
"""More than a compressed block takes."""


def blocks(path: str, start: int, end: int, size: int) -> Iterator[bytes]:
    """The content of the blocks whose markers begin in the bytes `start : end` of a file of `size` bytes."""
    data = storage.read_range(path, start, min(end + _OVERHANG, size) - start)
    found = np.empty(len(data) // 4 + 1, np.int64)
    found = found[: _find_markers(data, 8 * (end - start), found)]
    markers = [bit for bit in found.tolist() if _is_marker(data, bit)]
    is_whole = start > 0 or _HEADER.match(data[:10].tobytes())
    if not is_whole or (end == size and not _ends_stream(storage.read_range(path, max(size - 11, 0), min(size, 11)))):
        raise damaged(path, "bz2", "its beginning or end is missing")
    for bit, following in zip(markers, [*markers[1:], None], strict=False):
        if bit >= 8 * (end - start):
            return
        if _bits(data, bit, 48) == _END:
            after = (bit + 87) // 8
            if start + after < size and not _HEADER.match(data[after : after + 10].tobytes()):
                raise damaged(path, "bz2", "a stream has no header")
            continue
        if following is None:
            raise damaged(path, "bz2", "a block has no end")
        length = following - bit + 80
        stream = (_bits(data, bit, following - bit) << 80 | _END << 32 | _bits(data, bit + 48, 32)) << (-length % 8)
        try:
            yield bz2.decompress(b"BZh9" + stream.to_bytes((length + 7) // 8))
        except (OSError, ValueError) as error:
            raise damaged(path, "bz2", error) from None


def _bits(data: Bytes, first: int, count: int) -> int:
    """Bits past the end count as 0."""
    start, end = first // 8, (first + count + 7) // 8
    value = int.from_bytes(data[start:end].tobytes().ljust(end - start, b"\0"))
    return value >> (-(first + count) % 8) & ((1 << count) - 1)


def _is_marker(data: Bytes, bit: int) -> bool:
    """A block's marker is followed by a place in the block. A chance marker that passes causes an error, not a loss."""
    return _bits(data, bit, 48) == _END or _bits(data, bit + 80, 25) <= _BLOCK_BYTES


def _ends_stream(tail: Bytes) -> bool:
    return len(tail) == 11 and any(_bits(tail, bit, 48) == _END for bit in range(1, 9))


@kernel
def _find_markers(data: Bytes, limit: int, found: Longs) -> int:
    """The bit at which each marker begins, up to the second that lies past `limit`."""
    window = count = 0
    for position in range(len(data)):
        window = (window << 8 | data[position]) & ((1 << 56) - 1)
        for shift in range(7, -1, -1):
            candidate = window >> shift & ((1 << 48) - 1)
            if candidate == _BLOCK or candidate == _END:  # noqa: SIM109
                found[count] = 8 * position - 40 - shift
                count += found[count] >= 0
                if count > 1 and found[count - 2] >= limit:
                    return int(count)
    return count
