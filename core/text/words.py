"""The `words` tokeniser, a small subset of Unicode's word boundaries (UAX #29), on NFC text.

A word is a run of letters and digits with their combining marks. An apostrophe between letters, and a point, comma or
colon between digits, stay inside it. Any other symbol is a token of its own, as is each Han or Hiragana character;
but an emoji sequence, a flag, `...` and `--` stay whole.
"""

import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Bytes, Flags, Longs, string_buffers
from corpusmill.core.jit import bare_kernel
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.utf8 import character_at
from corpusmill.core.text.whitespace import split_whitespace

_SPACE, _LETTER, _DIGIT, _MARK, _SYMBOL, _IDEOGRAPH, _FLAG, _UNSEEN = range(8)
_JOINER = 0x200D
_classes = np.full(0x110000, _UNSEEN, np.uint8)


def split_words(sentences: pa.Array) -> Tokens:
    chunks = split_whitespace(sentences)
    data, offsets = string_buffers(chunks.words)
    if not unicodedata.is_normalized("NFC", data.tobytes().decode()):
        data, offsets = string_buffers(map_non_ascii(chunks.words, lambda word: unicodedata.normalize("NFC", word)))
    present = np.zeros(len(_classes), np.bool_)
    _find_characters(data[: offsets[-1]], present)
    for point in np.flatnonzero(present & (_classes == _UNSEEN)).tolist():
        _classes[point] = _classify(chr(point))
    starts, ends, word_offsets = np.empty(len(data), np.int64), np.empty(len(data), np.int64), np.zeros_like(offsets)
    count = _split(data, offsets, _classes, starts, ends, word_offsets)
    return chunks.expand(Tokens.from_spans(data, starts[:count], ends[:count], word_offsets))


def lowercase(words: pa.Array) -> pa.Array:
    """As Python's `str.lower`."""
    return map_non_ascii(pc.ascii_lower(words), str.lower)


def map_non_ascii(words: pa.Array, change: Callable[[str], str]) -> pa.Array:
    chosen = pc.invert(pc.string_is_ascii(words))
    changed = pa.array(list(map(change, words.filter(chosen).to_pylist())), words.type)
    return pc.replace_with_mask(words, chosen, changed)


def _classify(character: str) -> int:
    category, point = unicodedata.category(character), ord(character)
    if category[0] == "Z" or category == "Cc" or character in "\u200b\ufeff\u200e\u200f":
        return _SPACE
    if category[0] == "M" or category == "Cf" or 0x1F3FB <= point <= 0x1F3FF:
        return _MARK
    if category[0] == "L" or character == "_":
        is_ideograph = unicodedata.name(character, "").startswith(("CJK", "HIRAGANA", "IDEOGRAPHIC"))
        return _IDEOGRAPH if is_ideograph else _LETTER
    if category[0] == "N":
        return _DIGIT
    return _FLAG if 0x1F1E6 <= point <= 0x1F1FF else _SYMBOL


@bare_kernel
def _find_characters(data: Bytes, present: Flags) -> None:
    position = 0
    while position < len(data):
        point, position = character_at(data, position)
        present[np.uint64(point)] = True


@bare_kernel
def _split(data: Bytes, offsets: Longs, classes: Bytes, starts: Longs, ends: Longs, word_offsets: Longs) -> int:
    count = 0
    for row in range(len(offsets) - 1):
        position, end = offsets[row], offsets[row + 1]
        last, last_point = _SPACE, 0  # The class of the open token's last character that is not a mark.
        while position < end:
            point, after = character_at(data, position)
            kind = np.int64(classes[point])
            if kind in (_LETTER, _DIGIT):
                joins = last in (_LETTER, _DIGIT)
            elif kind == _MARK:
                joins, kind = last != _SPACE, np.int64(_LETTER if last == _SPACE else last)
            elif kind == _FLAG:
                joins, kind = last == _FLAG, np.int64(_SYMBOL if last == _FLAG else _FLAG)
            elif kind == _SYMBOL and last == _SYMBOL:
                joins = last_point == _JOINER or (point == last_point and point in (45, 46))
            elif kind == _SYMBOL and after < end:
                following = classes[character_at(data, after)[0]]
                in_word = point in (39, 0x2019) and last in (_LETTER, _DIGIT) and following == _LETTER
                joins = in_word or (point in (44, 46, 58) and last == _DIGIT and following == _DIGIT)
                kind = np.int64(last if joins else kind)
            else:
                joins = False
            if kind != _SPACE:
                if not joins:
                    starts[count] = position
                    count += 1
                ends[count - 1] = after
            last, last_point, position = int(kind), point, after
        word_offsets[row + 1] = count
    return count
