"""What the tagger sees of a word's spelling, as one row of 64-bit hashes. 0 stands for a feature that it lacks."""

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Bytes, Longs, string_buffers
from corpusmill.core.jit import inline, kernel
from corpusmill.core.text.interning import Words

# Columns. The suffixes, the prefixes and the patterns each go from the general to the particular, under one shape.
SUFFIXES, PREFIXES, PATTERNS, LOWERED, EXACT, WIDTH = 0, 6, 10, 12, 13, 14
# A shape is a letter case, plus CASES times three bits: whether the word has letters, digits and hyphens.
LOWER, TITLE, UPPER, MIXED, CASES, SHAPES = 0, 1, 2, 3, 4, 32

_LETTER, _DIGIT, _HYPHEN, _CONTINUATION = ord("x"), ord("0"), ord("-"), 0x80
# The kind of a character, by its first byte: letters of alphabets, digits, Han, and otherwise that byte.
_KINDS = np.arange(256, dtype=np.uint8)
_KINDS[[*range(ord("a"), ord("z") + 1), *range(0xC3, 0xE2)]] = _LETTER
_KINDS[ord("0") : ord("9") + 1] = _DIGIT
_KINDS[0xE4:0xEA] = 0xE4
_KINDS[0x80:0xC0] = _CONTINUATION


def spell(words: pa.Array, lowered: pa.Array) -> tuple[Words, Bytes]:
    """Each word's (WIDTH,) features, and its shape."""
    features, shapes = np.zeros((len(words), WIDTH), np.uint64), np.empty(len(words), np.uint8)
    _spell(*string_buffers(words), *string_buffers(lowered), features, shapes)
    return features, shapes


@inline
def _extend(code: np.uint64, value: int) -> np.uint64:
    code = (code ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return code ^ (code >> np.uint64(29))


@kernel
def _spell(exact: Bytes, exact_offsets: Longs, data: Bytes, offsets: Longs, features: Words, shapes: Bytes) -> None:
    for word in range(len(shapes)):
        start, end, shift = offsets[word], offsets[word + 1], exact_offsets[word] - offsets[word]
        code = np.uint64(EXACT << 32)
        for position in range(exact_offsets[word], exact_offsets[word + 1]):
            code = _extend(code, exact[position])
        features[word, EXACT] = code

        code, pattern = np.uint64(LOWERED << 32), np.uint64(PATTERNS << 32)
        length = letters = digits = hyphens = capitals = runs = previous = last_capital = 0
        for position in range(start, end):
            kind = _KINDS[data[position]]
            code = _extend(code, data[position])
            if kind != _CONTINUATION:
                length += 1
                letters += kind == _LETTER
                digits += kind == _DIGIT
                hyphens += kind == _HYPHEN
                if kind != previous and runs < 5:
                    pattern, previous, runs = _extend(pattern, kind), kind, runs + 1
            if exact[min(position + shift, exact_offsets[word + 1] - 1)] != data[position] and last_capital < length:
                capitals, last_capital = capitals + 1, length
        case = LOWER if capitals == 0 else TITLE if last_capital == 1 else UPPER if capitals >= letters else MIXED
        shape = case + CASES * ((letters > 0) + 2 * (digits > 0) + 4 * (hyphens > 0))
        shapes[word], features[word, LOWERED] = shape, code
        features[word, PATTERNS] = pattern = _extend(pattern, 512 + shape)
        features[word, PATTERNS + 1] = _extend(pattern, 256 + min(length, 8))

        code, column = _extend(np.uint64(WIDTH << 32), shape), SUFFIXES
        for position in range(end - 1, start - 1, -1):
            code = _extend(code, data[position])
            if _KINDS[data[position]] != _CONTINUATION:
                features[word, column], column = code, column + 1
                if column == PREFIXES:
                    break
        code, column = _extend(np.uint64(PREFIXES << 32), shape), PREFIXES
        for position in range(start, end):
            code = _extend(code, data[position])
            if position + 1 == end or _KINDS[data[position + 1]] != _CONTINUATION:
                features[word, column], column = code, column + 1
                if column == PATTERNS:
                    break
