import json

import numpy as np
import pytest
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from corpusmill.core import load
from corpusmill.pipelines import Tfidf


@pytest.fixture(scope="module")
def lines(examples):
    return [line for line in (examples / "corpus.txt").read_text().splitlines() if line.strip()]


@pytest.fixture(scope="module")
def fitted(lines, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tfidf")
    (folder / "corpus.txt").write_text("\n".join(lines))
    job = Tfidf(inputs=folder / "corpus.txt", output=folder / "index", tokenizer="whitespace", lowercase=True, order=2)
    job.run(["--block_bytes=500"])
    return load(folder / "index")


@pytest.fixture(scope="module")
def peer(lines):
    return TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2)).fit(lines)


def assert_same(artifact, matrix, peer, texts):
    assert len(artifact.words) == len(peer.vocabulary_)
    columns = [peer.vocabulary_[word] for word in artifact.words.to_pylist()]
    assert abs(matrix - peer.transform(texts)[:, columns]).max() < 1e-6


def test_it_equals_scikit_learn(fitted, peer, lines, corpusmill, tmp_path):
    assert corpusmill("export", fitted.path, tmp_path / "m.npz", "--to", "npz")[0] == 0
    assert_same(fitted, scipy.sparse.load_npz(tmp_path / "m.npz"), peer, lines)
    assert_same(fitted, fitted.transform(["The river of yaks", ""]), peer, ["The river of yaks", ""])


def test_a_model_weighs_new_documents(fitted, peer, lines, corpusmill, tmp_path):
    texts = [lines[3].upper() + " yak", "yak zebu", lines[0]]
    (tmp_path / "new.txt").write_text("\n".join(texts))
    command = ("tfidf", tmp_path / "new.txt", "-o", tmp_path / "out", "--model", fitted.path)
    assert json.loads(corpusmill(*command, "--json")[1])["empty_documents"] == 1
    applied = load(tmp_path / "out")
    assert applied.document_ids().to_pylist() == ["new.txt:1", "new.txt:2", "new.txt:3"]
    assert_same(applied, applied.to_scipy(), peer, texts)
    assert applied.search(lines[0])["document"][0].as_py() == "new.txt:3"
    assert "fitted with formula=sklearn" in corpusmill(*command, "--formula", "log")[2]
    assert "made with tokenizer=whitespace" in corpusmill(*command, "--tokenizer", "words")[2]


def test_search_and_keywords(fitted, peer, lines, corpusmill):
    cosines = cosine_similarity(peer.transform([lines[5]]), peer.transform(lines))[0]
    found = json.loads(corpusmill("search", fitted.path, lines[5], "--limit", 3, "--json")[1])["documents"]
    assert [row["document"] for row in found] == [f"corpus.txt:{at + 1}" for at in np.argsort(-cosines)[:3]]
    assert [row["score"] for row in found] == pytest.approx(np.sort(cosines)[:-4:-1], abs=1e-6)
    assert len(fitted.search("yak")) == 0
    row = peer.transform([lines[30]])
    top = json.loads(corpusmill("keywords", fitted.path, "corpus.txt:31", "--json")[1])["terms"][0]
    assert [top["weight"], row[0, peer.vocabulary_[top["term"]]]] == pytest.approx([row.max()] * 2)
    assert "look like 'corpus.txt:1'" in corpusmill("keywords", fitted.path, "31")[2]


def test_bm25_search_adds_up_weights(tmp_path):
    (tmp_path / "a.txt").write_text("tea tea milk\ntea\nbread\n")
    Tfidf(inputs=tmp_path / "a.txt", output=tmp_path / "out", formula="bm25").run()
    index = load(tmp_path / "out")
    assert index.search("milk tea")["score"].to_pylist() == pytest.approx(index.to_scipy().sum(axis=1)[:2])


@pytest.mark.parametrize("formula", ["sklearn", "classic", "log"])
def test_no_hidden_filter_and_no_nan(tmp_path, formula):
    (tmp_path / "a.txt").write_text("1 2 x\n3 4 x\nx\n")
    Tfidf(inputs=tmp_path / "a.txt", output=tmp_path / "out", formula=formula).run()
    index = load(tmp_path / "out")
    assert index.words.to_pylist() == ["x", "1", "2", "3", "4"]
    assert np.isfinite(index.to_scipy().toarray()).all()
    assert index.search("x 3")["document"][0].as_py() == "a.txt:2"


@pytest.mark.parametrize(("limit", "terms"), [("1", 2), ("1.0", 3), ("0.5", 2)])
def test_a_limit_is_a_number_or_a_share(corpusmill, tmp_path, limit, terms):
    (tmp_path / "a.txt").write_text("a x\nb x\n")
    output = corpusmill("tfidf", tmp_path / "a.txt", "-o", tmp_path / "out", "--max-df", limit, "--json")[1]
    assert json.loads(output)["vocabulary"] == terms
