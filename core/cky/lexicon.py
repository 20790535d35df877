"""Log P(word | tag) for any word: smoothed for a learnt grammar, exactly as given for a written one."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Doubles, Longs, gather_rows

_RARE = 5  # Words seen at most this often stand for the unknown ones.
_LONGEST_ENDING = 4
_UNSEEN_VOTE = 0.01  # For every tag, so that no word rules one out.
# How many observations each back-off is worth.
_ENDING_WEIGHT, _SPELLING_WEIGHT, _WORD_WEIGHT, _TAG_WEIGHT = 5.0, 1.0, 0.5, 1.0

# Spellings that differ between treebanks and raw text.
_SPELLINGS = {"``": "“", "''": "”", "’": "'", "‘": "'", "`": "'", "—": "--", "…": "..."} | {
    "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "\\/": "/", "\\*": "*",
}  # fmt: skip
_SPELLING = re.compile("|".join(map(re.escape, _SPELLINGS)))


def _plain(word: str) -> str:
    return _SPELLING.sub(lambda match: _SPELLINGS[match.group()], word).lower()


def _undirected(plain: str) -> str:
    return '"' if plain in ("“", "”") else plain


def _shape(word: str) -> str:
    if any(map(str.isalpha, word)):
        case = "AA" if word.isupper() else "Aa" if word[0].isupper() else "a"
    else:
        case = unicodedata.category(word[0]) if word else ""
    return case + "0" * any(map(str.isdigit, word)) + "-" * ("-" in word)


def _signatures(word: str) -> list[str]:
    """Ever narrower classes of the word: its shape, then its shape with longer and longer endings."""
    shape, lower = _shape(word) + " ", word.lower()
    return [shape] + [shape + lower[-size:] for size in range(1, min(_LONGEST_ENDING + 1, len(lower)))]


class _Counts:
    """A sparse table of values by key and column."""

    def __init__(self, keys: Sequence[str], columns: Longs, values: Doubles, width: int) -> None:
        self._row = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        cells = np.array([self._row[key] for key in keys], np.int64) * width + columns
        cells, inverse = np.unique(cells, return_inverse=True)
        self._width, self._columns, self._values = width, cells % width, np.bincount(inverse, values)
        self._starts = np.searchsorted(cells, np.arange(len(self._row) + 2) * width)

    def __getitem__(self, keys: Sequence[str]) -> Doubles:
        rows = np.array([self._row.get(key, len(self._row)) for key in keys], np.int64)
        starts, ends = self._starts[rows], self._starts[rows + 1]
        columns, values = (gather_rows(array, starts, ends)[0] for array in (self._columns, self._values))
        dense = np.zeros((len(keys), self._width))
        dense[np.repeat(np.arange(len(keys)), ends - starts), columns] = values
        return dense


def _back_off(counts: Doubles, prior: Doubles, weight: float) -> Doubles:
    smoothed: Doubles = (counts + weight * prior) / (counts.sum(axis=1, keepdims=True) + weight)
    return smoothed


class ClosedLexicon:
    """The words of a written grammar. Any other word has no tag."""

    def __init__(self, table: pa.Table, tags: Sequence[str]) -> None:
        columns = pc.index_in(table["tag"], pa.array(tags)).to_numpy()
        self._table = _Counts(table["word"].to_pylist(), columns, table["probability"].to_numpy(), len(tags))
        self.priors = np.zeros(len(tags))

    def emissions(self, words: Sequence[str]) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.log(self._table[words])


class OpenLexicon:
    """Estimates P(tag | word) down a chain of back-offs, and turns it round by Bayes' rule.

    The chain runs from the annotated tag (`NN^NP`) of the word, to its plain tag (`NN`), to that of the word in any
    case or spelling, to those of rare words with the same ending and shape.
    """

    def __init__(self, table: pa.Table, tags: Sequence[str]) -> None:
        table = table.sort_by([("word", "ascending"), ("tag", "ascending")])
        words, counts = table["word"].to_pylist(), table["count"].to_numpy().astype(np.float64)
        tag = pc.index_in(table["tag"], pa.array(tags)).to_numpy()
        names, label = np.unique(table["label"].to_pylist(), return_inverse=True)
        self._label = np.zeros(len(tags), np.int64)
        self._label[tag] = label
        tag_counts = np.bincount(tag, counts)
        self._share = tag_counts / np.bincount(label, counts)[self._label]
        self.priors = np.log(tag_counts)
        # More than `tag_counts` where a treebank uses one label for both tags and phrases.
        self._totals = tag_counts / np.bincount(tag, table["probability"].to_numpy())
        self._tags = _Counts(words, tag, counts, len(tags))
        self._labels = _Counts(words, label, counts, len(names))
        plain = list(map(_plain, words))
        self._plain = _Counts(plain, label, counts, len(names))
        self._undirected = _Counts(list(map(_undirected, plain)), label, counts, len(names))

        word = table["word"].combine_chunks().dictionary_encode().indices.to_numpy()
        frequency = np.bincount(word, counts)[word]
        rare = np.flatnonzero(frequency <= max(_RARE, frequency.min()))
        classes = [_signatures(words[entry]) for entry in rare]
        rare = np.repeat(rare, [len(keys) for keys in classes])
        votes = counts[rare] / frequency[rare]
        self._classes = _Counts([key for keys in classes for key in keys], label[rare], votes, len(names))
        self._unknown = (np.bincount(label[rare], votes, len(names)) + _UNSEEN_VOTE) / (
            votes.sum() + _UNSEEN_VOTE * len(names)
        )

    def emissions(self, words: Sequence[str]) -> Doubles:
        """Words by tags. A word that was never seen is given the probability of one seen once."""
        classes = [_signatures(word) for word in words]
        labels = self._unknown[None]
        for level in range(_LONGEST_ENDING + 1):
            keys = [keys[level] if level < len(keys) else "" for keys in classes]
            labels = _back_off(self._classes[keys], labels, _ENDING_WEIGHT)
        plain = list(map(_plain, words))
        own, alike = self._labels[words], self._plain[plain]
        labels = _back_off(self._undirected[list(map(_undirected, plain))] - alike, labels, _SPELLING_WEIGHT)
        labels = _back_off(own, _back_off(alike - own, labels, _SPELLING_WEIGHT), _WORD_WEIGHT)
        seen = self._tags[words]
        tags = _back_off(seen, labels[:, self._label] * self._share, _TAG_WEIGHT)
        frequency = np.maximum(seen.sum(axis=1, keepdims=True), 1)
        scores: Doubles = np.log(np.minimum(tags * frequency / self._totals, 1))
        return scores
