"""The fixtures are KenLM 0.3.0's `lmplz -o 4` on `zipf_corpus(7, 400)`, whole and with `--prune 1 1 2`."""

import gzip
import lzma
from pathlib import Path

import pytest

from corpusmill.core import load
from corpusmill.core.errors import InputError
from corpusmill.pipelines import LmImport, LmTrain
from tests.oracles import write_corpus, zipf_corpus

FIXTURES = Path(__file__).parents[1] / "fixtures"
SPLIT = ["--block_bytes=3000", "--partition_rows=150"]
# As SRILM may leave a pruned model: no <unk>, and `b a b` without its suffix `a b`.
SPARSE = """\\data\\
ngram 1=4
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\ta\t-0.25
-0.6\tb\t-0.125

\\2-grams:
-0.3\t<s> b
-0.2\tb a\t-1

\\3-grams:
-0.1\tb a b

\\end\\
"""


def entries(text):
    rows = (line.split("\t") for line in text.splitlines() if "\t" in line)
    return {(row[1], column): float([*row, 0][column]) for row in rows for column in (0, 2)}


def exported(model, path):
    load(model).export(str(path), "arpa")
    return path.read_text()


@pytest.mark.parametrize(("fixture", "prune"), [("lmplz.arpa.xz", None), ("lmplz-pruned.arpa.xz", [1, 1, 2])])
def test_training_with_hot_words_split_gives_lmplzs_model_and_import_keeps_it(tmp_path, fixture, prune):
    expected = entries(lzma.decompress((FIXTURES / fixture).read_bytes()).decode())
    corpus = write_corpus(tmp_path / "corpus.txt", zipf_corpus(7, 400))
    trained = LmTrain(inputs=corpus, output=tmp_path / "lm", order=4, prune=prune).run(SPLIT)
    assert any(bound & 0xFFFFFFFF for bound in load(tmp_path / "lm").details["partitions"])
    assert entries(exported(tmp_path / "lm", tmp_path / "a.arpa")) == pytest.approx(expected, abs=1e-5)
    assert LmImport(arpa=FIXTURES / fixture, output=tmp_path / "in").run(SPLIT)["ngrams"] == trained["ngrams"]
    assert entries(exported(tmp_path / "in", tmp_path / "b.arpa")) == pytest.approx(expected, abs=1e-6)
    others = zipf_corpus(8, 100, 400)
    assert load(tmp_path / "in").score_batch(others) == pytest.approx(load(tmp_path / "lm").score_batch(others))


@pytest.mark.parametrize("order", [1, 2, 3])
def test_literal_boundaries_and_spaces_survive_a_round_trip(tmp_path, order):
    sentences = [["<s>", "a", "</s>", "<unk>"], ["a", "␛", "<s>", "<UNK>", "x" * 70_000], ["a\u2028b"]]
    corpus = write_corpus(tmp_path / "corpus.txt", sentences)
    LmTrain(inputs=corpus, output=tmp_path / "lm", order=order, tokenizer="whitespace").run()
    model = load(tmp_path / "lm")
    model.export(str(tmp_path / "lm.arpa.gz"), "arpa")
    assert gzip.decompress((tmp_path / "lm.arpa.gz").read_bytes()).startswith(b"\\data\\\nngram 1=10\n")
    LmImport(arpa=tmp_path / "lm.arpa.gz", output=tmp_path / "in").run()
    assert load(tmp_path / "in").score_batch(sentences) == pytest.approx(model.score_batch(sentences))
    assert model.score(["<s>"]) != model.score(["unseen"])


@pytest.mark.parametrize(
    "text", [SPARSE, "\ufeff" + SPARSE.replace("\n", "\r\n"), "title\n" + SPARSE.replace("\t", "  ")]
)
def test_a_sparse_model_backs_off_by_the_formats_rule(tmp_path, text):
    (tmp_path / "m.arpa").write_bytes(text.encode())
    LmImport(arpa=tmp_path / "m.arpa", output=tmp_path / "lm").run()
    scores = [score for _, score in load(tmp_path / "lm").score_tokens("b a b a a c")]
    assert scores == pytest.approx([-0.3, -0.2, -0.1, -0.2, -1 - 0.25 - 0.4, -0.25 - 100, -0.7])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\\n", "", "cut short"),
        ("-0.3\t<s> b\n", "", "declares 2 2-grams and holds 1"),
        ("<s> b", "<s> c", "line 13"),
        ("-0.1\tb", "-0,1\tb", "line 17"),
        ("<s> b", "b a", "twice"),
        ("\\data\\", "", "must list its orders"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "m.arpa").write_text(SPARSE.replace(old, new))
    with pytest.raises(InputError, match=message):
        LmImport(arpa=tmp_path / "m.arpa", output=tmp_path / "lm").run()


@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz", "add-k"])
def test_the_kenlm_module_gives_our_scores(tmp_path, smoothing):
    kenlm = pytest.importorskip("kenlm")
    corpus, others = write_corpus(tmp_path / "corpus.txt", zipf_corpus(7, 400)), zipf_corpus(8, 100, 400)
    LmTrain(inputs=corpus, output=tmp_path / "lm", order=4, smoothing=smoothing, prune=[0, 0, 1]).run(SPLIT)
    exported(tmp_path / "lm", tmp_path / "lm.arpa")
    theirs = kenlm.Model(str(tmp_path / "lm.arpa"))
    expected = [theirs.score(" ".join(words)) for words in others]
    assert load(tmp_path / "lm").score_batch(others) == pytest.approx(expected, abs=1e-4)
