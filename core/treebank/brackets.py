"""Penn Treebank brackets (`.mrg`, `.ptb`), read and written."""

import re
from collections.abc import Iterable, Iterator

from corpusmill.core.errors import InputError
from corpusmill.core.treebank.trees import Tree

# Only ASCII blanks separate: a no-break space is part of its word.
_TOKEN = re.compile(r"[()]|[^() \t\r\n\f\v]+")
_COMMENTS = ("#", "*x*", ";", "%%")

# What cannot stand inside a bracketed word or label, and what is written in its place.
ESCAPES = {"(": "-LRB-", ")": "-RRB-"} | dict.fromkeys(" \t\r\n\f\v", "_")
_ESCAPE_TABLE = str.maketrans(ESCAPES)


def read_trees(lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
    """Each tree as written, with the number of its first line. `trees.normalise` removes traces and function tags.

    A tree may span lines or share one. A missing label is "". In words, `-LRB-` and `-RRB-` become parentheses.
    """
    labels: list[str] = []
    children: list[list[Tree | str]] = []
    opened, start = False, 0
    for number, line in enumerate(lines, 1):
        if not labels:
            line = line.removeprefix("\ufeff")
            if line.lstrip().startswith(_COMMENTS):
                continue
        for token in _TOKEN.findall(line):
            if token == "(":
                start = start if labels else number
                labels.append("")
                children.append([])
            elif not labels:
                raise InputError(
                    f"{source}, line {number}: {token[:40]!r} is outside any tree. "
                    "Check that the brackets before it balance, or begin the line with # if it is a comment."
                )
            elif token == ")":
                tree = Tree(labels.pop(), tuple(children.pop()))
                if labels:
                    children[-1].append(tree)
                else:
                    yield start, tree
            elif opened:
                labels[-1] = token
            else:
                children[-1].append(token.replace("-LRB-", "(").replace("-RRB-", ")"))
            opened = token == "("
    if labels:
        raise InputError(
            f"{source}, line {start}: the tree that starts here lacks {len(labels)} closing bracket(s). "
            "Close it, and write a literal parenthesis as -LRB- or -RRB-."
        )


def parse_tree(text: str) -> Tree:
    """The one tree in `text`."""
    trees = [tree for _, tree in read_trees([text], "the text")]
    if len(trees) != 1:
        raise InputError(f"Expected one bracketed tree, found {len(trees)} in {text[:60]!r}.")
    return trees[0]


def escape(text: str) -> str:
    return text.translate(_ESCAPE_TABLE)


def format_tree(tree: Tree) -> str:
    """The tree on one line."""
    return tree.fold(escape, lambda node, parts: f"({escape(node.label)} {' '.join(parts)})")
