"""The `char` tokeniser: each code point of NFC text is a token, and so is the white space between two words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import offsets_of, string_buffers
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.patterns import composed
from corpusmill.core.text.whitespace import split_whitespace

SPACE = "▁"


def split_characters(sentences: pa.Array) -> Tokens:
    chunks = split_whitespace(sentences)
    words = split_whitespace(composed(chunks.words))
    data, offsets = string_buffers(pc.utf8_replace_slice(words.words, 0, 0, SPACE))
    bounds = np.append(np.flatnonzero(data[: offsets[-1]] & 0xC0 != 0x80), offsets[-1])
    spelled = Tokens.from_spans(data, bounds[:-1], bounds[1:], np.searchsorted(bounds, offsets))
    tokens = chunks.expand(words.expand(spelled))
    lengths = np.diff(tokens.offsets)
    ids = np.delete(tokens.ids, tokens.offsets[:-1][lengths > 0])
    return Tokens(tokens.words, ids, offsets_of(np.maximum(lengths - 1, 0)))
