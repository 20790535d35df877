import pytest

from corpusmill.core.cky.evalb import BracketCounts, compare, scores, total
from corpusmill.core.errors import InputError
from corpusmill.core.treebank.brackets import parse_tree


def counts(gold, predicted):
    return compare(parse_tree(gold), parse_tree(predicted))


def test_roots_traces_functions_punctuation_and_particles_make_no_difference():
    gold = "( (S (NP-SBJ (-NONE- *)) (VP (VB get) (PRT (RP up))) (X (. !))))"
    predicted = "(TOP (S (VP (VB get) (ADVP (RB up) (NN !)))))"
    assert counts(gold, predicted) == BracketCounts(1, 3, 3, 3, crossing=0, exact=1, words=2, correct_tags=1)


def test_repeated_and_crossing_brackets():
    found = counts("(S (NP (NP (A a) (B b))) (C c))", "(S (A a) (NP (B b) (C c)))")
    assert found == BracketCounts(1, matched=1, gold=3, predicted=2, crossing=1, exact=0, words=3, correct_tags=3)
    once = counts("(NP (NP (A a)))", "(NP (A a))")
    assert scores(total([found, once]))["f1"] == 2 * 2 / (5 + 3)


def test_nothing_scores_zero():
    assert set(scores(total([])).values()) == {0}


def test_different_words_are_refused():
    with pytest.raises(InputError, match="same words"):
        counts("(S (A a))", "(S (A b))")
