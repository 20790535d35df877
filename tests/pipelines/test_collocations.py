import math

import pytest
from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder

from corpusmill.core import load
from corpusmill.pipelines import Collocations


def phrases(corpus, output, **settings):
    job = Collocations(inputs=corpus, output=output, tokenizer="whitespace", **settings)
    job.run(["--block_bytes=600", "--partition_rows=50"])
    return load(output).table("phrases").to_pylist()


@pytest.mark.parametrize("score", ["llr", "pmi", "phrase"])
def test_scores_equal_nltks(examples, tmp_path, score):
    finder = BigramCollocationFinder.from_documents(map(str.split, (examples / "corpus.txt").read_text().splitlines()))
    finder.apply_freq_filter(2)
    pmi = dict(finder.score_ngrams(BigramAssocMeasures.pmi))
    llr = finder.score_ngrams(BigramAssocMeasures.likelihood_ratio)
    expected = {
        "pmi": pmi,
        "llr": {pair: math.copysign(value, pmi[pair]) for pair, value in llr},
        "phrase": dict(finder.score_ngrams(lambda both, words, total: (both - 2) * total / math.prod(words))),
    }[score]
    rows = phrases(examples / "corpus.txt", tmp_path / "out", score=score, min_count=2)
    assert {(row["first"], row["second"]): row[score] for row in rows} == pytest.approx(expected)
    assert rows == sorted(rows, key=lambda row: (-row[score], -row["count"], row["first"], row["second"]))
    assert phrases(examples / "corpus.txt", tmp_path / "top", score=score, min_count=2, top=3) == rows[:3]


def test_one_repeated_word_has_finite_scores(tmp_path):
    (tmp_path / "a.txt").write_text("ha " * 9)
    (row,) = phrases(tmp_path / "a.txt", tmp_path / "out")
    assert row["count"] == 8 and all(math.isfinite(row[score]) for score in ("llr", "pmi", "phrase"))


def test_no_phrases_is_an_error(tmp_path, corpusmill):
    (tmp_path / "a.txt").write_text("ha\n" * 9)
    assert "Lower --min-count" in corpusmill("collocations", tmp_path / "a.txt", "-o", tmp_path / "out")[2]
