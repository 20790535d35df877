"""Words that ARPA cannot hold as they are: a literal `<s>` or `</s>`, and any with white space.

Those are written as `␛` and the word, percent-encoded. So are words that themselves begin with `␛`.
"""

from collections.abc import Callable
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.compute as pc

_MARK = "␛"


def escape(words: pa.Array) -> pa.Array:
    unfit = pc.match_substring_regex(words, rf"^(</?s>|<UNK>|)$|^{_MARK}|[\x00\t\n\r ]")
    return _change(words, unfit, lambda word: _MARK + quote(word, safe="<>/"))


def unescape(words: pa.Array) -> pa.Array:
    return _change(words, pc.starts_with(words, _MARK), lambda word: unquote(word[1:]))


def _change(words: pa.Array, chosen: pa.Array, change: Callable[[str], str]) -> pa.Array:
    return pc.replace_with_mask(words, chosen, pa.array(map(change, words.filter(chosen).to_pylist()), words.type))
