from corpusmill.core.cky.drawing import draw
from corpusmill.core.treebank.brackets import parse_tree


def test_branches_line_up():
    assert draw(parse_tree("(S (NP (D the) (N owl)) (VP (V sat)) (. .))")).splitlines() == [
        "S ┬ NP ┬ D ─ the",
        "  │    └ N ─ owl",
        "  ├ VP ─ V ─ sat",
        "  └ . ─ .",
    ]
