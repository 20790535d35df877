"""Head finding by the table of Collins (1999, appendix A), and the dependencies that it gives."""

import functools
import itertools
from collections.abc import Sequence

from corpusmill.core.errors import InputError
from corpusmill.core.treebank.trees import Tree

PUNCTUATION = frozenset({",", ":", "``", "''", "."})
_NEVER_HEAD = PUNCTUATION | {"-LRB-", "-RRB-", "HYPH", "NFP", "PUNCT", "PU"}

# Searches in order of priority, each from the left (<) or the right (>), for any of the labels joined by "|".
_NOUN_PHRASE = "> POS|NN|NNP|NNPS|NNS|NX|NML|JJR < NP > $|ADJP|PRN CD JJ|JJS|RB|QP"
_SEARCHES = {
    "ADJP": "< NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB",
    "ADVP": "> RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN",
    "CONJP": "> CC RB IN",
    "FRAG": ">",
    "LST": "> LS :",
    "NAC": "< NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW",
    "NML": _NOUN_PHRASE,
    "NN": _NOUN_PHRASE,
    "NP": _NOUN_PHRASE,
    "NX": _NOUN_PHRASE,
    "PP": "> IN TO VBG VBN RP FW <",
    "PRT": "> RP",
    "QP": "< $ IN NNS NN JJ RB DT CD NCD QP JJR JJS",
    "RRC": "> VP NP ADVP ADJP PP",
    "S": "< TO IN VP S SBAR ADJP UCP NP",
    "SBAR": "< WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG",
    "SBARQ": "< SQ S SINV SBARQ FRAG",
    "SINV": "< VBZ VBD VBP VB MD VP S SINV ADJP NP",
    "SQ": "< VBZ VBD VBP VB MD VP SQ",
    "UCP": ">",
    "VP": "< TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS NP",
    "WHADJP": "< CC WRB JJ ADJP",
    "WHADVP": "> CC WRB",
    "WHNP": "< WDT WP WP$ WHADJP WHPP WHNP >",
    "WHPP": "> IN TO FW",
}
# The labels of textbook grammars and of Universal Dependencies count as their nearest Penn tags.
_ALIASES = {
    alias: tag
    for tag, aliases in {
        "NN": "N NOM NOMINAL NOUN PRON PRONOUN PROPN PROPER-NOUN",
        "VB": "AUX V VERB",
        "IN": "ADP P PREP PREPOSITION",
        "JJ": "ADJ",
        "RB": "ADV",
        "CC": "CCONJ CONJ",
    }.items()
    for alias in aliases.split()
}


def find_head(label: str, labels: Sequence[str]) -> int:
    """The position of the head among a phrase's child labels. In a coordination it is the first conjunct."""
    label, *children = (_ALIASES.get(name.upper(), name) for name in (label, *labels))
    order = list(range(len(children)))
    for search in _SEARCHES.get(label, "<").split():
        if search in "<>":
            order.sort(reverse=search == ">")
            continue
        wanted = search.split("|")
        head = next((at for at in order if children[at] in wanted), None)
        if head is not None:
            break
    else:
        head = next((at for at in order if children[at] not in _NEVER_HEAD), order[0])
    if head >= 2 and children[head - 1] in ("CC", "CONJP"):
        return next((at for at in range(head - 2, -1, -1) if children[at] not in _NEVER_HEAD), head)
    return head


head_child = functools.lru_cache(maxsize=1 << 14)(find_head)


def dependencies(tree: Tree) -> list[int]:
    """Each word's head, as in CoNLL-U: words count from 1, and 0 marks the root."""
    heads: list[int] = []

    def word(_: str) -> tuple[str, int]:
        heads.append(0)
        return "", len(heads)

    def phrase(node: Tree, children: list[tuple[str, int]]) -> tuple[str, int]:
        if len(children) < 2:
            return node.label, children[0][1] if children else 0
        head = children[head_child(node.label, tuple([label for label, _ in children]))][1]
        for _, dependent in children:
            if dependent != head:
                heads[dependent - 1] = head
        return node.label, head

    tree.fold(word, phrase)
    return heads


def is_projective(heads: Sequence[int]) -> bool:
    """Whether no two arcs cross, the arc from the root included. `heads` is as in CoNLL-U, and must be a tree."""
    _check_tree(heads)
    arcs = sorted((min(head, word), -max(head, word)) for word, head in enumerate(heads, 1))
    open_ends: list[int] = []
    for start, negated_end in arcs:
        while open_ends and open_ends[-1] <= start:
            open_ends.pop()
        if open_ends and open_ends[-1] < -negated_end:
            return False
        open_ends.append(-negated_end)
    return True


def _check_tree(heads: Sequence[int]) -> None:
    for word, head in enumerate(heads, 1):
        if not 0 <= head <= len(heads):
            raise InputError(f"Word {word} has head {head}. Heads run from 1 to {len(heads)}, with 0 for the root.")
    first_seen = [-1, *itertools.repeat(0, len(heads))]
    for word in range(1, len(first_seen)):
        at = word
        while not first_seen[at]:
            first_seen[at], at = word, heads[at - 1]
        if first_seen[at] == word:
            raise InputError(f"Word {at} is its own ancestor, so these heads are not a tree. Break the cycle.")
