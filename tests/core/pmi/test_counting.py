import math
from collections import Counter
from fractions import Fraction
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.arrays import offsets_of
from corpusmill.core.errors import InputError
from corpusmill.core.pmi.association import Weigher
from corpusmill.core.pmi.cells import Cells, add_cells
from corpusmill.core.pmi.counting import MOST_DISTINCT_WORDS, KeptBlock, WholeDocument, Window
from corpusmill.core.pmi.layout import Layout
from corpusmill.core.pmi.settings import Association, Pairing
from corpusmill.core.text.blocks import Documents, TokenBlock, Tokens
from corpusmill.core.text.vocabulary import WordCounts

documents = st.lists(st.lists(st.lists(st.sampled_from("abcdefgxy"), max_size=12), max_size=3), max_size=4)
corpora = st.lists(documents, max_size=3).map(lambda blocks: [[[["a", "b"]]], *blocks])


def kept_block(documents, gaps):
    tokens = Tokens.from_lists([sentence for document in documents for sentence in document])
    names = pa.array([f"d{number}" for number in range(len(documents))], pa.string())
    block = TokenBlock(0, tokens, Documents.named(names, offsets_of(np.array(list(map(len, documents))))))
    return KeptBlock.of(block, np.array([word not in "xy" for word in tokens.words.to_pylist()], bool), gaps=gaps)


def count(corpus, context, gaps, limit):
    """Blocks to pairs, as the pipeline does it. The words x and y are rare."""
    blocks = [kept_block(documents, gaps) for documents in corpus]
    tallies = [WordCounts(block.tokens.words, context.tally(block)) for block in blocks]
    ranked = WordCounts.join([tally.take(np.flatnonzero(tally.counts[:, 0])) for tally in tallies]).merged().ranked()
    layout, partitions = Layout.plan(ranked, 0, lambda _: limit), {}
    for block in blocks:
        for key, cells in layout.scatter(context.rows(block, layout.vocabulary.find(block.tokens.words))):
            partitions.setdefault(key, []).append(cells)
    found, words = [], layout.vocabulary.words.to_pylist()
    for key in sorted(partitions):
        cells = add_cells(partitions[key], len(words))
        found += zip(cells.spread(cells.rows).tolist(), cells.columns.tolist(), cells.counts.tolist(), strict=True)
    assert [cell[:2] for cell in found] == sorted({cell[:2] for cell in found})
    rows, _, totals = np.array(found, np.int64).reshape(-1, 3).T
    assert layout.totals.tolist() == np.bincount(rows, totals, len(words)).tolist()
    return {(words[row], words[column]): total for row, column, total in found}


@given(corpora, st.integers(1, 7), st.sampled_from(["flat", "linear", "harmonic"]), st.booleans(), st.integers(1, 60))
def test_windows_equal_a_naive_count(corpus, window, distance, gaps, limit):
    expected = Counter()
    for sentence in (sentence for documents in corpus for document in documents for sentence in document):
        for (i, word), (j, other) in permutations(enumerate(w for w in sentence if gaps or w not in "xy"), 2):
            if (d := abs(i - j)) <= window and not {word, other} & {"x", "y"}:
                weights = {"flat": 1, "linear": Fraction(window + 1 - d, window), "harmonic": Fraction(1, d)}
                expected[word, other] += weights[distance]
    pairing = Pairing(window=window, distance=distance)
    found = count(corpus, Window(pairing.steps()), gaps, limit)
    assert {pair: Fraction(total, pairing.unit) for pair, total in found.items()} == expected


@given(corpora, st.integers(1, 60))
def test_documents_equal_a_naive_count(corpus, limit):
    bags = [{word for sentence in document for word in sentence} - {"x", "y"} for block in corpus for document in block]
    assert count(corpus, WholeDocument(), False, limit) == Counter(p for bag in bags for p in permutations(bag, 2))


def test_a_long_sentence_of_many_words():
    sentence = [f"w{number}" for number in np.random.default_rng(0).integers(0, 6000, 20_000)]
    expected = Counter(pair for d in (1, 2) for pair in zip(sentence, sentence[d:], strict=False))
    expected += Counter({pair[::-1]: total for pair, total in expected.items()})
    assert count([[[sentence]]], Window(Pairing(window=2).steps()), False, 9000) == expected


def test_a_document_past_the_limit_is_refused():
    with pytest.raises(InputError, match=r"d0 has 10,001 distinct words"):
        WholeDocument().tally(kept_block([[[f"w{number}" for number in range(MOST_DISTINCT_WORDS + 1)]]], False))


@pytest.mark.parametrize("large", [127, 128, 2**15, 3_000_000_000])
def test_counts_do_not_wrap(large):
    piece = Cells(np.array([4], np.int32), np.array([0, 2]), np.array([70_000, 1], np.int32), np.array([large, 1]))
    total = add_cells([piece.narrowed()] * 3, 70_001)
    assert (total.columns.tolist(), total.counts.tolist()) == ([1, 70_000], [3, 3 * large])


TEXTBOOK = np.array([[2, 8, 9, 442, 25], [0, 0, 1, 60, 19], [1670, 1683, 85, 5, 4], [3325, 3982, 378, 5, 13]])


def weigh(counts, **settings):
    rows, columns = np.nonzero(counts)
    offsets = offsets_of(np.bincount(rows))
    cells = Cells(np.arange(len(counts), dtype=np.int32), offsets, columns.astype(np.int32), counts[rows, columns])
    weights = np.zeros(counts.shape)
    weights[rows, columns] = Weigher(counts.sum(1), counts.sum(0), Association(**settings)).weigh(cells)
    return weights


def test_the_textbook_ppmi():
    ppmi = weigh(TEXTBOOK, smoothing=1)
    assert [ppmi[0, 3], ppmi[1, 4], ppmi[3, 1], ppmi[0, 1]] == pytest.approx([4.3793, 5.5115, 0.0944, 0], abs=5e-5)


def test_smoothing_shift_and_npmi():
    columns = TEXTBOOK.sum(0) ** 0.75
    smoothed = math.log2(8 / 486 / (columns[1] / columns.sum()))
    assert weigh(TEXTBOOK, measure="pmi", shift=4)[0, 1] == pytest.approx(smoothed - 2)
    assert weigh(TEXTBOOK, measure="npmi")[0, 3] == pytest.approx(4.3793 / -math.log2(442 / 11716), abs=1e-4)
    assert weigh(np.array([[0, 3], [3, 0]]), measure="npmi")[0, 1] == pytest.approx(1)
    assert weigh(np.array([[6]]), measure="npmi")[0, 0] == 1
