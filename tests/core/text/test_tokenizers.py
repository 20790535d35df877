import collections
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import UsageError
from corpusmill.core.reading.compression import stream
from corpusmill.core.text.settings import Tokenizing
from corpusmill.core.text.tokenizers import tokenize

SENTENCES = st.lists(st.text("ab é語1_.,'-:@#\t\u00a0😀", max_size=20), max_size=6)


def split(sentences, **settings):
    return tokenize(pa.array(sentences, pa.large_string()), Tokenizing(**settings)).to_lists().to_pylist()


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('"I can\'t pay $3.50, Mr. Oat," she said.', "`` I ca n't pay $ 3.50 , Mr. Oat , '' she said ."),
        (
            "They cannot--we shouldn't've (1,000 mills' worth...)",
            "They can not -- we should n't 've ( 1,000 mills ' worth ... )",
        ),
        ("It’s “done” in the U.S.", "It ’s “ done ” in the U.S ."),
        ("He said 'stop.'", "He said ' stop . '"),
        ("`` Go , '' <unk> did n't say .", "`` Go , '' <unk> did n't say ."),
    ],
)
def test_treebank(text, tokens):
    assert split(["", text, "said. again"], tokenizer="treebank") == [[], tokens.split(), ["said.", "again"]]


def test_treebank_agrees_with_nltk_on_ewt(data):
    from nltk.tokenize import TreebankWordTokenizer

    text = "".join(b"".join(stream(str(path))).decode() for path in sorted((data / "ewt").glob("*test*.conllu*")))
    sentences = re.findall(r"^# text = (.*)", text, re.MULTILINE)
    theirs = [collections.Counter(tokens) for tokens in TreebankWordTokenizer().tokenize_sents(sentences)]
    ours = map(collections.Counter, split(sentences, tokenizer="treebank"))
    shared = sum((one & other).total() for one, other in zip(ours, theirs, strict=True))
    assert shared > 0.995 * sum(one.total() for one in theirs) > 20_000


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("RT @a_b: it's #café!!", "RT @a_b : it's #café ! !"),
        ("(https://x.org/a_(b)?c=1&amp;copy=2), www.x.org.", "( https://x.org/a_(b)?c=1&copy=2 ) , www.x.org ."),
        ("fish&amp;chips &lt;3 a&nbsp;b &#x1F600;", "fish & chips <3 a b 😀"),
        ("ok👩\u200d👩\u200d👧👍🏽🇫🇷🇩🇪1️⃣❤️", "ok 👩\u200d👩\u200d👧 👍🏽 🇫🇷 🇩🇪 1️⃣ ❤️"),
        (
            "so:-) note:Do a.b@x.org $MILL 3.5% well-fed U.S. no...",
            "so :-) note : Do a.b@x.org $MILL 3.5 % well-fed U.S. no ...",
        ),
        ("cafe\u0301 हिन्दी 日本", "café हिन्दी 日 本"),
    ],
)
def test_tweet(text, tokens):
    assert split([text], tokenizer="tweet") == [tokens.split()]


@given(SENTENCES, st.sampled_from(["tweet", "treebank"]))
def test_nothing_but_white_space_is_lost_and_sentences_are_independent(sentences, tokenizer):
    found = split(sentences, tokenizer=tokenizer)
    assert ["".join(tokens) for tokens in found] == ["".join(sentence.split()) for sentence in sentences]
    assert found == [split([sentence], tokenizer=tokenizer)[0] for sentence in sentences]


@given(SENTENCES)
def test_char(sentences):
    assert split(sentences, tokenizer="char") == [list("▁".join(sentence.split())) for sentence in sentences]


@given(SENTENCES, st.sampled_from([r"\w+|[^\w\s]", r"(?u)\b\w\w+\b", r"(a|b) ?", r"\d*", r"^\S+", r"[\d.]+\W"]))
def test_regex_finds_what_python_finds(sentences, pattern):
    expected = [[found[0] for found in re.finditer(pattern, sentence) if found[0]] for sentence in sentences]
    assert split(sentences, tokenizer="regex", pattern=pattern) == expected


def test_a_pattern_that_would_backtrack_for_ever():
    assert split(["a" * 100_000], tokenizer="regex", pattern="(a+)+b") == [[]]


def test_stems_lemmas_and_stop_words():
    text = ["The Ponies weren’t generously running s #running <unk>"]
    options = {"tokenizer": "tweet", "stop_words": "english"}
    assert split(text, **options, stem="porter") == [["poni", "gener", "run", "#running", "<unk>"]]
    assert split(text, **options, stem="snowball") == [["poni", "generous", "run", "#running", "<unk>"]]
    assert split(["mice were running", "s"], lemmatize="en")[0] == ["mouse", "be", "run"]
    assert split(["s"], stem="porter") == [["s"]]


def test_settings_carry_the_stop_words_of_a_file(tmp_path):
    (path := tmp_path / "stop.txt").write_bytes(b"\xef\xbb\xbf# ours\r\nMill\r\n\r\n,\r\nof, the\r\n")
    stored = Tokenizing(stop_words=path).model_dump(mode="json")
    path.unlink()
    assert split(["The mill, of ours"], **stored) == [["ours"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tokenizer": "regex"}, "--pattern"),
        ({"pattern": "a"}, "--tokenizer regex"),
        ({"tokenizer": "regex", "pattern": "(?<=a)b"}, "look-around"),
        ({"tokenizer": "/models/bpe", "stem": "porter"}, "subword"),
        ({"stem": "klingon"}, "porter"),
        ({"lemmatize": "english"}, " en,"),
        ({"stop_words": "missing.txt"}, "english"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(UsageError, match=message):
        Tokenizing(**settings)
