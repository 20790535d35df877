"""Cutting text into pre-tokens, the words that no piece crosses.

Text is first cut into chunks wherever white space begins with a space, which is a boundary in both styles and is found
64 bytes a step. The style's own rules then run once per distinct chunk. The mark `▁` is held as a space throughout.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from corpusmill.core.arrays import Bytes, Flags, Longs, offsets_of, string_buffers, strings_from, view
from corpusmill.core.bpe.settings import Style
from corpusmill.core.intrinsics import count_bits, equal_mask, trailing_zeros
from corpusmill.core.jit import bare_kernel, inline
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.utf8 import character_at
from corpusmill.core.text.vocabulary import WordCounts
from corpusmill.core.text.whitespace import set_bits

_ONE = np.uint64(1)
_SPACE, _APOSTROPHE = ord(" "), ord("'")
# Characters are classed by the group that matches them; the rest are class 0. Class 1 is special in each style:
# white space for bytes; for SentencePiece, the marks and joiners that belong to any script.
_CLASSES = {
    "byte": r"(\p{White_Space}+)|(\p{L}+)|(\p{N}+)",
    "sentencepiece": r"(?V1)([ \p{Inherited}]+)|([\p{Han}\p{Hiragana}\p{Katakana}ー]+)|(\p{Latin}+)"
    r"|([[\p{L}\p{M}]--[\p{Inherited}\p{Han}\p{Hiragana}\p{Katakana}\p{Latin}ー]]+)",
}
_CLASSED = 0x33480


class Pretokens(NamedTuple):
    """Sentence i of `words` is the pre-tokens of the distinct chunk i of `chunks`."""

    chunks: Tokens
    words: Tokens


def pretokenize(sentences: pa.Array, style: Style, special_tokens: Sequence[str] = ()) -> Pretokens:
    data, offsets = string_buffers(sentences)
    data, offsets = data[offsets[0] : offsets[-1]], offsets - offsets[0]
    cuts, before = np.zeros(len(data) // 64 + 1, np.uint64), np.empty_like(offsets)
    tail = np.zeros(64, np.uint8)
    tail[: len(data) % 64] = data[len(data) // 64 * 64 :]
    bounds = set_bits(cuts, _cut_chunks(data, tail, offsets, _classes("byte"), cuts, before))
    starts = bounds[:-1]
    if style == "sentencepiece":  # Every chunk gets a mark below, so all but a sentence's first drop their space.
        starts = starts + 1
        starts[before[before < len(starts)]] -= 1
    chunks = Tokens.from_spans(data, starts, bounds[1:], before)
    distinct = _with_marks(chunks.words) if style == "sentencepiece" else chunks.words
    return Pretokens(chunks, _split_chunks(distinct, style, special_tokens))


def count_pretokens(
    sentences: pa.Array, style: Style, special_tokens: Sequence[str] = (), repeats: Longs | None = None
) -> WordCounts:
    """The distinct pre-tokens and their counts. With `repeats`, each sentence counts so many times."""
    chunks, words = pretokenize(sentences, style, special_tokens)
    return WordCounts.of(words.words, _weigh(words, chunks.counts() if repeats is None else _weigh(chunks, repeats)))


def _weigh(tokens: Tokens, repeats: Longs) -> Longs:
    counts = np.zeros(len(tokens.words), np.int64)
    np.add.at(counts, tokens.ids, np.repeat(repeats, np.diff(tokens.offsets)))
    return counts


def _with_marks(chunks: pa.Array) -> pa.LargeStringArray:
    """Each string behind a space, and with a space for each literal `▁`, which is how SentencePiece reads one."""
    data, offsets = string_buffers(chunks)
    marked, marked_offsets = np.empty(len(data) + len(offsets), np.uint8), np.zeros_like(offsets)
    _mark(data, offsets, marked, marked_offsets)
    return strings_from(marked, marked_offsets)


def _split_chunks(chunks: pa.Array, style: Style, special_tokens: Sequence[str]) -> Tokens:
    """The pre-tokens of each string. A special token is one by itself; the longest wins where several begin."""
    data, offsets = string_buffers(chunks)
    specials = sorted((token.encode() for token in special_tokens), key=len, reverse=True)
    opens_special = np.zeros(256, np.bool_)
    opens_special[[token[0] for token in specials]] = True
    special_data = view(b"".join(specials)), offsets_of(np.array([len(token) for token in specials], np.int64))
    bounds, before = np.empty(len(data) + 1, np.int64), np.zeros_like(offsets)
    _split(data, offsets, style == "byte", _classes(style), opens_special, *special_data, bounds, before)
    return Tokens.from_spans(data, bounds[: before[-1]], bounds[1 : before[-1] + 1], before)


@functools.cache
def _classes(style: Style) -> Bytes:
    """The class of each code point up to the last letter's; the final entry serves all beyond."""
    classes = np.zeros(_CLASSED + 1, np.uint8)
    characters = np.arange(_CLASSED, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    for run in regex.finditer(_CLASSES[style], characters):
        classes[run.start() : run.end()] = run.lastindex or 0
    return classes


@inline
def _class_at(data: Bytes, position: int, classes: Bytes) -> tuple[int, int]:
    code, after = character_at(data, position)
    return classes[np.uint64(min(code, _CLASSED))], after


@bare_kernel
def _cut_chunks(
    data: Bytes, tail: Bytes, offsets: Longs, classes: Bytes, cuts: NDArray[np.uint64], before: Longs
) -> int:
    """Set a bit at each offset, and at each space that follows no white space. Count the bits `before` each offset."""
    for offset in offsets:
        cuts[offset >> 6] |= _ONE << np.uint64(offset & 63)
    carry, wide_carry, count, sentence = np.uint64(0), np.uint64(0), 0, 0
    for step in range(len(cuts)):
        source, at = (data, 64 * step) if step + 1 < len(cuts) else (tail, 0)
        spaces = blank = equal_mask(source, at, _SPACE)
        for byte in range(9, 14):
            blank |= equal_mask(source, at, np.uint8(byte))
        found = spaces & ~(blank << _ONE | carry)
        # White space beyond ASCII begins with one of four bytes. Only characters that do are looked up.
        two = equal_mask(source, at, 0xC2)
        three = equal_mask(source, at, 0xE1) | equal_mask(source, at, 0xE2) | equal_mask(source, at, 0xE3)
        doubtful = found & (two << np.uint64(2) | three << np.uint64(3) | wide_carry)
        carry, wide_carry = blank >> np.uint64(63), two >> np.uint64(62) | three >> np.uint64(61)
        while doubtful:
            place = trailing_zeros(doubtful)
            start = 64 * step + place - 2
            if _class_at(data, start if data[start] == 0xC2 else start - 1, classes)[0] == 1:
                found ^= _ONE << np.uint64(place)
            doubtful &= doubtful - _ONE
        cuts[step] |= found
        while sentence < len(offsets) and offsets[sentence] >> 6 == step:
            before[sentence] = count + count_bits(cuts[step] & ((_ONE << np.uint64(offsets[sentence] & 63)) - _ONE))
            sentence += 1
        count += count_bits(cuts[step])
    return count


@bare_kernel
def _mark(data: Bytes, offsets: Longs, marked: Bytes, marked_offsets: Longs) -> None:
    filled = 0
    for row in range(len(offsets) - 1):
        marked[filled] = _SPACE
        filled += 1
        for position in range(offsets[row], offsets[row + 1]):
            byte = data[np.uint64(position)]
            if byte == 0x81 and marked[filled - 1] == 0x96 and marked[filled - 2] == 0xE2:
                byte, filled = _SPACE, filled - 2
            marked[np.uint64(filled)] = byte
            filled += 1
        marked_offsets[row + 1] = filled


@inline
def _gpt2_end(data: Bytes, start: int, end: int, classes: Bytes) -> int:
    r"""Where GPT-2's `'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+` stops matching."""
    if data[start] == _APOSTROPHE and start + 1 < end:
        first, second = data[start + 1], data[start + 2] if start + 2 < end else 0
        if first == 115 or first == 100 or first == 109 or first == 116:
            return start + 2
        if (first == 108 and second == 108) or ((first == 118 or first == 114) and second == 101):
            return start + 3
    last = start + 1 if data[start] == _SPACE and start + 1 < end else start
    kind, position = _class_at(data, last, classes)
    while position < end:
        following, after = _class_at(data, position, classes)
        if following != kind:
            return last if kind == 1 and last > start else position
        last, position = position, after
    return end


@inline
def _script_end(data: Bytes, start: int, end: int, classes: Bytes) -> int:
    """The next space, or change of script. It depends on two neighbours alone, so no piece spans one anywhere."""
    kind, position = _class_at(data, start, classes)
    while position < end:
        following, after = _class_at(data, position, classes)
        if (following != kind and following != 1 and kind != 1) or data[np.uint64(position)] == _SPACE:
            return position
        kind, position = following, after
    return end


@bare_kernel
def _next_special(data: Bytes, start: int, end: int, opens: Flags, specials: Bytes, offsets: Longs) -> tuple[int, int]:
    """The span of the first special token, or an empty one at `end`."""
    for position in range(start, end):
        if opens[data[position]]:
            for special in range(len(offsets) - 1):
                length, same = offsets[special + 1] - offsets[special], 0
                while same < min(length, end - position) and data[position + same] == specials[offsets[special] + same]:
                    same += 1
                if same == length:
                    return position, position + length
    return end, end


@bare_kernel
def _split(
    data: Bytes, offsets: Longs, gpt2: bool, classes: Bytes,
    opens: Flags, specials: Bytes, special_offsets: Longs, bounds: Longs, before: Longs,
) -> None:  # fmt: skip
    count, position = 0, offsets[0]
    bounds[0] = position
    for row in range(1, len(offsets)):
        while position < offsets[row]:
            end = resume = offsets[row]
            if len(specials):
                end, resume = _next_special(data, position, end, opens, specials, special_offsets)
            while position < resume:
                if position >= end:
                    position = resume
                elif gpt2:
                    position = _gpt2_end(data, position, end, classes)
                else:
                    position = _script_end(data, position, end, classes)
                count += 1
                bounds[count] = position
        before[row] = count
