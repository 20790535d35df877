"""A PCFG from a treebank: annotate, binarise head-outward, count, and divide."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from corpusmill.core.cky.grammar import LEXICON, RULES, Grammar, table_of
from corpusmill.core.cky.heads import head_child
from corpusmill.core.errors import InputError
from corpusmill.core.treebank.brackets import format_tree, read_trees
from corpusmill.core.treebank.trees import ROOT, Tree, normalise

_VERB_FORMS = dict.fromkeys(["VBZ", "VBD", "VBP", "MD"], "finite") | {tag: tag for tag in ["VB", "VBG", "VBN", "TO"]}
_AUXILIARIES = dict.fromkeys(["am", "are", "be", "been", "being", "is", "was", "were", "'m", "'re", "'s"], "be") | (
    dict.fromkeys(["had", "has", "have", "having", "'d", "'ve"], "have")
)


class Annotation(NamedTuple):
    """How much context a symbol holds, after Klein and Manning (2003)."""

    vertical: int = 2  # 1 is the label alone, 2 adds its parent, and so on.
    horizontal: int | None = 1  # The siblings that binarisation remembers; None is all.
    splits: bool = True


PLAIN = Annotation(vertical=1, horizontal=None, splits=False)


class Production(NamedTuple):
    """A rule, or with `word` an entry of the lexicon. A field that does not apply is empty."""

    parent: str
    label: str
    left: str = ""
    right: str = ""
    word: str = ""


class _Node(NamedTuple):
    """What a parent needs to know of an annotated child."""

    symbol: str
    label: str
    head_tag: str
    has_verb: bool
    ends_in_noun_phrase: bool


def read_treebank(lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
    """Normalised trees and their first lines. A tree of nothing but traces is a root without children."""
    for line, written in read_trees(lines, source):
        tree = normalise(written)
        pending = [tree] if tree else []
        while pending:
            node = pending.pop()
            subtrees = [child for child in node.children if isinstance(child, Tree)]
            if not node.label or not (node.is_tag or len(subtrees) == len(node.children)):
                raise InputError(
                    f"{source}, tree at line {line}: {format_tree(node)[:60]} is neither (TAG word) nor "
                    "(LABEL subtrees). Label every bracket below the root, and give each word a tag of its own."
                )
            pending += subtrees
        yield line, tree or Tree(ROOT, ())


def count_productions(trees: Iterable[Tree], annotation: Annotation) -> Counter[Production]:
    """The additive statistics of normalised trees."""
    counts: Counter[Production] = Counter()
    for tree in trees:
        counts.update(_productions(tree, annotation))
    return counts


def estimate(counts: Counter[Production]) -> Grammar:
    """Relative frequencies."""
    totals: Counter[str] = Counter()
    for production, count in counts.items():
        totals[production.parent] += count
    rules, lexicon = [], []
    for (parent, label, left, right, word), count in sorted(counts.items()):
        if word:
            lexicon.append((parent, label, word, count, count / totals[parent]))
        else:
            rules.append((parent, label or None, left, right or None, count / totals[parent]))
    return Grammar(ROOT, table_of(rules, RULES), table_of(lexicon, LEXICON))


def _productions(tree: Tree, annotation: Annotation) -> Iterator[Production]:
    # Parents come before their children in this list, so read backwards it is bottom-up.
    nodes: list[tuple[Tree, tuple[str, ...]]] = [(tree, ())]
    for node, above in nodes:
        ancestors = (node.label, *above[: annotation.vertical])
        nodes += [(child, ancestors) for child in node.children if isinstance(child, Tree)]
    done: list[_Node] = []
    taken = 0
    for node, above in reversed(nodes):
        label, first = node.label, node.children[0]
        context = "".join(f"^{ancestor}" for ancestor in above[: annotation.vertical - 1])
        if isinstance(first, str):
            symbol = label + context + (_tag_split(label, first, above) if annotation.splits else "")
            done.append(_Node(symbol, label, label, label in _VERB_FORMS and label != "TO", False))
            yield Production(symbol, label, word=first)
            continue
        children = done[taken : taken + len(node.children)][::-1]
        taken += len(children)
        head = head_child(label, tuple(child.label for child in children))
        kind, content = _phrase_splits(node, children, head) if annotation.splits and above else ("", "")
        symbol = label + context + kind + content
        has_verb, ends_in_noun_phrase = any(child.has_verb for child in children), children[-1].ends_in_noun_phrase
        done.append(_Node(symbol, label, children[head].head_tag, has_verb, ends_in_noun_phrase or label == "NP"))
        symbols = [child.symbol for child in children]
        yield from _binarise(symbol, label, f"@{label}{kind} ", symbols, head, annotation.horizontal)


def _tag_split(tag: str, word: str, above: tuple[str, ...]) -> str:
    if tag == "IN":  # Prepositions differ by what their phrase attaches to.
        return "".join(f"~{grandparent}" for grandparent in above[1:2])
    auxiliary = tag.startswith("VB") and _AUXILIARIES.get(word.lower().replace("’", "'"))
    return f"~{auxiliary}" if auxiliary else ""


def _phrase_splits(node: Tree, children: Sequence[_Node], head: int) -> tuple[str, str]:
    """Marks for the kind of phrase, which its binarised parts share, and for its content, which they do not."""
    label, first, labels = node.label, node.children[0], [child.label for child in children]
    form = _VERB_FORMS.get(children[head].head_tag)
    kind = {
        "~unary": len(children) == 1 and isinstance(first, Tree) and not first.is_tag,
        f"~{form}": label == "VP" and form is not None,
        "~possessive": label == "NP" and labels[-1] == "POS",
        "~subjectless": label == "S" and labels[head] == "VP" and "NP" not in labels[:head],
    }
    content = {
        "~verb": label not in ("S", "VP") and any(child.has_verb for child in children),
        "~recursive": label == "NP" and children[-1].ends_in_noun_phrase,
    }
    return "".join(filter(kind.get, kind)), "".join(filter(content.get, content))


def _binarise(
    parent: str, label: str, stem: str, children: Sequence[str], head: int, horizontal: int | None
) -> Iterator[Production]:
    """The head takes its right siblings, nearest first, and then its left ones. The rules come from the top down.

    An added symbol is named for the siblings that were last split off, with `<` or `>` for their side.
    """
    first, last = 0, len(children) - 1
    if first == last:
        yield Production(parent, label, children[0])
    history: list[str] = []
    while first < last:
        on_left = first < head
        sibling = children[first if on_left else last]
        first, last = (first + 1, last) if on_left else (first, last - 1)
        history.append(("<" if on_left else ">") + sibling)
        if horizontal is not None and len(history) > horizontal:
            del history[0]
        rest = children[head] if first == last else stem + " ".join(history)
        yield Production(parent, label, sibling, rest) if on_left else Production(parent, label, rest, sibling)
        parent, label = rest, ""
