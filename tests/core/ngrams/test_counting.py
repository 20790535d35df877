from collections import Counter, defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.ngrams.partitions import Partitions
from corpusmill.core.ngrams.records import Records, Windows
from corpusmill.core.ngrams.tables import count_records
from corpusmill.core.ngrams.trie import all_rows
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.vocabulary import Vocabulary, WordCounts
from tests.oracles import corpora, naive_ngrams


@given(corpora, st.integers(2, 8), st.integers(1, 30), st.integers(1, 40))
def test_counts_equal_a_counter_for_any_blocks_and_partitions(sentences, order, block, limit):
    tokens = Tokens.from_lists(sentences)
    vocabulary = Vocabulary.limited(WordCounts.of(tokens.words, tokens.counts()).ranked())
    partitions, pieces = Partitions.plan(vocabulary.counts, limit), defaultdict(list)
    for start in range(0, len(sentences), block):
        some = Tokens.from_lists(sentences[start : start + block])
        for key, records in partitions.scatter(Windows.forward(vocabulary.encode(some), some.offsets, order)):
            pieces[key].append(records)
    words, found = vocabulary.words.to_pylist(), []
    for key in sorted(pieces):
        for columns, counts in count_records(Records.join(pieces[key])):
            found += [(tuple(words[i] for i in ids), count) for *ids, count in zip(*columns, counts, strict=True)]
    expected = sum((naive_ngrams(sentences, size) for size in range(2, order + 1)), Counter())
    assert sorted(found) == sorted(expected.items())


def test_a_hot_word_is_split():
    partitions = Partitions.plan(np.array([1000, 300, *[10] * 100]), 200)
    assert len(partitions.pieces_of(0)) > 2
    assert partitions.home(0, -1) == 0 < partitions.home(0, 90) < partitions.home(1, -1)


def test_nodes_larger_and_smaller_than_a_run_sort_stably():
    random = np.random.default_rng(1)
    columns = np.minimum(random.zipf(1.5, (3, 200_000)), 2**31 - 2).astype(np.int32)
    level = all_rows(200_000)
    for column in columns:
        level = level.refine(column)
    assert np.array_equal(level.rows, np.lexsort(columns[::-1]))
    assert len(level.words) == np.unique(columns, axis=1).shape[1]


def test_large_weights_do_not_wrap():
    piece = Records(np.array([[0], [1]], np.int32), np.array([3_000_000_000]))
    ((_, counts),) = count_records(Records.join([piece, piece, Records(piece.columns)]))
    assert counts.tolist() == [6_000_000_001]
