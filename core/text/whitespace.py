"""Splitting where KenLM's `lmplz` does: at space, tab, CR, LF and NUL, and nowhere else."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.core.arrays import Bytes, Longs, string_buffers
from corpusmill.core.intrinsics import count_bits, equal_mask, trailing_zeros
from corpusmill.core.jit import inline, kernel
from corpusmill.core.text.blocks import Tokens

_ONE = np.uint64(1)


def split_whitespace(sentences: pa.Array) -> Tokens:
    return Tokens.from_spans(*whitespace_spans(sentences))


def whitespace_spans(sentences: pa.Array) -> tuple[Bytes, Longs, Longs, Longs]:
    """The sentences' bytes, each token's start and end in them, and each sentence's offset among the tokens."""
    data, offsets = string_buffers(sentences)
    data, offsets = data[offsets[0] : offsets[-1]], offsets - offsets[0]
    opens, closes = np.zeros((2, len(data) // 64 + 1), np.uint64)
    tail = np.zeros(64, np.uint8)
    tail[: len(data) % 64] = data[len(data) // 64 * 64 :]
    token_offsets = np.empty_like(offsets)
    count = _mark(data, tail, offsets, opens, closes, token_offsets)
    return data, set_bits(opens, count), set_bits(closes, count), token_offsets


def set_bits(masks: NDArray[np.uint64], count: int) -> Longs:
    """The positions of the `count` set bits of a bitmap."""
    positions = np.empty(count + 16, np.int64)
    _list_bits(masks, positions)
    return positions[:count]


@inline
def _solid(data: Bytes, position: int) -> np.uint64:
    spaces = equal_mask(data, position, 32) | equal_mask(data, position, 9) | equal_mask(data, position, 10)
    return np.uint64(~(spaces | equal_mask(data, position, 13) | equal_mask(data, position, 0)))


@kernel
def _mark(
    data: Bytes, tail: Bytes, offsets: Longs, opens: NDArray[np.uint64], closes: NDArray[np.uint64], before: Longs
) -> int:
    """Set a bit where each token opens and closes, 64 bytes a step. Count the tokens `before` each sentence."""
    for offset in offsets:
        opens[offset >> 6] |= _ONE << np.uint64(offset & 63)
    carry, count, sentence = np.uint64(0), 0, 0
    for step in range(len(opens)):
        solid = _solid(data, 64 * step) if step + 1 < len(opens) else _solid(tail, 0)
        after_solid = (solid << _ONE) | carry
        closes[step] = after_solid & (~solid | opens[step])
        opens[step] = solid & (~after_solid | opens[step])
        carry = solid >> np.uint64(63)
        while sentence < len(offsets) and offsets[sentence] >> 6 == step:
            before[sentence] = count + count_bits(opens[step] & ((_ONE << np.uint64(offsets[sentence] & 63)) - _ONE))
            sentence += 1
        count += count_bits(opens[step])
    return count


@kernel
def _list_bits(masks: NDArray[np.uint64], positions: Longs) -> None:
    """Writes 16 positions at a time, whether or not there are so many: that spares a mispredicted branch."""
    filled = 0
    for step in range(len(masks)):
        mask, at = masks[step], filled
        filled += count_bits(mask)
        while at < filled:
            for place in range(16):
                positions[np.uint64(at + place)] = 64 * step + trailing_zeros(mask)
                mask &= mask - _ONE
            at += 16
