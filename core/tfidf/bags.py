"""Documents as bags of words."""

from typing import NamedTuple

import numpy as np

from corpusmill.core.arrays import Ints, Longs
from corpusmill.core.jit import kernel
from corpusmill.core.text.blocks import Tokens


class Bags(NamedTuple):
    """Document d has the distinct `ids` at `offsets[d] : offsets[d + 1]`, in order of first use, and their `counts`."""

    offsets: Longs
    ids: Ints
    counts: Ints


def bags_of(tokens: Tokens, documents: Longs, names: Ints) -> Bags:
    """`documents` are offsets among the sentences. Word w is called `names[w]`, and left out if that is negative."""
    ids, counts = np.empty((2, len(tokens.ids) + 1), np.int32)
    offsets = np.zeros(len(documents), np.int64)
    _fill_bags(tokens.ids, tokens.offsets[documents], names, np.zeros(len(names), np.int32), offsets, ids, counts)
    return Bags(offsets, ids[: offsets[-1]], counts[: offsets[-1]])


def frequencies(tokens: Tokens, documents: Longs) -> Longs:
    """For each word, its count and the number of documents that hold it."""
    tallies = np.zeros((len(tokens.words), 3), np.int32)
    _tally(tokens.ids, tokens.offsets[documents], tallies)
    return tallies[:, :2].astype(np.int64)


@kernel
def _fill_bags(tokens: Ints, bounds: Longs, names: Ints, seen: Ints, offsets: Longs, ids: Ints, counts: Ints) -> None:
    filled = np.uint64(0)
    for document in range(len(bounds) - 1):
        first = filled
        for position in range(np.uint64(bounds[document]), np.uint64(bounds[document + 1])):
            word = np.uint32(tokens[position])
            ids[filled] = word
            filled += np.uint64(seen[word] == 0)
            seen[word] += 1
        last, filled = filled, first
        for place in range(first, last):
            word = np.uint32(ids[place])
            ids[filled], counts[filled], seen[word] = names[word], seen[word], 0
            filled += np.uint64(names[word] >= 0)
        offsets[document + 1] = filled


@kernel
def _tally(tokens: Ints, bounds: Longs, tallies: Ints) -> None:
    """The third column is the last document that held the word, from 1."""
    for document in range(1, len(bounds)):
        for position in range(np.uint64(bounds[document - 1]), np.uint64(bounds[document])):
            word = np.uint32(tokens[position])
            tallies[word, 0] += 1
            tallies[word, 1] += tallies[word, 2] != document
            tallies[word, 2] = document
