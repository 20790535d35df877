"""Which tokeniser cuts raw text as a treebank does."""

from collections.abc import Iterable


def tokenizer_for(words: Iterable[str]) -> str:
    """`treebank` if the words show the Penn convention for contractions, and otherwise `words`."""
    return "words" if {"n't", "n’t"}.isdisjoint(words) else "treebank"
