"""Trees drawn in text, with the root on the left and one word a line, so that long sentences stay narrow."""

from rich.cells import cell_len

from corpusmill.core.treebank.trees import Tree


def draw(tree: Tree) -> str:
    return "\n".join(tree.fold(lambda word: [word], _branch))


def _branch(node: Tree, children: list[list[str]]) -> list[str]:
    if not children:
        return [node.label]
    lines = []
    for position, child in enumerate(children):
        first, last = position == 0, position == len(children) - 1
        joint = ("─" if last else "┬") if first else ("└" if last else "├")
        lines += [f"{joint} {child[0]}", *(f"{' ' if last else '│'} {line}" for line in child[1:])]
    margin = " " * cell_len(node.label)
    return [f"{margin if number else node.label} {line}" for number, line in enumerate(lines)]
