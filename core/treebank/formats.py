"""Tagged sentences from a treebank of any format, which is told from its first lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from corpusmill.core.treebank.brackets import read_trees
from corpusmill.core.treebank.columns import HEAD_LINES, read_columns
from corpusmill.core.treebank.conllu import read_conllu
from corpusmill.core.treebank.sentences import Sentence
from corpusmill.core.treebank.tagged import SEPARATORS, is_tagged, read_tagged
from corpusmill.core.treebank.trees import normalise

_CONLLU_WORD = re.compile(r"\d+(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}")
_TAGGED_LEAF = re.compile(r"\([^\s()]+[ \t]+[^\s()]+[ \t]*\)")


def read_sentences(lines: Iterable[str], source: str, tags: str | None = None) -> Iterator[Sentence]:
    """Stream the sentences of one file. `tags` chooses the column, in the formats that have columns."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    if head:
        head[0] = head[0].removeprefix("\ufeff")
    lines = chain(head, lines)
    sample = [line.strip(" \r\n") for line in head if line.strip() and not line.startswith("#")]
    if ".conllu" in source.lower().rpartition("/")[2] or _most(map(_CONLLU_WORD.match, sample)):
        return read_conllu(lines, source, tags)
    if any(line.startswith("(") for line in sample) and _most(map(_TAGGED_LEAF.search, sample), share=0.2):
        return _read_leaves(lines, source)
    for separator in SEPARATORS:
        if _most(is_tagged(line, separator) for line in sample):
            return read_tagged(lines, source, separator)
    return read_columns(lines, source, tags)


def _most(results: Iterable[object], share: float = 0.5) -> bool:
    passed = list(map(bool, results))
    return sum(passed) > share * len(passed)


def _read_leaves(lines: Iterable[str], source: str) -> Iterator[Sentence]:
    for line, tree in read_trees(lines, source):
        if clean := normalise(tree):
            words, tags = zip(*clean.tagged(), strict=True)
            yield Sentence(line, words, tags)
