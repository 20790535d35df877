import json

import duckdb
import pytest

from corpusmill.core import load
from corpusmill.core.hmm.evaluation import evaluate
from corpusmill.core.hmm.tagger import Tagger
from corpusmill.core.treebank.files import stream_lines
from corpusmill.core.treebank.formats import read_sentences
from corpusmill.pipelines import HmmEval, HmmTag, HmmTrain, Tokenize


def read(path, tags=None):
    return list(read_sentences(stream_lines(str(path)), str(path), tags))


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hmm") / "model"
    HmmTrain(inputs=examples / "hmm-train.txt", output=folder).run()
    return folder


def test_training_ignores_blocks_files_formats_and_their_order(examples, tmp_path):
    lines = (examples / "hmm-train.txt").read_text().splitlines() * 6
    (tmp_path / "all.txt").write_text("\n".join(lines))
    (parts := tmp_path / "parts").mkdir()
    (parts / "empty.conllu").touch()
    (parts / "a.conll").write_text("\n\n".join(line.replace(" ", "\n").replace("/", "\t") for line in lines[30:]))
    trees = (" ".join("({1} {0})".format(*token.split("/")) for token in line.split()) for line in lines[:30])
    (parts / "b.mrg").write_text("".join(f"( (S-TPC\n {leaves} (-NONE- *)))\n" for leaves in trees))
    summary = HmmTrain(inputs=tmp_path / "all.txt", output=tmp_path / "one").run()
    assert HmmTrain(inputs=parts, output=tmp_path / "two").run(["--block_bytes=1000"]) == summary
    assert (summary["sentences"], summary["tokens"]) == (72, sum(len(line.split()) for line in lines))
    for table in ("lexicon", "trigrams"):
        assert load(tmp_path / "one").table(table) == load(tmp_path / "two").table(table)
    assert "the" in load(tmp_path / "two").table("trigrams")["class2"].to_pylist()


def test_every_sentence_gets_a_row_that_the_loaded_model_agrees_with(model, tmp_path):
    lines = ["They watch the boats.", "The keeper zorbled a boat.", "the old boat " * 225]
    (tmp_path / "in.txt").write_text("\n\n".join(lines))
    summary = HmmTag(inputs=tmp_path / "in.txt", model=model, output=tmp_path / "out").run(["--block_bytes=30"])
    assert summary == {"documents": 3, "sentences": 3, "tokens": 686, "oov": 1, "cut": 0}
    rows = duckdb.sql(f"SELECT * FROM '{tmp_path}/out/sentences/*.parquet' ORDER BY document").fetchall()
    assert [row[:3] for row in rows] == [(f"in.txt:{line}", 0, "ok") for line in (1, 3, 5)]
    assert [list(zip(*row[3:], strict=True)) for row in rows] == load(model).tag_all(lines)
    assert rows[1][4] == ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]


def test_tokenised_input_and_a_given_tokeniser_agree(model, examples, tmp_path):
    corpus = examples / "corpus.txt"
    Tokenize(inputs=corpus, output=tmp_path / "tokens", tokenizer="whitespace").run()
    HmmTag(inputs=tmp_path / "tokens", model=model, output=tmp_path / "a").run()
    HmmTag(inputs=corpus, model=model, output=tmp_path / "b", tokenizer="whitespace").run()
    assert list(load(tmp_path / "a").rows()) == list(load(tmp_path / "b").rows())


def test_the_loaded_model_takes_text_and_words_in_one_batch(model):
    tagger, tagged = load(model), [("They", "PRON"), ("watch", "VERB")]
    assert tagger.tag_all(["They watch", [], ["They", "watch"], ""]) == [tagged, [], tagged, []]
    assert tagger.tag_all([]) == []


@pytest.mark.parametrize("to", ["conllu", "ptb"])
def test_exports_read_back(corpusmill, model, tmp_path, to):
    (tmp_path / "in.txt").write_text("A boat (grey) waited.\n# 7\n")
    HmmTag(inputs=tmp_path / "in.txt", model=model, output=tmp_path / "out").run()
    assert corpusmill("export", tmp_path / "out", tmp_path / "file", "--to", to)[0] == 0
    rows = [(row["words"], row["tags"]) for row in load(tmp_path / "out").rows()]
    assert [(list(each.words), list(each.tags)) for each in read(tmp_path / "file")] == rows
    assert "A/DET boat/NOUN" in corpusmill("show", tmp_path / "out")[1]


def test_eval_scores_spans_and_writes_the_confusion_table(corpusmill, examples, tmp_path):
    HmmTrain(inputs=examples / "hmm-entities.conll", output=tmp_path / "model", order=2).run()
    (tmp_path / "gold").write_text("Tomas I-PER\nsailed O\nto O\nBergen B-PER\n")
    _, out, _ = corpusmill(
        "hmm", "eval", tmp_path / "gold", "--model", tmp_path / "model", "-o", tmp_path / "o", "--json"
    )
    summary = json.loads(out)
    assert (summary["accuracy"], summary["f1"], summary["confusions"]) == (0.75, 0.5, {"B-PER as B-LOC": 1})
    cells = [tuple(row.values()) for row in load(tmp_path / "o").table("confusion").to_pylist()]
    assert cells == [("B-PER", "B-LOC", 1), ("B-PER", "B-PER", 1), ("O", "O", 2)]


def test_faults_are_one_message_and_leave_no_artifact(corpusmill, model, examples, tmp_path):
    (empty := tmp_path / "empty.txt").touch()
    for arguments, message in [
        (("train", empty), "has no sentences"),
        (("train", examples / "corpus.txt"), "corpus.txt, line"),
        (("train", empty, "--tags", "colour"), "give upos, xpos"),
        (("eval", examples / "hmm-entities.conll", "--model", model), "tags that the model lacks"),
        (("tag", empty, "--model", examples), "no corpusmill manifest"),
    ]:
        code, _, error = corpusmill("hmm", *arguments, "-o", tmp_path / "out")
        assert code in (2, 3) and message in error
        assert not (tmp_path / "out").exists()


def test_the_jobs_agree_with_training_in_process(data, tmp_path):
    train, test = data / "vietnamese/train.conllu", data / "vietnamese/test.conllu"
    HmmTrain(inputs=train, output=tmp_path / "model", tags="XPOS").run(["--block_bytes=50000"])
    summary = HmmEval(inputs=test, model=tmp_path / "model").run(["--block_bytes=50000"])
    assert summary["accuracy"] == evaluate(Tagger.train(read(train, "xpos")), read(test, "xpos"))[0].tags.accuracy
