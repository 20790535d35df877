import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.text.whitespace import split_whitespace
from corpusmill.core.text.words import lowercase, split_words


def split(function, sentences):
    return function(pa.array(sentences, pa.large_string())).to_lists().to_pylist()


@given(st.lists(st.text("ab \t\r\n\0\f\v\xa0\u2028é", max_size=150)))
def test_whitespace_splits_where_lmplz_does(sentences):
    assert split(split_whitespace, sentences) == [re.findall("[^ \t\r\n\0]+", sentence) for sentence in sentences]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't stop, rock’n’roll 'fans'!", "Don't stop , rock’n’roll ' fans ' !"),
        ("$1,250.50 at 10:30, or 3.", "$ 1,250.50 at 10:30 , or 3 ."),
        ("wait... what--no?!", "wait ... what -- no ? !"),
        ("cafe\u0301 नमस्ते,दुनिया", "café नमस्ते , दुनिया"),
        ("a\xa0b\u2028c\u200bd", "a b c d"),
        ("東京へカメラ。", "東 京 へ カメラ 。"),
        ("hi👩🏽‍🔬🇩🇪🇫🇷❤️", "hi 👩🏽‍🔬 🇩🇪 🇫🇷 ❤️"),
    ],
)
def test_words(text, expected):
    assert split(split_words, [text]) == [expected.split(" ")]


@given(st.lists(st.text("aZ9'.,- 字🙂")))
def test_words_lose_only_spaces(sentences):
    assert ["".join(words) for words in split(split_words, sentences)] == [one.replace(" ", "") for one in sentences]


@given(st.lists(st.text()))
def test_lowercase_is_pythons(words):
    assert lowercase(pa.array(words, pa.large_string())).to_pylist() == [word.lower() for word in words]
