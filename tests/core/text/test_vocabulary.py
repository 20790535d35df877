from collections import Counter

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.text.vocabulary import Vocabulary, WordCounts, stable_order

# Words share long prefixes, and lie on both sides of the 8 and 15 bytes that a key's halves hold.
words = st.builds(
    str.__add__, st.sampled_from(["", "abcdefg", "abcdefghijklmn", "z" * 30]), st.text("a\0é", max_size=3)
)


@given(st.lists(words), st.lists(words))
def test_an_index_numbers_words_as_a_dict_does(known, asked):
    index, numbers = WordIndex(pa.array(known, pa.string())), {}
    assert index.ids.tolist() == [numbers.setdefault(word, len(numbers)) for word in known]
    assert index.words().to_pylist() == list(numbers)
    assert index.find(pa.array(asked, pa.string())).tolist() == [numbers.get(word, -1) for word in asked]


def test_an_index_grows():
    sentence = [str(number % 70_000) for number in range(90_000)]
    assert Tokens.from_lists([sentence]).to_lists().to_pylist() == [sentence]


@given(st.lists(st.lists(words, min_size=1), min_size=1), st.integers(1, 5))
def test_blocks_merge_to_words_ranked_by_count_then_bytes(blocks, partitions):
    counted = [WordCounts.of(tokens.words, tokens.counts()) for tokens in (Tokens.from_lists([one]) for one in blocks)]
    homes = zip(*([part for _, part in one.split(partitions)] for one in counted), strict=True)
    ranked = WordCounts.join([WordCounts.join(parts).merged() for parts in homes]).ranked()
    expected = sorted(Counter(word for one in blocks for word in one).items(), key=lambda p: (-p[1], p[0].encode()))
    assert list(zip(ranked.words.to_pylist(), ranked.counts[:, 0].tolist(), strict=True)) == expected


def test_cut_words_join_the_unknown_word_at_its_rank():
    ranked = WordCounts.of(pa.array(["a", "b", "<unk>", "c", "d"], pa.large_string()), np.array([9, 3, 2, 2, 1]))
    vocabulary = Vocabulary.limited(ranked, max_size=2)
    assert vocabulary.table().to_pydict() == {"id": [0, 1, 2], "word": ["a", "<unk>", "b"], "count": [9, 5, 3]}
    assert vocabulary.find(pa.array(["d", "b"])).tolist() == [1, 2]


@given(st.lists(st.integers(0, 3) | st.integers(0, 2**63 - 1)))
def test_stable_order(keys):
    assert stable_order(np.array(keys, np.int64)).tolist() == sorted(range(len(keys)), key=keys.__getitem__)
