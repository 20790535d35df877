import math
import random

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.core.cky.notation import read_grammar, undefined_symbols
from corpusmill.core.cky.parsed import _spell, _spell_flat
from corpusmill.core.cky.parser import Parser
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.treebank.brackets import format_tree

PAJAMAS = """
S -> NP VP [1.0]
PP -> P NP [1.0]
NP -> Det N [{plain}] | Det N PP [{noun}] | 'I' [0.2]
VP -> V NP [{short}] | VP PP [{verb}]
Det -> 'an' [0.5] | 'my' [0.5]
N -> 'elephant' [0.5] | 'pajamas' [0.5]
V -> 'shot' [1.0]
P -> 'in' [1.0]
"""


def parser_of(text):
    return Parser(read_grammar(text.split("\n"), "g.cfg"))


def random_grammar(rng):
    """Any child may be any symbol or word, so unary cycles and left recursion are common."""
    symbols = list("SABC")
    lines = []
    for parent in symbols:
        choices = [*symbols, *symbols, "'a'", "'b'"]
        sides = {" ".join(rng.choices(choices, k=rng.choice([1, 1, 2, 2, 3, 4]))) for _ in range(4)}
        weights = {side: rng.randint(1, 9) for side in sorted({*sides, rng.choice(["'a'", "'b'"])})}
        total = sum(weights.values())
        lines.append(f"{parent} -> " + " | ".join(f"{side} [{weight / total}]" for side, weight in weights.items()))
    return "\n".join(lines)


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 2**32), st.lists(st.text("ab", min_size=1, max_size=6).map(list), min_size=1, max_size=5))
def test_best_probability_is_that_of_nltk(seed, sentences):
    text = random_grammar(random.Random(seed))
    grammar = nltk.PCFG.fromstring(text)
    weights = {(rule.lhs(), rule.rhs()): rule.prob() for rule in grammar.productions()}
    for words, parse in zip(sentences, parser_of(text).parse(sentences), strict=True):
        covered = all(f"'{word}'" in text for word in words)
        expected = list(nltk.ViterbiParser(grammar).parse(words)) if covered else []
        assert parse.tree.words() == words
        assert parse.status == ("ok" if expected else "no_parse")
        if expected:
            assert parse.log_probability == pytest.approx(math.log(expected[0].prob()), abs=1e-5)
            used = nltk.Tree.fromstring(format_tree(parse.tree)).productions()
            assert parse.log_probability == pytest.approx(sum(math.log(weights[r.lhs(), r.rhs()]) for r in used))


@pytest.mark.parametrize("seed", range(5))
def test_a_parse_does_not_depend_on_its_batch(seed):
    rng = random.Random(seed)
    parser = parser_of(random_grammar(rng))
    sentences = [rng.choices("ab", k=rng.choice([0, 1, 2, 7, 20, 64, 65, 90])) for _ in range(60)]
    assert parser.parse(sentences) == [parser.parse([words])[0] for words in sentences]


@pytest.mark.parametrize(
    ("noun", "verb", "expected"),
    [
        (0.1, 0.6, "(VP (VP (V shot) (NP (Det an) (N elephant))) (PP (P in) (NP (Det my) (N pajamas))))"),
        (0.5, 0.1, "(VP (V shot) (NP (Det an) (N elephant) (PP (P in) (NP (Det my) (N pajamas)))))"),
    ],
)
def test_weights_decide_the_attachment(noun, verb, expected):
    parser = parser_of(PAJAMAS.format(plain=0.8 - noun, noun=noun, short=1 - verb, verb=verb))
    [parse] = parser.parse([["I", "shot", "an", "elephant", "in", "my", "pajamas"]])
    assert format_tree(parse.tree) == f"(S (NP I) {expected})"


def test_a_cycle_of_certain_rules_ends():
    [parse] = parser_of("S -> A [1.0]\nA -> B [1.0]\nB -> A [1.0] | 'x' [0.005]").parse([["x"]])
    assert (format_tree(parse.tree), parse.log_probability) == ("(S (A (B x)))", math.log(0.005))


def test_failures_get_a_flat_tree_and_a_status():
    parses = parser_of("S -> N V\nN -> 'owls'\nV -> 'hoot'").parse([["hoot", "loudly"], ["owls"] * 675, []])
    assert [(parse.status, parse.log_probability) for parse in parses] == [
        ("no_parse", None),
        ("too_long", None),
        ("empty", None),
    ]
    assert format_tree(parses[0].tree) == "(S (V hoot) (X loudly))"
    assert parses[1].tree.tagged() == [("owls", "N")] * 675


@given(st.lists(st.sampled_from(["owls", "hoot", "(", "a b", "and"]), max_size=8))
def test_a_flat_tree_is_spelled_like_any_other(words):
    [parse] = parser_of("S -> NN VB CC X\nNN -> 'owls'\nVB -> 'hoot'\nCC -> 'and'\nX -> 'x'").parse([words])
    assert parse.status != "ok"
    assert _spell_flat(parse.tree) == _spell(parse.tree)


def test_a_length_limit_past_the_chart_limit_is_refused():
    with pytest.raises(UsageError, match="Choose from 1 to"):
        parser_of("S -> S S | 'a'").parse([["a"]], max_length=1_000_000)


def test_notation_takes_directives_comments_and_continued_lines():
    text = "\ufeff# owls\r\nN -> \"o'clock\" | '#' | '|'  # marks\r\n\r\n% start S\r\nS->'at' \\\r\n  N | lost\r\n"
    parser = parser_of(text)
    [parse] = parser.parse([["at", "o'clock"]])
    assert (format_tree(parse.tree), parse.log_probability) == ("(S at (N o'clock))", pytest.approx(math.log(1 / 6)))
    assert undefined_symbols(parser.grammar) == ["lost"]


def test_a_grammar_of_words_alone():
    assert parser_of("S -> 'yes' | 'no'").parse([["no"]])[0].log_probability == math.log(0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a'\nS = 'b'", "line 2: .* is not a rule"),
        ("S -> 'a' |", "line 1: S has an empty alternative"),
        ("S -> 'a' [0.5] | 'b' [0.2]", "line 1: the probabilities of S sum to 0.7"),
        ("S -> A [1.0]\nA -> 'a'", "line 2: some rules have"),
        ("S -> 'a' [0,5]", "line 1: did not expect '\\[0,5]'"),
        ("S -> 'a' [0.5.1]", "line 1: did not expect"),
        ("S -> 'a", "line 1: did not expect"),
        ("S -> dog", "Put words in quotes"),
        ("", "no rule with a word"),
        ("%start T\nS -> 'a'", "start symbol T has no rule"),
    ],
)
def test_bad_grammars_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parser_of(text)
