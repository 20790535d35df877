"""The `tweet` tokeniser. URLs, addresses, mentions, hashtags, emoticons and emoji sequences stay whole."""

import html
import re

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.patterns import change_where, composed, replace
from corpusmill.core.text.whitespace import split_whitespace

_ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
_UNSPACED = r"\p{Han}\p{Hiragana}"
_LETTER = rf"(?:[^\PL{_UNSPACED}]|[\pN_])"
_RUN = rf"{_LETTER}(?:{_LETTER}|[\pM\x{{200c}}\x{{200d}}\x{{ad}}])*"
_URL_BODY, _URL_END = r"[!#-'*-;=?-Z^-z|~\pL\pN]", r"[#$%&+\-/=@_~\pL\pN]"
_PICTURE = r"\S[\pM\x{1f3fb}-\x{1f3ff}\x{e0020}-\x{e007f}]*"
# At each place the first of these that matches is the token. Those that may fail late are bounded.
_TOKEN = "|".join([
    rf"(?i:https?://|www\.)(?:{_URL_BODY}*(?:{_URL_END}|\({_URL_BODY}*\)))+",
    r"<unk>|</?s>",
    r"[A-Za-z0-9][\w.+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    r"[#*0-9]\x{fe0f}?\x{20e3}",
    r"[@＠]\w+|[#＃][\pL\pN_][\pL\pM\pN_]*|\$[A-Za-z]{1,6}\b",
    r"</?3+\b|>?[:;=]['-]?(?:[()\[\]|*]|[/\\]$|[DPpOoS3]\b)|^\([-']?[:;]$|\^_*\^|-_+-|>[._]<",
    r"(?:[A-Za-z]\.){2,}",
    rf"(?:[0-9]+[.,:/])+[0-9](?:{_RUN})?(?:['’-]{_RUN})*",
    rf"{_RUN}(?:['’-]{_RUN})*",
    r"\.{2,}|-{2,}",
    r"[\x{1f1e6}-\x{1f1ff}]{2}",
    rf"{_PICTURE}(?:\x{{200d}}{_PICTURE})*",
])  # fmt: skip
_PLAIN = r"^(?:[@#]?[A-Za-z0-9_]+|https?://t\.co/[A-Za-z0-9]+)$"


def split_tweets(sentences: pa.Array) -> Tokens:
    chunks = split_whitespace(sentences)
    mixed = pc.invert(pc.match_substring_regex(chunks.words, _PLAIN))
    return chunks.expand(split_whitespace(change_where(chunks.words, mixed, _space_tokens)))


def _space_tokens(chunks: pa.Array) -> pa.Array:
    chunks = change_where(chunks, pc.match_substring_regex(chunks, _ENTITY), _unescape)
    return replace(composed(chunks), _TOKEN, r"\0 ")


def _unescape(chunks: pa.Array) -> pa.Array:
    """Only entities that end in a semicolon: `&copy=1` in a URL is none."""
    entity = re.compile(_ENTITY)
    return pa.array([entity.sub(lambda found: html.unescape(found[0]), one) for one in chunks.to_pylist()], chunks.type)
