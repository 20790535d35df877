import json

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from corpusmill.core import load
from corpusmill.pipelines import Embed, Pmi, Tfidf


@pytest.fixture(scope="module")
def folder(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embed")
    Pmi(inputs=examples / "corpus.txt", output=folder / "pmi", min_count=2, lowercase=True).run()
    Embed(matrix=folder / "pmi", output=folder / "vectors", dimensions=6, power=0.25, iterations=30).run()
    Tfidf(inputs=examples / "corpus.txt", output=folder / "tfidf", lowercase=True).run(["--block_bytes=900"])
    return folder


def test_vectors_are_scaled_singular_vectors(folder):
    left, values, _ = np.linalg.svd(load(folder / "pmi").to_scipy().toarray())
    found, exact = load(folder / "vectors").word_vectors(), left[:, :6] * values[:6] ** 0.25
    assert found @ found.T == pytest.approx(exact @ exact.T, abs=1e-3)


@pytest.mark.parametrize("name", ["pmi", "vectors", "tfidf"])
def test_word_queries(folder, corpusmill, name):
    space = load(folder / name)
    words, cosines = space.words.to_pylist(), cosine_similarity(space.word_vectors())
    found = json.loads(corpusmill("neighbours", folder / name, "The", "--limit", 4, "--json")[1])["neighbours"]
    assert [row["cosine"] for row in found] == pytest.approx(np.sort(cosines[words.index("the")])[-2:-6:-1], abs=1e-5)
    assert space.similarity("the", found[0]["word"]) == pytest.approx(found[0]["cosine"], abs=1e-5)
    (answer,) = json.loads(corpusmill("analogy", folder / name, *words[:3], "--limit", 1, "--json")[1])["answers"]
    assert answer["word"] == words[3 + (cosines[1] - cosines[0] + cosines[2])[3:].argmax()]
    assert "'yak' is not among" in corpusmill("neighbours", folder / name, "yak")[2]
    longest = max(words, key=len)
    assert f"spelling there is {longest!r}" in corpusmill("neighbours", folder / name, f"{longest.upper()}x")[2]


def test_exports(folder, corpusmill, tmp_path):
    space = load(folder / "vectors")
    words, vectors = space.words.to_pylist(), space.word_vectors()
    for name, to in (("v.txt", "word2vec"), ("v.bin", "word2vec"), ("v.npz", "npz")):
        assert corpusmill("export", space.path, tmp_path / name, "--to", to)[0] == 0
    header, *lines = (line.split(" ") for line in (tmp_path / "v.txt").read_text().splitlines())
    assert header == [str(len(words)), "6"] and [line[0] for line in lines] == words
    assert np.array_equal(np.array([line[1:] for line in lines], np.float32), vectors)
    records = (word.encode() + b" " + vector.tobytes() + b"\n" for word, vector in zip(words, vectors, strict=True))
    assert (tmp_path / "v.bin").read_bytes() == b"%d 6\n" % len(words) + b"".join(records)
    assert np.array_equal(np.load(tmp_path / "v.npz")["vectors"], vectors)


def test_lsa_of_full_rank_keeps_the_documents_cosines(folder, examples):
    Embed(matrix=folder / "tfidf", output=folder / "lsa", power=1).run()
    query = (examples / "corpus.txt").read_text().splitlines()[2]
    latent, sparse = (load(folder / name).search(query, 4).to_pydict() for name in ("lsa", "tfidf"))
    assert latent["document"] == sparse["document"]
    assert latent["score"] == pytest.approx(sparse["score"], abs=1e-4)


def test_the_wrong_kind_is_refused(folder, corpusmill):
    assert "that pmi or tfidf wrote" in corpusmill("embed", folder / "vectors", "-o", folder / "out")[2]
    assert "that tfidf wrote" in corpusmill("search", folder / "pmi", "river")[2]


def test_the_public_files_are_read_whole(folder, corpusmill, data):
    scores = json.loads(corpusmill("wordsim", folder / "vectors", *sorted(data.glob("wordsim/*")), "--json")[1])[
        "scores"
    ]
    found = [(row["measure"], row["questions"]) for row in scores]
    assert found == [("accuracy", 19544), ("spearman", 999), ("spearman", 353)]
