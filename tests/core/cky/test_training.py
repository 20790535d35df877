import math
import random
from collections import Counter

import nltk
import numpy as np
import pytest

from corpusmill.core.cky import evalb
from corpusmill.core.cky.parser import Parser
from corpusmill.core.cky.training import PLAIN, Annotation, count_productions, estimate, read_treebank
from corpusmill.core.errors import InputError
from corpusmill.core.treebank.brackets import format_tree

TREEBANK = """\
(S (NP (DT the) (JJ wise) (JJ old) (JJ grey) (NN owl)) (VP (VBD hooted) (ADVP (RB softly)) (ADVP (RB again))) (. .))
(S (NP (DT a) (NN fox)) (VP (VBD wanted) (S (VP (TO to) (VP (VB sleep))))) (. .))
(S (NP (NNP Mara)) (VP (VBD followed) (NP (DT the) (NN fox)) (ADVP (RB quietly))) (. .))
""".splitlines()


def trees_of(lines):
    return [tree for _, tree in read_treebank(lines, "t.ptb")]


def train(trees, annotation):
    return Parser(estimate(count_productions(trees, annotation)))


@pytest.mark.parametrize("annotation", [Annotation(), PLAIN, Annotation(3, 2), Annotation(2, 0, False)])
def test_trees_come_back_in_their_original_shape(annotation):
    trees = trees_of(TREEBANK)
    assert [parse.tree for parse in train(trees, annotation).parse([tree.words() for tree in trees])] == trees


def test_binarisation_grows_outward_from_the_head():
    counts = count_productions(trees_of(["(VP (A a) (B b) (VB v) (C c) (D d))"]), Annotation(1, 1, False))
    assert [(rule.parent, rule.left, rule.right) for rule in counts if rule.right] == [
        ("VP", "A", "@VP <A"),
        ("@VP <A", "B", "@VP <B"),
        ("@VP <B", "@VP >D", "D"),
        ("@VP >D", "VB", "C"),
    ]


def test_markovisation_allows_phrases_that_were_never_seen():
    words = [["the", "wise", "old", "grey", "old", "owl", "hooted", "softly", "again", "."]]
    [parse] = train(trees_of(TREEBANK), Annotation()).parse(words)
    assert "(NP (DT the) (JJ wise) (JJ old) (JJ grey) (JJ old) (NN owl))" in format_tree(parse.tree)


@pytest.mark.parametrize("seed", range(10))
def test_the_plain_grammar_is_the_treebank_pcfg(seed):
    rng = random.Random(seed)

    def grow(depth):
        if not depth or rng.random() < 0.3:
            return f"({rng.choice(['NN', 'VB'])} {rng.choice('xy')})"
        return f"({rng.choice(['NP', 'VP'])} {' '.join(grow(depth - 1) for _ in range(rng.randint(1, 4)))})"

    lines = [f"(ROOT {grow(2)})" for _ in range(12)]
    used = [rule for line in lines for rule in nltk.Tree.fromstring(line).productions()]
    weights = {(r.lhs(), r.rhs()): r.logprob() for r in nltk.induce_pcfg(nltk.Nonterminal("ROOT"), used).productions()}
    parser = train(trees_of(lines), PLAIN)
    for parse in parser.parse([tree.words() for tree in trees_of(lines)]):
        rules = nltk.Tree.fromstring(format_tree(parse.tree)).productions()
        syntax = sum(weights[rule.lhs(), rule.rhs()] for rule in rules if rule.is_nonlexical()) * math.log(2)
        words = sum(parser.lexicon.emissions([w])[0, parser.tags.index(tag)] for w, tag in parse.tree.tagged())
        assert parse.log_probability == pytest.approx(syntax + words)


def test_counts_add_up_in_any_order():
    trees = trees_of(TREEBANK)
    parts = sum((count_productions([tree], Annotation()) for tree in reversed(trees)), Counter())
    assert estimate(parts) == estimate(count_productions(trees, Annotation()))


def test_unknown_words_are_tagged_by_ending_shape_and_context():
    [parse] = train(trees_of(TREEBANK), Annotation()).parse([["Tomas", "chased", "the", "heron", "gladly", "."]])
    assert [tag for _, tag in parse.tree.tagged()] == ["NNP", "VBD", "DT", "NN", "RB", "."]


def test_every_word_has_a_tag_and_no_probability_exceeds_one():
    scores = train(trees_of(TREEBANK), Annotation()).lexicon.emissions(["", "the", "THE", "木", "3-0", "x" * 70_000])
    assert np.isfinite(scores.max(axis=1)).all() and (scores <= 0).all()


@pytest.mark.parametrize("text", ["(S (NP the (NN owl)))", "(S (NNP New York))", "(S ((NN a) (NN b)))"])
def test_malformed_trees_name_their_line(text):
    with pytest.raises(InputError, match=r"t\.ptb, tree at line 2"):
        trees_of([TREEBANK[0], text])


def test_annotation_beats_the_plain_grammar_on_gum(data):
    training, test = (trees_of((data / "gum" / name).read_text().splitlines()) for name in ("train.ptb", "test.ptb"))
    test = [tree for tree in test if len(tree.words()) <= 40]
    f1 = []
    for annotation in (PLAIN, Annotation()):
        parses = train(training, annotation).parse([tree.words() for tree in test])
        f1.append(evalb.scores(evalb.total(map(evalb.compare, test, (parse.tree for parse in parses))))["f1"])
    assert f1[1] >= f1[0] + 0.06
    assert sum(parse.status == "ok" for parse in parses) >= 0.995 * len(test)


@pytest.mark.parametrize("quotes", [("``", "''"), ("“", "”")])
def test_quotation_marks_keep_their_direction_in_another_spelling(quotes):
    parser = train(trees_of(["(S (`` “) (NN a) ('' ”))", "(S (`` \") (NN a) ('' \"))"]), PLAIN)
    assert [parser.tags[tag] for tag in parser.lexicon.emissions(quotes).argmax(axis=1)] == ["``", "''"]
