"""The `treebank` tokeniser: the Penn Treebank's conventions, for text that is already cut into sentences.

Punctuation and clitics are split off, and straight double quotes become `` and ''. A point stays with its word, as in
an abbreviation, except at the sentence's end. So the rules see one chunk at a time, and whether it is the last.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import arrow
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.patterns import change_where, composed, replace
from corpusmill.core.text.whitespace import split_whitespace

_LAST = "\n"  # Follows a sentence's last chunk while the rules run.
_MARKERS = pa.array(["<unk>", "<s>", "</s>"], pa.large_string())
_PUNCTUATION = [
    (r'(^|[ (\[{<])"', r"\1 `` "),
    (r"""([^.])\.([\])}>"'”’»]*) *\n""", r"\1 . \2"),
    (r'"', " '' "),
    (r"``|''|--|\.{3,}|[][(){}<>?!;&%$#@“”„«»‘…–—]", r" \0 "),
    (r"([,:])(\D|$)", r" \1 \2"),
]
_CLITIC = r"(?i)([^'’ ])(n['’]t|['’](?:s|d|m|ll|re|ve)?)( |$)"
_OPENING_QUOTE = r"^'\pL"
_ELISION = r"(?i)^'(s|d|m|ll|re|ve|n|t|em|til|till|cause|tis|twas)\b"
_FUSED = r"(?i)^(cannot|gonna|wanna|gotta|gimme|lemme|'tis|'twas)$"


def split_treebank(sentences: pa.Array) -> Tokens:
    chunks = split_whitespace(sentences)
    lasts = chunks.offsets[1:][np.diff(chunks.offsets) > 0] - 1
    closing, places = np.unique(chunks.ids[lasts], return_inverse=True)
    chunks.ids[lasts] = len(chunks.words) + places
    words = composed(chunks.words)
    plain = pc.or_(pc.ascii_is_alnum(words), pc.is_in(words, _MARKERS))
    closed = pc.utf8_replace_slice(words.take(arrow(closing)), 1 << 40, 1 << 40, _LAST)
    words, plain = pa.concat_arrays([words, closed]), pa.concat_arrays([plain, plain.take(arrow(closing))])
    pieces = split_whitespace(change_where(words, pc.invert(plain), _space_punctuation))
    spaced = change_where(pieces.words, pc.match_substring_regex(pieces.words, f"['’]|{_FUSED}"), _space_clitics)
    return chunks._replace(words=words).expand(pieces.expand(split_whitespace(spaced)))


def _space_punctuation(chunks: pa.Array) -> pa.Array:
    for pattern, replacement in _PUNCTUATION:
        chunks = replace(chunks, pattern, replacement)
    return chunks


def _space_clitics(words: pa.Array) -> pa.Array:
    opened = pc.and_not(pc.match_substring_regex(words, _OPENING_QUOTE), pc.match_substring_regex(words, _ELISION))
    words = change_where(words, opened, lambda some: replace(some, "^'", "' "))
    fused = pc.match_substring_regex(words, _FUSED)
    words = change_where(words, fused, lambda some: replace(some, r"(?i)(not|na|ta|me|is|was)$", r" \0"))
    # Twice, for shouldn't've and for a clitic before a closing quote.
    return replace(replace(words, _CLITIC, r"\1 \2 "), _CLITIC, r"\1 \2 ")
