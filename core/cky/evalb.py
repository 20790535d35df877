"""Labelled bracket scores, by the conventions of EVALB's COLLINS.prm: statistics, sum, formula."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from corpusmill.core.cky.heads import PUNCTUATION
from corpusmill.core.errors import InputError
from corpusmill.core.treebank.trees import Tree, normalise

_SAME_LABEL = {"PRT": "ADVP"}


class BracketCounts(NamedTuple):
    """Additive statistics. `words` and `correct_tags` leave punctuation out."""

    sentences: int = 0
    matched: int = 0
    gold: int = 0
    predicted: int = 0
    crossing: int = 0
    exact: int = 0
    words: int = 0
    correct_tags: int = 0


def compare(gold: Tree, predicted: Tree) -> BracketCounts:
    """Score one parse. Roots, traces, function tags and the words that `gold` tags as punctuation do not count."""
    clean_gold, clean_predicted = normalise(gold), normalise(predicted)
    if not clean_gold or not clean_predicted or clean_gold.words() != clean_predicted.words():
        raise InputError(f"The trees must have the same words, not {gold.words()} and {predicted.words()}.")
    tags = [tag for _, tag in clean_gold.tagged()]
    kept = [tag not in PUNCTUATION for tag in tags]
    wanted, found = _brackets(clean_gold, kept), _brackets(clean_predicted, kept)
    crossing = sum(
        count
        for (_, start, end), count in found.items()
        if any(start < left < end < right or left < start < right < end for _, left, right in wanted)
    )
    guesses = zip(tags, clean_predicted.tagged(), kept, strict=True)
    correct = sum(keep and tag == guess for tag, (_, guess), keep in guesses)
    matched = (wanted & found).total()
    return BracketCounts(1, matched, wanted.total(), found.total(), crossing, int(wanted == found), sum(kept), correct)


def _brackets(tree: Tree, kept: list[bool]) -> Counter[tuple[str, int, int]]:
    brackets: Counter[tuple[str, int, int]] = Counter()
    keep, end = iter(kept), 0

    def word(_: str) -> int:
        nonlocal end
        end += (width := next(keep))
        return width

    def phrase(node: Tree, widths: list[int]) -> int:
        width = sum(widths)
        if width and not node.is_tag and node is not tree:
            brackets[_SAME_LABEL.get(node.label, node.label), end - width, end] += 1
        return width

    tree.fold(word, phrase)
    return brackets


def total(counts: Iterable[BracketCounts]) -> BracketCounts:
    return BracketCounts(*map(sum, zip(*counts, strict=True)))


def scores(counts: BracketCounts) -> dict[str, float]:
    """Fractions of 1, but for the mean number of crossing brackets. `accuracy` is that of the tags."""
    return {
        "precision": counts.matched / max(counts.predicted, 1),
        "recall": counts.matched / max(counts.gold, 1),
        "f1": 2 * counts.matched / max(counts.predicted + counts.gold, 1),
        "exact_match": counts.exact / max(counts.sentences, 1),
        "crossing_brackets": counts.crossing / max(counts.sentences, 1),
        "accuracy": counts.correct_tags / max(counts.words, 1),
    }
