"""A CFG or PCFG in NLTK's notation, read and binarised."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from corpusmill.core.cky.grammar import LEXICON, RULES, Grammar, table_of
from corpusmill.core.errors import InputError

_SUM_TOLERANCE = 0.01
_TOKEN = re.compile(
    r"""(?P<arrow>->|→) | (?P<bar>\|) | (?P<word>"[^"]+"|'[^']+') | \[\s*(?P<weight>[\d.]+(?:[eE][-+]?\d+)?)\s*\]
    | (?P<symbol>[\w/](?:[\w/^<>$]|-(?!>))*) | (?P<comment>\#.*) | (?P<other>\S+)""",
    re.VERBOSE,
)


class _Rule(NamedTuple):
    """A word in `children` is kept in quotes, which no symbol has."""

    place: str
    parent: str
    children: tuple[str, ...]
    probability: float | None


def read_grammar(lines: Iterable[str], source: str) -> Grammar:
    """Read lines such as `NP -> Det N [0.7] | 'I' [0.3]`. Without weights, a symbol's rules are equally likely.

    The start symbol is the first rule's, unless a `%start` line names another.
    """
    start = None
    by_parent: dict[str, list[_Rule]] = defaultdict(list)
    for number, line in _statements(lines):
        if directive := re.fullmatch(r"%\s*start\s+(\S+)", line):
            start = directive[1]
        else:
            for rule in _read_line(line, f"{source}, line {number}"):
                by_parent[rule.parent].append(rule)
    rules = [rule for group in by_parent.values() for rule in group]
    if not any(_is_word(child) and rule.probability != 0 for rule in rules for child in rule.children):
        raise InputError(f"{source} has no rule with a word in it. Put words in quotes, as in N -> 'dog'.")
    start = start or rules[0].parent
    if start not in by_parent:
        raise InputError(f"{source}: the start symbol {start} has no rule. Add one, or change the %start line.")
    for rule in rules:
        if (rule.probability is None) != (rules[0].probability is None):
            raise InputError(f"{rule.place}: some rules have a [probability] and some do not. Give all one, or none.")
    return _binarise(start, {parent: _distribution(group) for parent, group in by_parent.items()})


def undefined_symbols(grammar: Grammar) -> list[str]:
    """Symbols that are used but have no rule, and so match nothing: often words that lack their quotes."""
    used = {*grammar.rules["left"].to_pylist(), *grammar.rules["right"].drop_null().to_pylist()}
    return sorted(used - {*grammar.rules["parent"].to_pylist(), *grammar.lexicon["tag"].to_pylist()})


def _is_word(child: str) -> bool:
    return child.startswith("'")


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Lines without blanks and comments. One that ends in a backslash goes on in the next."""
    text, start = "", 0
    for number, line in enumerate([*lines, ""], 1):
        start = start if text else number
        text += line.removeprefix("\ufeff").strip()
        if text.endswith("\\") and not text.startswith("#"):
            text = text[:-1] + " "
            continue
        if text.strip() and not text.startswith("#"):
            yield start, text
        text = ""


def _read_line(line: str, place: str) -> Iterator[_Rule]:
    tokens = [(match.lastgroup, match[match.lastgroup or 0]) for match in _TOKEN.finditer(line)]
    if [kind for kind, _ in tokens[:2]] != ["symbol", "arrow"]:
        raise InputError(f"{place}: {line[:60]!r} is not a rule. Write SYMBOL -> ..., or begin a comment with #.")
    parent, probability = tokens[0][1], None
    children: list[str] = []
    for kind, text in [*tokens[2:], ("bar", "|")]:
        if kind == "bar":
            if not children:
                raise InputError(
                    f"{place}: {parent} has an empty alternative, and CKY takes no empty rules. "
                    f"Remove it, and write the rules that use {parent} both with and without it."
                )
            yield _Rule(place, parent, tuple(children), probability)
            children, probability = [], None
        elif kind in ("symbol", "word") and probability is None:
            children.append(text if kind == "symbol" else f"'{text[1:-1]}'")
        elif kind == "weight" and probability is None and text.count(".") < 2 and text[:2] not in (".", ".e", ".E"):
            probability = float(text)
        elif kind != "comment":
            raise InputError(
                f"{place}: did not expect {text[:40]!r}. An alternative is symbols and 'quoted words', "
                "then an optional [0.5]; put | between alternatives."
            )


def _distribution(rules: list[_Rule]) -> dict[tuple[str, ...], float]:
    """One symbol's alternatives. Of two that are the same, only the likelier can be in a best parse."""
    if rules[0].probability is None:
        distinct = {rule.children for rule in rules}
        return dict.fromkeys(distinct, 1 / len(distinct))
    weighted = sorted((rule.probability or 0.0, rule.children) for rule in rules)
    total = sum(probability for probability, _ in weighted)
    if abs(total - 1) > _SUM_TOLERANCE + 1e-9 or weighted[-1][0] > 1:
        raise InputError(
            f"{rules[0].place}: the probabilities of {rules[0].parent} sum to {total:g}. Make them sum to 1."
        )
    return {children: probability for probability, children in weighted if probability}


def _binarise(start: str, alternatives: dict[str, dict[tuple[str, ...], float]]) -> Grammar:
    """Long rules share unlabelled symbols for their endings, and a word among symbols gets an unlabelled tag."""
    rules: dict[tuple[str, str, str], tuple[object, ...]] = {}
    lexicon: dict[tuple[str, str], tuple[object, ...]] = {}
    for symbol, distribution in alternatives.items():
        for children, probability in distribution.items():
            if len(children) == 1 and _is_word(children[0]):
                lexicon[symbol, children[0]] = symbol, symbol, children[0][1:-1], None, probability
                continue
            for word in filter(_is_word, children):
                lexicon[word, word] = word, None, word[1:-1], None, 1.0
            for at in range(max(len(children) - 1, 1)):
                parent = " ".join(children[at:]).join("()") if at else symbol
                rest = children[at + 1 :]
                right = " ".join(rest).join("()") if len(rest) > 1 else "".join(rest)
                label, weight = (None, 1.0) if at else (symbol, probability)
                rules[parent, children[at], right] = parent, label, children[at], right or None, weight
    return Grammar(
        start,
        table_of((rules[key] for key in sorted(rules)), RULES),
        table_of((lexicon[key] for key in sorted(lexicon)), LEXICON),
    )
