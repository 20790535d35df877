"""Reading UTF-8 inside kernels."""

from typing import Any

import numpy as np

from corpusmill.core.arrays import Bytes
from corpusmill.core.jit import inline


@inline
def character_at(data: Bytes, position: int) -> tuple[int, int]:
    """The code point that begins at `position`, and the position after it."""
    code: Any = np.int64(data[np.uint64(position)])
    after = position + 1
    if code >= 0xC0:
        code &= 0x1F if code < 0xF0 else 0x07
        while after < min(len(data), position + 4) and data[after] & 0xC0 == 0x80:
            code = code << 6 | data[after] & 0x3F
            after += 1
    return min(code, 0x10FFFF), after
