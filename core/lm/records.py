"""The records of a model of order N: N - 1 words of context, nearest first and padded after `<s>`, then the word."""

import numpy as np

from corpusmill.core.arrays import Ints, Longs
from corpusmill.core.lm.vocabulary import END, START
from corpusmill.core.ngrams.counts import CountedBlock
from corpusmill.core.ngrams.partitions import Partitions
from corpusmill.core.ngrams.records import Records, Windows
from corpusmill.core.ngrams.trie import PAD


def sentence_windows(ids: Ints, offsets: Longs, order: int) -> Windows:
    """A record for each token, and for the end of each sentence that has any."""
    before = [*[PAD] * (order - 2), START]
    return Windows.over(ids, offsets, [*range(-1, -order, -1), 0], before=before, after=[END], extra=1)


def counted_windows(block: CountedBlock, ids: Ints, order: int) -> Windows:
    """This block's share of the records that the text behind it would give.

    Stored n-grams have no sentence ends, but imply them: `g` starts a sentence as often as it occurs, less the times
    that it follows a word. So an n-gram gives signed records, which add up to those of the text.
    """
    words, pieces = block.columns(ids), [Records(np.zeros((order, 0), np.int32), np.zeros(0, np.int64))]
    # At either end an n-gram is left as it is, gains a boundary (+), or has its outer word replaced by one (-).
    for opens, front in ((False, 0), (True, 0), (True, 1)):
        for closes, back in ((False, 0), (True, 0), (True, 1)):
            inner = words[front : len(words) - back]
            length = len(inner) + opens + closes
            if len(inner) and (length == order or (opens and length < order)):
                columns = np.full((order, words.shape[1]), PAD, np.int32)
                ngram = [*[START] * opens, *inner, *[END] * closes]
                for column, values in zip([-1, *range(length - 1)], reversed(ngram), strict=True):
                    columns[column] = values
                pieces.append(Records(columns, block.counts * (-1) ** (front + back)))
    weights = np.concatenate([piece.weights for piece in pieces])
    return Windows.of(Records(np.concatenate([piece.columns for piece in pieces], axis=1), weights))


def plan_partitions(counts: Longs, order: int, limit: int) -> Partitions:
    """`<s>` has no word before it to be split by, and neither has any context of a bigram model."""
    masses = counts.copy()
    masses[END if order > 1 else START] = 0
    return Partitions.plan(masses, limit, split=order > 2, whole=START)
