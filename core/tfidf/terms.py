"""Tokens to terms: word n-grams, joined by spaces, that never cross a sentence end."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import arrow, offsets_of, string_buffers
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.interning import intern


def terms_of(tokens: Tokens, shortest: int, longest: int) -> Tokens:
    """Each sentence's terms, by position and then by length."""
    if longest == 1:
        return tokens
    ids = np.ascontiguousarray(tokens.ids)
    room = np.repeat(tokens.offsets[1:], np.diff(tokens.offsets)) - np.arange(len(ids))
    grid, names = np.full((len(ids), longest - shortest + 1), -1, np.int32), list[pa.Array]()
    for order in range(shortest, longest + 1):
        starts = np.flatnonzero(room >= order)
        # An n-gram is the span of bytes that its ids fill.
        distinct, numbers = intern(ids.view(np.uint8), 4 * starts, 4 * (starts + order))
        grid[starts, order - shortest] = numbers + sum(map(len, names))
        words = (
            tokens.words.take(arrow(ids)) for ids in string_buffers(distinct)[0].view(np.int32).reshape(-1, order).T
        )
        names.append(pc.binary_join_element_wise(*words, pa.scalar(" ", pa.large_string())))
    offsets = offsets_of(np.clip(room - shortest + 1, 0, grid.shape[1]))[tokens.offsets]
    terms = Tokens(pa.concat_arrays(names), grid[grid >= 0], offsets)
    # Tokens that hold spaces can spell one term in two ways.
    return terms.rename(terms.words) if pc.any(pc.match_substring(tokens.words, " ")).as_py() else terms
