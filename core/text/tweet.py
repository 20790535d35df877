"""The `tweet` tokeniser. URLs, addresses, mentions, hashtags, emoticons and emoji sequences stay whole.

Unicode's classes would make RE2's automaton too large to be fast. So the rules run over an outline of the text,
in which a control character stands in for each character outside ASCII, by its class.
"""

import functools
import html
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusmill.core.arrays import string_buffers, strings_from
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.patterns import change_where, composed, replace
from corpusmill.core.text.whitespace import split_whitespace

_LETTER, _IDEOGRAPH, _MARK, _JOINER, _KEYCAP, _FLAG, _APOSTROPHE, _SYMBOL, _CUT = "\1\2\3\4\5\6\7\16\17"
_STAND_INS = {
    "\u200d": _JOINER,
    "\u20e3": _KEYCAP,
    "’": _APOSTROPHE,
    "＠": "@",
    "＃": "#",
    r"[\p{M}\p{Cf}\p{Emoji_Modifier}]": _MARK,
    r"\p{Regional_Indicator}": _FLAG,
    r"[\p{Han}\p{Hiragana}]": _IDEOGRAPH,
    r"[\p{L}\p{N}]": _LETTER,
}
_RUN = rf"[\w{_LETTER}][\w{_LETTER}{_MARK}{_JOINER}]*"
_COMPOUND = rf"(?:['{_APOSTROPHE}-]{_RUN})*"
_URL_BODY, _URL_END = rf"[!#-'*-;=?-Z^-z|~{_LETTER}{_MARK}]", rf"[#$%&+\-/=@~\w{_LETTER}{_MARK}]"
# At each place the first of these that matches is the token.
_TOKEN = "|".join([
    r"https?://t\.co/[A-Za-z0-9]+",
    rf"(?i:https?://|www\.)(?:{_URL_BODY}*(?:{_URL_END}|\({_URL_BODY}*\)))+",
    r"<unk>|</?s>",
    r"[A-Za-z0-9][\w.+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    rf"[#*0-9]{_MARK}?{_KEYCAP}",
    rf"@\w+|#[\w{_LETTER}{_IDEOGRAPH}][\w{_LETTER}{_IDEOGRAPH}{_MARK}]*|\$[A-Za-z]{{1,6}}\b",
    r"</?3+\b|>?[:;=]['-]?(?:[()\[\]|*]|[/\\]$|[DPpOoS3]\b)|^\([-']?[:;]$|\^_*\^|-_+-|>[._]<",
    r"(?:[A-Za-z]\.){2,}",
    rf"(?:[0-9]+[.,:/])+[0-9](?:{_RUN})?{_COMPOUND}",
    rf"{_RUN}{_COMPOUND}",
    r"\.{2,}|-{2,}",
    _FLAG * 2,
    rf"\S{_MARK}*(?:{_JOINER}{_SYMBOL}?{_MARK}*)*",
])  # fmt: skip
_PLAIN = r"^(?:[@#]?\w+|https?://t\.co/[A-Za-z0-9]+)$"
_ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"


def split_tweets(sentences: pa.Array) -> Tokens:
    chunks = split_whitespace(sentences)
    mixed = pc.invert(pc.match_substring_regex(chunks.words, _PLAIN))
    return chunks.expand(split_whitespace(change_where(chunks.words, mixed, _space_tokens)))


def _space_tokens(chunks: pa.Array) -> pa.Array:
    data, offsets = string_buffers(composed(change_where(chunks, pc.match_substring_regex(chunks, _ENTITY), _unescape)))
    data = data[: offsets[-1]]
    places = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    outline = data[places[:-1]]
    points = np.frombuffer(data[data >= 0x80].tobytes().decode().encode("utf-32-le"), np.uint32)
    table = np.zeros(0x110000, np.uint8)
    distinct = np.unique(points)
    table[distinct] = list(map(_stand_in, distinct.tolist()))
    outline[outline >= 0x80] = table[points]
    marked, bounds = string_buffers(
        replace(strings_from(outline, np.searchsorted(places, offsets)), _TOKEN, rf"\0{_CUT}")
    )
    cuts = np.flatnonzero(marked[: bounds[-1]] == ord(_CUT))
    spaced = np.insert(data, places[cuts - np.arange(len(cuts))], ord(" "))
    return strings_from(spaced, offsets + np.searchsorted(cuts, bounds))


@functools.cache
def _stand_in(point: int) -> int:
    return ord(next((stand_in for kind, stand_in in _STAND_INS.items() if regex.match(kind, chr(point))), _SYMBOL))


def _unescape(chunks: pa.Array) -> pa.Array:
    """Only entities that end in a semicolon: `&copy=1` in a URL is none."""
    entity = re.compile(_ENTITY)
    return pa.array([entity.sub(lambda found: html.unescape(found[0]), one) for one in chunks.to_pylist()], chunks.type)
