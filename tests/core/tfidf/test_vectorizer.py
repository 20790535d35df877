import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from corpusmill.core.arrays import offsets_of
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.vocabulary import WordCounts
from corpusmill.core.tfidf.bags import frequencies
from corpusmill.core.tfidf.settings import Weighting
from corpusmill.core.tfidf.terms import terms_of
from corpusmill.core.tfidf.vectorizer import Vectorizer


def weigh(documents, **fields):
    """Each document, a list of sentences, as a dict of weights."""
    settings, offsets = Weighting(**fields), offsets_of(np.array(list(map(len, documents))))
    tokens = Tokens.from_lists([sentence for document in documents for sentence in document])
    terms = terms_of(tokens, settings.min_order, settings.order)
    fitted = Vectorizer.fit(settings, WordCounts(terms.words, frequencies(terms, offsets)).ranked(), len(documents))
    bounds, ids, values = fitted.weigh(terms, offsets)
    words = fitted.vocabulary.words.take(ids).to_pylist()
    return [dict(zip(words[a:b], values[a:b], strict=True)) for a, b in pairwise(bounds)]


@given(
    st.lists(st.lists(st.lists(st.sampled_from(["a", "b", "é", "dd", "a b"]), max_size=7), max_size=3), max_size=8),
    st.sampled_from([(1, 1), (1, 2), (2, 3), (1, 5)]),
    st.sampled_from([{}, {"min_df": 2}, {"max_df": 0.6}, {"min_df": 0.3, "max_df": 4}]),
    st.sampled_from([("sklearn", TfidfVectorizer), ("count", CountVectorizer)]),
)
def test_weights_equal_scikit_learns(documents, orders, limits, formula):
    def analyze(document):
        sizes = range(orders[0], orders[1] + 1)
        return [" ".join(words[i : i + n]) for words in document for n in sizes for i in range(len(words) - n + 1)]

    documents = [[["a", "b"]], *documents]
    peer, settings = formula[1](analyzer=analyze, **limits), {"min_order": orders[0], "order": orders[1], **limits}
    try:
        expected = peer.fit_transform(documents).toarray()
    except ValueError:
        with pytest.raises(InputError, match="No term is in"):
            weigh(documents, **settings)
        return
    for found, row in zip(weigh(documents, formula=formula[0], **settings), expected, strict=True):
        assert found == pytest.approx({term: row[at] for term, at in peer.vocabulary_.items() if row[at]}, abs=1e-6)


def test_the_textbook_plays():
    plays = [["battle"] * b + ["wit"] * w for b, w in zip([1, 0, 7, 13], [20, 15, 2, 3], strict=True)]
    plays += [["battle"] * (play < 18) + ["wit"] * (play < 30) for play in range(33)]
    found = weigh([[play] for play in plays], formula="log")[:4]
    assert [play.get("battle", 0) for play in found] == pytest.approx([0.246, 0, 0.454, 0.520], abs=5e-4)
    assert [play["wit"] for play in found] == pytest.approx([0.085, 0.080, 0.048, 0.054], abs=5e-4)


def test_classic_and_bm25():
    documents = [[["a", "a", "b", "c"]], [["b"]], [["b"]]]
    assert weigh(documents, formula="classic")[0] == pytest.approx({"a": math.log(3) / 2, "b": 0, "c": math.log(3) / 4})
    bm25 = math.log(1 + 2.5 / 1.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 4 / 2))
    assert weigh(documents, formula="bm25")[0]["a"] == pytest.approx(bm25)


def test_a_tie_at_the_cut_breaks_on_bytes():
    assert list(weigh([[["z", "c", "b", "z"]]], max_vocab=2)[0]) == ["z", "b"]


@pytest.mark.parametrize(
    "fields",
    [{"min_df": 0}, {"max_df": 1.5}, {"min_df": "many"}, {"min_df": 3, "max_df": 2}, {"min_order": 2}, {"b": 0}],
)
def test_bad_settings(fields):
    with pytest.raises(UsageError, match=next(iter(fields))):
        Weighting(**fields)
