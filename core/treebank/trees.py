"""Constituency trees. Every walk is a loop, so the depth of a tree has no limit."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

ROOT = "ROOT"
TRACE = "-NONE-"

Result = TypeVar("Result")

_ROOT_LABELS = frozenset({"", ROOT, "TOP", "S1", "VROOT"})
_CATEGORY = re.compile(r"-[^-]+-|.[^-=]*")


class Tree(NamedTuple):
    """A label over subtrees and words. A node over exactly one word is that word's tag."""

    label: str
    children: tuple["Tree | str", ...]

    @property
    def is_tag(self) -> bool:
        return len(self.children) == 1 and isinstance(self.children[0], str)

    def tagged(self) -> list[tuple[str, str]]:
        """Each word with the label just above it, in order."""
        pairs = []
        pending: list[tuple[Tree | str, str]] = [(self, "")]
        while pending:
            node, above = pending.pop()
            if isinstance(node, str):
                pairs.append((node, above))
            else:
                pending.extend([(child, node.label) for child in reversed(node.children)])
        return pairs

    def words(self) -> list[str]:
        return [word for word, _ in self.tagged()]

    def fold(self, word: Callable[[str], Result], node: Callable[["Tree", list[Result]], Result]) -> Result:
        """Reduce bottom-up and left to right: `node` gets a subtree and the results of its children."""
        path: list[tuple[Tree, Iterator[Tree | str], list[Result]]] = [(self, iter(self.children), [])]
        while True:
            tree, children, results = path[-1]
            for child in children:
                if not isinstance(child, str):
                    path.append((child, iter(child.children), []))
                    break
                results.append(word(child))
            else:
                path.pop()
                result = node(tree, results)
                if not path:
                    return result
                path[-1][2].append(result)


def category(label: str) -> str:
    """A phrase label without function tags and indices: `NP-SBJ-1` and `NP=2` give `NP`."""
    match = _CATEGORY.match(label)
    return match.group() if match else label


def normalise(tree: Tree, *, keep_functions: bool = False) -> Tree | None:
    """The tree without traces and function tags, under one `ROOT`. None if it has no words.

    Part-of-speech tags stay whole, since a hyphen is part of the tag in many tagsets (`NN-TL`).
    """

    def prune(node: Tree, results: list[Tree | str | None]) -> Tree | None:
        children = tuple(child for child in results if child is not None)
        if node.label == TRACE or not children:
            return None
        return Tree(node.label if keep_functions or node.is_tag else category(node.label), children)

    pruned: Tree | str | None = tree.fold(str, prune)
    if not isinstance(pruned, Tree):
        return None
    while pruned.label in _ROOT_LABELS and not pruned.is_tag:
        first = pruned.children[0]
        if len(pruned.children) > 1 or isinstance(first, str):
            return Tree(ROOT, pruned.children)
        pruned = first
    return Tree(ROOT, (pruned,))
