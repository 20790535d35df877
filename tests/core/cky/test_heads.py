import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.cky.heads import dependencies, is_projective
from corpusmill.core.errors import InputError
from corpusmill.core.treebank.brackets import parse_tree, read_trees


@st.composite
def dependency_trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(2, 9)))))
    heads = {word: draw(st.sampled_from(order[:at])) if at else 0 for at, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


@given(dependency_trees())
def test_projective_means_that_a_head_dominates_all_words_under_its_arc(heads):
    def dominates(head, word):
        return word == head or (word != 0 and dominates(head, heads[word - 1]))

    arcs = list(enumerate(heads, 1))
    expected = all(dominates(head, at) for word, head in arcs for at in range(min(word, head) + 1, max(word, head)))
    assert is_projective(heads) == expected


@pytest.mark.parametrize(("heads", "message"), [([0, 3, 2], "own ancestor"), ([1], "own ancestor"), ([0, 5], "head 5")])
def test_heads_that_are_no_tree_are_refused(heads, message):
    with pytest.raises(InputError, match=message):
        is_projective(heads)


@pytest.mark.parametrize(
    ("text", "heads"),
    [
        ("(S (NP (DT the) (NN owl)) (VP (VBD sat) (PP (IN on) (NP (PRP it)))) (. .))", [2, 3, 0, 3, 4, 3]),
        ("(NP (NP (NNP Mara) (POS 's)) (JJ old) (NN boat))", [2, 4, 4, 0]),
        ("(NP (NNS owls) (CC and) (NNS foxes))", [0, 1, 1]),
        ("(S (NP (PRP we)) (VP (MD will) (VP (VB go))))", [2, 0, 2]),
        ("(Phrase (, ,) (A a) (B b))", [2, 0, 2]),
        ("(VP (Verb saw) (NP (Det a) (Nominal (Adj red) (Noun kite))))", [0, 4, 4, 1]),
        ("(S at (N noon))", [0, 1]),
    ],
)
def test_known_heads(text, heads):
    assert dependencies(parse_tree(text)) == heads


def test_every_tree_gives_a_projective_tree_with_one_root(data):
    for _, tree in read_trees((data / "gum/dev.ptb").read_text().splitlines(), "dev.ptb"):
        heads = dependencies(tree)
        assert heads.count(0) == 1 and is_projective(heads)
