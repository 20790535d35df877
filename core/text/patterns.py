"""Splitting by regular expressions. Arrow runs them on RE2, which never backtracks and needs no GIL."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import string_buffers
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.words import map_non_ascii

UNICODE_SPACE = r"[\pZ\p{Cc}\x{200b}\x{200e}\x{200f}\x{feff}]"
_MARK = b"\xff"  # No UTF-8 text holds this byte.
_CLASSES = {"w": r"\pL\pM\pN_", "d": r"\p{Nd}", "s": r"\s\pZ\x0b\x{85}"}
_WHOLE_WORDS = re.compile(r"\\b((?:\\w)*\\w(?:\+|\{\d+,\}))\\b")


def split_regex(sentences: pa.Array, pattern: str) -> Tokens:
    """Each non-empty match of a user's pattern is a token."""
    data, offsets = string_buffers(replace(sentences, for_unicode(pattern), _MARK + rb"\0" + _MARK))
    marks = np.flatnonzero(data[: offsets[-1]] == _MARK[0])
    starts, ends = marks[0::2] + 1, marks[1::2]
    starts, ends = starts[ends > starts], ends[ends > starts]
    return Tokens.from_spans(data, starts, ends, np.searchsorted(starts, offsets))


def for_unicode(pattern: str) -> str:
    r"""The pattern with `\w`, `\d` and `\s` covering all scripts, as in Python. RE2's own cover ASCII alone."""

    def widen(match: re.Match[str]) -> str:
        if match[0][0] == "[":
            return re.sub(r"\\(.)", lambda escape: _CLASSES.get(escape[1], escape[0]), match[0])
        members = _CLASSES.get(match[0][1].lower())
        return f"[{'^' * match[0][1].isupper()}{members}]" if members else match[0]

    pattern = pattern.removeprefix("(?u)")
    if whole_words := _WHOLE_WORDS.fullmatch(pattern):
        pattern = whole_words[1]
    return re.sub(r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*+\]", widen, pattern)


def replace(strings: pa.Array, pattern: str, replacement: str | bytes) -> pa.Array:
    return pc.replace_substring_regex(strings, pattern, replacement)


def change_where(strings: pa.Array, chosen: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """`change` for the chosen strings, and the others as they are."""
    return pc.replace_with_mask(strings, chosen, change(strings.filter(chosen))) if chosen.true_count else strings


def composed(words: pa.Array) -> pa.Array:
    """In NFC, with every kind of white space as a plain space."""
    words = map_non_ascii(words, lambda word: unicodedata.normalize("NFC", word))
    return change_where(words, pc.invert(pc.ascii_is_printable(words)), lambda some: replace(some, UNICODE_SPACE, " "))
