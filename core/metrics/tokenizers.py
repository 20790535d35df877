"""The tokenisers that published scores depend on. Each is a table of character kinds, for one scanner."""

import functools
import string
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpusmill.core.arrays import Bytes, Ints, Longs, string_buffers, strings_from
from corpusmill.core.errors import UsageError
from corpusmill.core.intrinsics import count_bits, equal_mask, trailing_zeros
from corpusmill.core.jit import inline, kernel
from corpusmill.core.metrics.segments import as_strings, rewrite
from corpusmill.core.metrics.settings import BleuTokenizer, RougeTokenizer
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.whitespace import set_bits

Masks = NDArray[np.uint64]

# SPACE parts tokens, WORD and DIGIT run together, and ALONE is a token by itself, with any TAIL after it.
# The other kinds are OPEN until their neighbours are known:
# STOP stands alone except between digits, DASH only after a digit, MARK continues whatever came before it,
# and GAP is white space unless it is by itself inside a word.
_SPACE, _ALONE, _WORD, _DIGIT, _TAIL, _OPEN, _STOP, _DASH, _MARK, _GAP = range(10)
_ONE = np.uint64(1)
_CODE_POINTS = 0x110000
# The ranges that sacreBLEU's `zh` applies in effect: they take in general punctuation, and nothing past U+FFFF.
_CHINESE = (
    (0x2001, 0x2A6D), (0x2E80, 0x2FDF), (0x2FF0, 0x303F), (0x3100, 0x312F), (0x31A0, 0x31EF), (0x3200, 0x4DB5),
    (0x4E00, 0x9FBB), (0xF900, 0xFA2D), (0xFA30, 0xFA6A), (0xFA70, 0xFAD9), (0xFE10, 0xFE1F), (0xFE30, 0xFE4F),
    (0xFF00, 0xFFEF),
)  # fmt: skip
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_PATTERNS = {
    "intl": ((r"\p{N}", _DIGIT), (r"\p{P}", _STOP), (r"\p{S}", _ALONE)),
    "unicode": ((r"[\p{L}\p{N}]", _WORD), (r"(?=[\p{L}\p{N}])" + _UNSPACED, _ALONE), (r"\p{M}", _MARK)),
}
_UNESCAPE = (("<skipped>", ""), ("-\n", ""), ("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))


def bleu_tokens(texts: pa.Array, name: BleuTokenizer) -> Tokens:
    """The tokens of sacreBLEU's tokeniser of that name."""
    if name.endswith("-mecab"):
        analyse = mecab(name)
        return split(rewrite(texts, lambda text: analyse(text.rstrip())), "none")
    return split(
        rewrite(texts, _unescape, holding=("<sk", "\n", "&q", "&a", "&l", "&g")) if name == "13a" else texts, name
    )


def chrf_words(texts: pa.Array) -> Tokens:
    """Words between white space, with one punctuation mark cut from the end or, failing that, from the start."""
    data, starts, ends, offsets = _spans(texts, "none")
    marks = np.isin(np.arange(256), list(string.punctuation.encode()))
    cuts = np.where(marks[data[ends - 1]], ends - 1, starts + marks[data[starts]])
    starts, ends = np.stack([starts, cuts], 1).ravel(), np.stack([cuts, ends], 1).ravel()
    kept = np.flatnonzero(starts < ends)
    return Tokens.from_spans(data, starts[kept], ends[kept], np.searchsorted(kept, 2 * offsets))


def rouge_tokens(texts: pa.Array, name: RougeTokenizer) -> Tokens:
    """Lower-cased runs of letters and digits: of any script, or of ASCII alone as in rouge-score."""
    if name == "rouge-score":
        # The Kelvin sign and İ are the two other letters whose lower case holds ASCII.
        texts = rewrite(texts, lambda text: text.replace("\u212a", "k").replace("İ", "i "), holding="\u212aİ")
        return split(_ascii_lower(texts), name)
    tokens = split(_ascii_lower(texts), name)
    other = pc.invert(pc.string_is_ascii(tokens.words))
    before = tokens.words.filter(other).to_pylist()
    after = [unicodedata.normalize("NFC", word.lower()) for word in before]
    return tokens if after == before else tokens.rename(pc.replace_with_mask(tokens.words, other, as_strings(after)))


def characters(texts: pa.Array, *, spaces: bool) -> tuple[Ints, Longs]:
    """The code points of each text, with or without its white space, and their offsets."""
    data, offsets = string_buffers(texts)
    points, counts = np.empty(offsets[-1] - offsets[0] + 1, np.int32), np.zeros_like(offsets)
    _decode_all(data, offsets, _kinds("none"), spaces, points, counts)
    return points, counts


def split(texts: pa.Array, table: str) -> Tokens:
    return Tokens.from_spans(*_spans(texts, table))


@functools.cache
def mecab(name: str) -> Callable[[str], str]:
    """sacreBLEU's own morphological analyser."""
    from sacrebleu.metrics import BLEU

    try:
        analyser: Callable[[str], str] = BLEU(tokenize=name).tokenizer
    except RuntimeError:
        raise UsageError(f"The {name} tokeniser is not installed. Run: pip install 'sacrebleu[{name[:2]}]'") from None
    return analyser


def _ascii_lower(texts: pa.Array) -> pa.Array:
    data, offsets = string_buffers(texts)
    lowered = np.empty_like(data)
    _lower_bytes(data, lowered)
    return strings_from(lowered, offsets)


def _unescape(text: str) -> str:
    text = text.rstrip()
    for old, new in _UNESCAPE:
        text = text.replace(old, new)
    return text


def _spans(texts: pa.Array, table: str) -> tuple[Bytes, Longs, Longs, Longs]:
    data, offsets = string_buffers(texts)
    data, offsets = data[offsets[0] : offsets[-1]], offsets - offsets[0]
    roles, counts = np.zeros(len(data) + 64, np.uint8), np.empty_like(offsets)
    _classify(data, offsets, _kinds(table), table in ("zh", "jiwer"), table == "13a", roles)
    opens, closes = np.zeros((2, len(data) // 64 + 1), np.uint64)
    _mark(roles, offsets, opens, closes, counts)
    return data, set_bits(opens, counts[-1]), set_bits(closes, counts[-1]), counts


@functools.cache
def _kinds(table: str) -> Bytes:
    """The kind of every code point."""
    kinds = np.full(
        _CODE_POINTS, {"char": _ALONE, "unicode": _SPACE, "rouge-score": _SPACE}.get(table, _WORD), np.uint8
    )
    if table in ("13a", "zh"):
        for members, kind in ((string.punctuation, _ALONE), (string.digits, _DIGIT), (".,", _STOP), ("-", _DASH)):
            kinds[list(members.encode())] = kind
        kinds[ord("'")] = _WORD
    for first, last in _CHINESE if table == "zh" else ():
        kinds[first : last + 1] = _ALONE
    if table == "rouge-score":
        kinds[list((string.ascii_lowercase + string.digits).encode())] = _WORD
    if table in _PATTERNS:
        import regex

        # The planes between these two stretches are unassigned, and those after them are for private use.
        for first, end in ((0, 0x40000), (0xE0000, 0xE1000)):
            text = np.arange(first, end, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
            for pattern, kind in _PATTERNS[table]:
                for run in regex.finditer(f"(?:{pattern})+", text):
                    kinds[first + run.start() : first + run.end()] = kind
    kinds[[point for point in range(0x3001) if chr(point).isspace()]] = _GAP if table == "jiwer" else _SPACE
    kinds[ord(" ")] = _SPACE
    return kinds


@kernel
def _lower_bytes(data: Bytes, lowered: Bytes) -> None:
    for place in range(len(data)):
        lowered[place] = data[place] | (32 if np.uint8(data[place] - 65) < 26 else 0)


@inline
def _decode(data: Bytes, position: int) -> tuple[int, int]:
    """The code point that starts at `position` of valid UTF-8, and the position after it."""
    point = np.int64(data[np.uint64(position)])
    if point < 0x80:
        return point, position + 1  # type: ignore[return-value]
    width = 2 + (point >= 0xE0) + (point >= 0xF0)
    point &= 0x7F >> width
    for place in range(position + 1, position + width):
        point = point << 6 | (data[np.uint64(place)] & 0x3F)
    return point, position + width  # type: ignore[return-value]


@kernel
def _decode_all(data: Bytes, offsets: Longs, kinds: Bytes, spaces: bool, points: Ints, counts: Longs) -> None:
    count = 0
    for row in range(len(offsets) - 1):
        position, end = offsets[row], offsets[row + 1]
        while position < end:
            point, position = _decode(data, position)
            points[np.uint64(count)] = point
            count += spaces | (kinds[np.uint64(point)] != _SPACE)
        counts[row + 1] = count


@kernel
def _trim(data: Bytes, start: int, end: int, kinds: Bytes, left: bool) -> tuple[int, int]:
    while start < end:
        last = end - 1
        while data[last] & 0xC0 == 0x80:
            last -= 1
        if kinds[_decode(data, last)[0]] not in (_SPACE, _GAP):
            break
        end = last
    while left and start < end:
        point, after = _decode(data, start)
        if kinds[point] not in (_SPACE, _GAP):
            break
        start = after
    return start, end


@kernel
def _classify(data: Bytes, offsets: Longs, kinds: Bytes, strip: bool, padded: bool, roles: Bytes) -> None:
    """Give each byte a role that needs no context. A `padded` text is read as if it had a space on each side.

    The reference tokenisers cut a STOP loose by two regular expressions: non-digit then STOP, and STOP then non-digit.
    Matches of the first cannot overlap, so it takes every other STOP of a run; `taken` is where its last match ended.
    """
    by_byte = np.empty(256, np.uint8)
    for byte in range(256):
        by_byte[byte] = kinds[byte] if byte < 0x80 and kinds[byte] < _STOP else _OPEN
    for place in range(len(data)):
        roles[place] = by_byte[data[place]]
    for row in range(len(offsets) - 1):
        start, end = _trim(data, offsets[row], offsets[row + 1], kinds, strip)
        for place in range(offsets[row], start):
            roles[place] = _SPACE
        for place in range(end, offsets[row + 1]):
            roles[place] = _SPACE
        taken = -1 if padded else start
        for window in range(start, end, 64):
            pending = equal_mask(roles, window, _OPEN)
            if end - window < 64:
                pending &= (_ONE << np.uint64(end - window)) - _ONE
            while pending:
                position = window + trailing_zeros(pending)
                point, after = _decode(data, position)
                kind: Any = np.int64(kinds[np.uint64(point)])
                if kind >= _STOP:
                    previous = roles[position - 1] if position > start else _SPACE
                    following = kinds[_decode(data, after)[0]] if after < end else _SPACE if padded else _DIGIT
                    if kind == _STOP:
                        if previous != _DIGIT and taken != position:
                            taken = after
                        kind = _ALONE if taken == after or following != _DIGIT else _WORD
                    elif kind == _DASH:
                        kind = _ALONE if previous == _DIGIT else _WORD
                    elif kind == _GAP:
                        kind = _SPACE if previous == _SPACE or following in (_SPACE, _GAP) else _WORD
                    else:
                        kind = _TAIL if previous == _ALONE else previous
                roles[np.uint64(position)] = kind
                pending &= pending - _ONE
                for place in range(position + 1, after):
                    roles[np.uint64(place)] = _TAIL if kind == _ALONE else kind
                    pending &= pending - _ONE


@kernel
def _mark(roles: Bytes, offsets: Longs, opens: Masks, closes: Masks, before: Longs) -> None:
    """Set a bit where each token opens and closes, 64 bytes a step. Count the tokens `before` each text."""
    for offset in offsets:
        opens[offset >> 6] |= _ONE << np.uint64(offset & 63)
    last_word = last_solid = np.uint64(0)
    count = row = 0
    for step in range(len(opens)):
        word = equal_mask(roles, 64 * step, _WORD) | equal_mask(roles, 64 * step, _DIGIT)
        solid, continued = ~equal_mask(roles, 64 * step, _SPACE), (word << _ONE | last_word) & ~opens[step]
        opens[step] = equal_mask(roles, 64 * step, _ALONE) | (word & ~continued)
        closes[step] = (solid << _ONE | last_solid) & (~solid | opens[step])
        last_word, last_solid = word >> np.uint64(63), solid >> np.uint64(63)
        while row < len(offsets) and offsets[row] >> 6 == step:
            before[row] = count + count_bits(opens[step] & ((_ONE << np.uint64(offsets[row] & 63)) - _ONE))
            row += 1
        count += count_bits(opens[step])
