import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import InputError
from corpusmill.core.treebank.brackets import format_tree, parse_tree, read_trees
from corpusmill.core.treebank.trees import Tree, normalise

MERGED = """\
*x* a banner *x*
( (S
    (NP-SBJ-1 (DT The) (NN kettle) )
    (VP (VBD was)
      (VP (VBN filled) (NP (-NONE- *-1) )
        (PRN=2 (-LRB- -LRB-) (RB twice) (-RRB- -RRB-) )))
    (# #) ))
(TOP (NP (NN-TL Tea))) (NP (NN Milk))
"""

labels = st.sampled_from(["S", "NP", "PRP$", ",", "-LRB-"])
trees = st.recursive(
    st.builds(Tree, labels, st.tuples(st.text("aé(#)\u00a0", min_size=1, max_size=3))),
    lambda inner: st.builds(Tree, labels, st.lists(inner, min_size=1, max_size=3).map(tuple)),
)


@pytest.mark.parametrize("text", [MERGED, "\ufeff" + MERGED.replace("\n", "\r\n")])
def test_merged_files_lose_traces_and_function_tags(text):
    found = [(line, format_tree(normalise(tree))) for line, tree in read_trees(text.split("\n"), "a.mrg")]
    assert found == [
        (
            2,
            "(ROOT (S (NP (DT The) (NN kettle)) (VP (VBD was) (VP (VBN filled) "
            "(PRN (-LRB- -LRB-) (RB twice) (-RRB- -RRB-)))) (# #)))",
        ),
        (8, "(ROOT (NP (NN-TL Tea)))"),
        (8, "(ROOT (NP (NN Milk)))"),
    ]


@pytest.mark.parametrize("text", ["(())", "( (S (-NONE- *)))"])
def test_a_tree_without_words_is_none(text):
    assert normalise(parse_tree(text)) is None


@given(trees)
def test_writing_and_reading_are_inverse(tree):
    assert parse_tree(format_tree(tree)) == tree


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (N a))\n(S (N b)\n(S (N c))", "a.ptb, line 2: .* lacks 1 closing"),
        ("(S (N a))\n(S (N b)))", r"a.ptb, line 2: '\)' is outside"),
        ("My trees\n(S (N a))", "a.ptb, line 1: 'My' is outside"),
    ],
)
def test_unbalanced_brackets_name_the_line(text, message):
    with pytest.raises(InputError, match=message):
        list(read_trees(text.split("\n"), "a.ptb"))


def test_depth_has_no_limit():
    text = "(S (N a) " * 3000 + "(N b)" + ")" * 3000
    assert format_tree(normalise(parse_tree(text))) == f"(ROOT {text})"
    assert len(parse_tree(text).words()) == 3001


def test_tags_agree_with_nltk(data):
    lines = (data / "gum/dev.ptb").read_text().splitlines()
    for line, (_, tree) in zip(lines, read_trees(lines, "dev.ptb"), strict=True):
        assert [tag for _, tag in tree.tagged()] == [tag for _, tag in nltk.Tree.fromstring(line).pos()]
