"""Which tokeniser cuts raw text as a treebank does."""

from collections.abc import Iterable

from corpusmill.core.text.settings import TOKENIZERS


def tokenizer_for(words: Iterable[str]) -> str:
    """`treebank` if the words show the Penn convention for contractions, and otherwise `words`."""
    return "treebank" if "treebank" in TOKENIZERS and not {"n't", "n’t"}.isdisjoint(words) else "words"
