import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score

from corpusmill.core.errors import InputError
from corpusmill.core.hmm import counts, transitions
from corpusmill.core.hmm.bio import open_spans
from corpusmill.core.hmm.evaluation import evaluate
from corpusmill.core.hmm.tagger import Tagger
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.treebank.formats import read_sentences
from corpusmill.core.treebank.sentences import Sentence


def treebank(*lines):
    return list(read_sentences(lines, "lines"))


def tag(tagger, words, **options):
    return [tagger.tags[place] for place in tagger.tag_tokens(Tokens.from_lists([words]), **options).tags]


def read(path, tags=None):
    return list(read_sentences(path.read_text("utf-8").split("\n"), path.name, tags))


def accuracy(tagger, sentences, **options):
    return evaluate(tagger, sentences, **options)[0].tags.accuracy


SMALL = treebank(
    "the/D cook/N stirred/V a/D stew/N slowly/R",
    "they/P cook/V the/D rice/N gladly/R",
    "a/D guard/N watched/V Nadia/NAME",
    "they/P guard/V 12/NUM gates/N",
    "Omar/NAME painted/V 340/NUM doors/N neatly/R",
)


@pytest.mark.parametrize("order", [2, 3])
def test_context_settles_ambiguous_words_beside_an_unknown_one(order):
    tagger = Tagger.train(SMALL * 3, order)
    assert tag(tagger, ["the", "guard", "zzyx", "a", "cook"]) == ["D", "N", "V", "D", "N"]
    assert tag(tagger, ["they", "guard", "the", "zzyx"]) == ["P", "V", "D", "N"]


def test_unknown_words_are_told_by_suffix_shape_and_other_cases():
    words = ["Ingrid", "jumped", "77", "GATES", "softly"]
    assert tag(Tagger.train(SMALL * 3), words) == ["NAME", "V", "NUM", "N", "R"]


def test_only_trigrams_see_two_tags_back():
    sentences = treebank("a/A m/M x/X", "b/B m/M x/Y") * 5
    assert (accuracy(Tagger.train(sentences, 3), sentences), accuracy(Tagger.train(sentences, 2), sentences)) == (
        1,
        5 / 6,
    )


def test_frequent_words_get_states_of_their_own():
    sentences = treebank("in/P x/X", "by/P x/Y") * counts.OWN_CLASS_COUNT
    assert accuracy(Tagger.train(sentences), sentences) == 1


def test_odd_words_and_empty_sentences():
    tokens = Tokens.from_lists([[], ["", "x" * 70_000, "İİ", "ẞ", "猫", "🙂", "\0"], []])
    assert Tagger.train(SMALL).tag_tokens(tokens).tags.min() > 0
    assert tag(Tagger.train(treebank("a/X")), ["b", "a"]) == ["X", "X"]
    assert tag(Tagger.train(SMALL), []) == []


WORDS = st.text("abA1é-", min_size=1, max_size=3)
BIO = st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"])


@given(
    st.lists(st.lists(st.tuples(WORDS, BIO), min_size=1, max_size=6), min_size=1, max_size=5),
    st.sampled_from([1, 60]),
    st.sampled_from([2, 3]),
    st.randoms(),
)
def test_bio_is_always_valid_and_every_context_sums_to_one(rows, copies, order, shuffler):
    sentences = [Sentence(1, *zip(*row, strict=True)) for row in rows]
    tagger = Tagger.train(sentences * copies, order)
    assert np.exp(tagger.transitions.scores / transitions.UNIT).sum(1) == pytest.approx(1, abs=1e-3)
    words = [word for row in rows for word, _ in row] + ["new"]
    shuffler.shuffle(words)
    for previous, current in pairwise(["O", *tag(tagger, words)]):
        assert current and (not current.startswith("I") or previous[1:] == current[1:])

    evaluation = evaluate(tagger, sentences)[0]
    answers = [tag(tagger, sentence.words) for sentence in sentences]
    expected = f1_score([list(sentence.tags) for sentence in sentences], answers, zero_division=0)
    assert evaluation.summary(tagger.tags)["f1"] == pytest.approx(expected)


def test_iob1_spans_are_opened():
    assert open_spans(["I-X", "I-X", "B-X", "I-Y", "O", "I-Y"]) == ["B-X", "I-X", "B-X", "B-Y", "O", "B-Y"]
    assert open_spans(["IN", "I-X"]) == ["IN", "I-X"]


def test_a_large_tagset_stays_within_its_table_budget(monkeypatch):
    monkeypatch.setattr(transitions, "MAX_CELLS", 30_000)
    shuffler = random.Random(0)
    rows = [[f"{shuffler.randrange(300)}" for _ in range(20)] for _ in range(200)]
    sentences = [Sentence(1, [f"w{name}" for name in row], row) for row in rows] * 2
    tagger = Tagger.train(sentences)
    assert tagger.transitions.scores.size <= tagger.transitions.following.size + 2 * 30_000
    assert accuracy(tagger, sentences) == 1
    assert len(tag(tagger, ["?"] * 50, exact=True)) == 50


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ([], "no sentences"),
        (["_"], "column .* is empty"),
        (list(map(str, range(2001))), "limit is 2,000"),
        (list("abcdefghijklm"), "words in the first column"),
    ],
)
def test_unusable_tagsets_are_refused(tags, message):
    with pytest.raises(InputError, match=message):
        Tagger.train([Sentence(1, ["w"], [name]) for name in tags])


def test_evaluation_adds_up_and_splits_known_from_unknown():
    tagger, gold = Tagger.train(SMALL * 3), treebank("the/D cook/V", "they/P jumped/V softly/N", "the/D stew/N")
    parts = evaluate(tagger, gold[:1])[0] + evaluate(tagger, gold[1:])[0]
    assert parts == evaluate(tagger, gold)[0]
    summary = parts.summary(tagger.tags)
    assert [summary[key] for key in ("oov", "accuracy", "known_accuracy", "unknown_accuracy")] == [2, 5 / 7, 0.8, 0.5]
    with pytest.raises(InputError, match="tags that the model lacks, such as 'DET'"):
        evaluate(tagger, treebank("the/DET"))[0].summary(tagger.tags)


@pytest.mark.parametrize(("tags", "floor"), [("upos", 0.948), ("xpos", 0.943)])
def test_english_accuracy_and_the_cost_of_the_beam(data, tags, floor):
    tagger, test = Tagger.train(read(data / "ewt/train.conllu", tags)), read(data / "ewt/test.conllu", tags)
    assert accuracy(tagger, test) >= floor
    assert accuracy(tagger, test, exact=True) - accuracy(tagger, test) < 0.0002


@pytest.mark.parametrize("tags", ["upos", "xpos"])
def test_vietnamese_is_no_worse_than_tnt(data, tags):
    from nltk.tag.tnt import TnT

    train, test = read(data / "vietnamese/train.conllu", tags), read(data / "vietnamese/test.conllu", tags)
    peer = TnT(C=True)
    peer.train([list(zip(each.words, each.tags, strict=True)) for each in train])
    assert accuracy(Tagger.train(train), test) >= peer.accuracy(
        [list(zip(each.words, each.tags, strict=True)) for each in test]
    )
