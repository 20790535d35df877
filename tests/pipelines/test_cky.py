import json
import math
import re

import nltk
import pytest

from corpusmill.core import load
from corpusmill.core.treebank.conllu import read_conllu
from corpusmill.pipelines import CkyEval, CkyParse, CkyProjectivity, CkyTrain


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("cky") / "pcfg"
    assert CkyTrain(inputs=examples / "cky-train.ptb", output=path).run()["sentences"] == 12
    return path


def test_every_sentence_gets_a_row_and_a_status(examples, tmp_path):
    text = tmp_path / "in.txt"
    text.write_text("I shot an elephant\n" + "my " * 675 + "\nan aardvark (shot)\n")
    grammar = examples / "cky-grammar.pcfg"
    summary = CkyParse(inputs=text, grammar=grammar, output=tmp_path / "out").run(["--block_bytes=16"])
    assert [summary[key] for key in ("sentences", "parsed", "too_long", "no_parse", "oov")] == [3, 1, 1, 1, 3]
    rows = list(load(tmp_path / "out").rows())
    assert [(row["status"], len(row["tags"])) for row in rows] == [("ok", 4), ("too_long", 675), ("no_parse", 5)]
    assert rows[0] == {
        "document": "in.txt:1",
        "position": 0,
        "status": "ok",
        "words": ["I", "shot", "an", "elephant"],
        "tags": ["NP", "V", "Det", "N"],
        "heads": [2, 0, 4, 2],
        "tree": "(S (NP I) (VP (V shot) (NP (Det an) (N elephant))))",
        "log_probability": pytest.approx(math.log(0.2 * 0.6 * 0.7 * 0.5 * 0.5)),
    }
    assert rows[2]["tree"] == "(S (Det an) (X aardvark) (X -LRB-) (V shot) (X -RRB-))"


def test_exports_and_the_loaded_model_agree_with_the_table(corpusmill, model, tmp_path):
    sentences = ["The baker lifted the old stone.", "They waited (briefly) in the yard."]
    (tmp_path / "in.txt").write_text("\n".join(sentences))
    assert corpusmill("cky", "parse", tmp_path / "in.txt", "--model", model, "-o", tmp_path / "out")[0] == 0
    rows = list(load(tmp_path / "out").rows())
    for to in ("ptb", "conllu"):
        assert corpusmill("export", tmp_path / "out", tmp_path / to, "--to", to)[0] == 0
    trees = map(nltk.Tree.fromstring, (tmp_path / "ptb").read_text().splitlines())
    assert [[tag for _, tag in tree.pos()] for tree in trees] == [row["tags"] for row in rows]
    read = read_conllu((tmp_path / "conllu").read_text().splitlines(), "conllu", "xpos")
    assert [(list(one.words), one.heads) for one in read] == [(row["words"], row["heads"]) for row in rows]
    parses = load(model).parse_all([sentences[0], rows[1]["words"]])
    assert [parse.log_probability for parse in parses] == [row["log_probability"] for row in rows]
    assert load(model).parse(sentences[0]) == parses[0]
    assert "ROOT ─ S ┬ NP ┬ DT ─ The" in corpusmill("show", tmp_path / "out")[1]


def test_eval_leaves_long_sentences_out_of_the_score(corpusmill, examples, model, tmp_path):
    arguments = ("cky", "eval", examples / "cky-test.ptb", "--model", model, "--max-length", 7, "--json")
    summary = json.loads(corpusmill(*arguments, "-o", tmp_path / "out")[1])
    assert (summary["f1"], summary["sentences"], summary["too_long"]) == (1, 2, 1)
    assert [row["gold_brackets"] for row in load(tmp_path / "out").rows()] == [4, 5, 0]


def test_a_stored_grammar_parses_like_its_file(examples, tmp_path):
    CkyTrain(grammar=examples / "cky-grammar.pcfg", output=tmp_path / "pcfg").run()
    (tmp_path / "gold.ptb").write_text("(S (NP I) (VP (V shot) (NP (Det an) (N elephant))))\n(())\n(S (V in) (V in))")
    stored = CkyEval(inputs=tmp_path / "gold.ptb", model=tmp_path / "pcfg").run()
    assert stored == CkyEval(inputs=tmp_path / "gold.ptb", grammar=examples / "cky-grammar.pcfg").run()
    assert (stored["coverage"], stored["empty"]) == (0.5, 1)


def test_projectivity(examples, tmp_path):
    CkyProjectivity(inputs=examples / "cky-dependencies.conllu", output=tmp_path / "out").run()
    assert load(tmp_path / "out").table("sentences")["projective"].to_pylist() == [True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train -o out", "either treebanks or --grammar"),
        ("train cky-train.ptb --plain --vertical 3 -o out", "vertical has no effect with --plain"),
        ("train cky-sentences.txt -o out", "line 1: 'I' is outside any tree"),
        ("parse cky-sentences.txt -o out", "either --model DIR or --grammar"),
        ("parse cky-sentences.txt --grammar cky-sentences.txt -o out", "line 1: .* is not a rule"),
        ("parse cky-sentences.txt --grammar cky-grammar.pcfg --max-length 99999 -o out", "Choose from 1 to"),
        ("eval cky-test.ptb --grammar cky-grammar.pcfg --max-length 2", "no tree of 1 to 2 words"),
        ("projectivity cky-test.ptb", "has no heads"),
    ],
)
def test_mistakes_name_their_cause(corpusmill, examples, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    code, _, errors = corpusmill("cky", *(examples / a if a.startswith("cky-") else a for a in arguments.split()))
    assert code in (2, 3) and re.search(message, errors)
    assert not (tmp_path / "out").exists()
