import itertools

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.text.sentences import split_sentences


def split(texts):
    sentences, offsets = split_sentences(pa.array(texts, pa.large_string()))
    return [sentences[start:end].to_pylist() for start, end in itertools.pairwise(offsets)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Oat met J. R. Rye of St. Ives.", "They ate 3.5 kg, e.g. Rye bread.", "Why?", "Nobody knows!"],
        [
            "It joined the U.S. Army.",
            "It left the U.S.",
            "The rest is in No. 5 and Fig. 2.",
            "I said no.",
            "Mills turn.",
        ],
        ['"Stop!" she said.', '"Go home."', "(They did.)", "Wait... and see."],
        ["Это мельница.", "Она стоит."],
    ],
)
def test_boundaries(sentences):
    assert split([" ".join(sentences)]) == [sentences]


def test_layout_and_unspaced_scripts():
    texts = ["A title\n \nWrapped\ntext. More\n", "", "\n\n粉だ。「水車？」はい"]
    assert split(texts) == [["A title", "Wrapped text.", "More"], [], ["粉だ。", "「水車？」", "はい"]]


@given(st.lists(st.text('aB .!\n"。', max_size=15), max_size=6))
def test_texts_are_split_on_their_own_and_lose_nothing(texts):
    found = split(texts)
    assert found == [split([text])[0] for text in texts]
    assert ["".join("".join(sentences).split()) for sentences in found] == ["".join(text.split()) for text in texts]
