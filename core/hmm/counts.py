"""What training counts: (word, tag) pairs, and then trigrams of states. Both add up across blocks.

A state is a tag and a word class. Each of the most frequent words is a class of its own, so that the model learns what
follows `to` and what follows `of`. Any other word is `CAPITALISED` or `PLAIN`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Ints, numbers
from corpusmill.core.errors import InputError
from corpusmill.core.hmm.bio import open_spans
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.treebank.sentences import Sentence

BOUNDARY = ""
PLAIN, CAPITALISED = "", "Aa"  # Words as classes are in lower case, so neither can be mistaken for one.
MAX_TAGS = 2000
OWN_STATES = 600
OWN_CLASS_COUNT = 50

LEXICON = pa.schema({"word": pa.string(), "tag": pa.string(), "count": pa.int64()})
TRIGRAMS = pa.schema(
    {f"{part}{place}": pa.string() for place in "123" for part in ("tag", "class")} | {"count": pa.int64()}
)

Counts = Counter[tuple[str, ...]]


class WordClasses:
    """Numbers the classes: `PLAIN`, `CAPITALISED`, and then the words that have their own."""

    def __init__(self, own: Sequence[str]) -> None:
        self.names = [PLAIN, CAPITALISED, *own]
        self._own = WordIndex(pa.array(own, pa.large_string()))

    def of(self, words: pa.Array, lowered: pa.Array) -> Ints:
        own = self._own.find(lowered)
        return np.where(own >= 0, own + 2, numbers(pc.not_equal(words, lowered).cast(pa.int32())))


def count_words(sentences: Iterable[Sentence]) -> Counts:
    return Counter(chain.from_iterable(zip(each.words, open_spans(each.tags), strict=True) for each in sentences))


def choose_classes(lexicon: Counts) -> list[str]:
    """The frequent words that get a class of their own, in lower case. They add at most `OWN_STATES` states."""
    _check_tagset({word for word, _ in lexicon}, {tag for _, tag in lexicon})
    totals: Counter[str] = Counter()
    tags: dict[str, set[str]] = {}
    lowered = pc.utf8_lower(pa.array([word for word, _ in lexicon], pa.large_string())).to_pylist()
    for word, ((_, tag), count) in zip(lowered, lexicon.items(), strict=True):
        totals[word] += count
        tags.setdefault(word, set()).add(tag)
    frequent = sorted((-count, word) for word, count in totals.items() if count >= OWN_CLASS_COUNT and word)
    states = np.cumsum([len(tags[word]) for _, word in frequent])
    return [word for (_, word), used in zip(frequent, states, strict=True) if used <= OWN_STATES]


def count_trigrams(sentences: Sequence[Sentence], own: Sequence[str]) -> Counts:
    """Trigrams of (tag, class), with two boundaries before each sentence and one after."""
    classes = WordClasses(own)
    words = pa.array([word for each in sentences for word in each.words], pa.large_string())
    names = map(classes.names.__getitem__, classes.of(words, pc.utf8_lower(words)).tolist())
    counts: Counts = Counter()
    for each in sentences:
        tags = [BOUNDARY, BOUNDARY, *open_spans(each.tags), BOUNDARY]
        kinds = [PLAIN, PLAIN, *islice(names, len(each.words)), PLAIN]
        counts.update(zip(tags, kinds, tags[1:], kinds[1:], tags[2:], kinds[2:], strict=False))
    return counts


def table_of(counts: Counts, schema: pa.Schema) -> pa.Table:
    """The counts as a `LEXICON` or `TRIGRAMS` table, sorted by key."""
    table = pa.table([*zip(*counts, strict=True), list(counts.values())], schema=schema)
    return table.sort_by([(name, "ascending") for name in schema.names[:-1]])


def _check_tagset(words: set[str], tags: set[str]) -> None:
    if not tags:
        raise InputError("The treebank has no sentences. Give CoNLL-U, columns, word/TAG lines or bracketed trees.")
    if tags == {"_"}:
        raise InputError("Every tag is _, so this column of the treebank is empty. Choose another with --tags.")
    if BOUNDARY in tags:
        raise InputError("A word has an empty tag. Give every word a tag; in a tree, write it as (TAG word).")
    if len(tags) > MAX_TAGS:
        raise InputError(
            f"The treebank has {len(tags):,} different tags, such as {max(tags)!r}; the limit is {MAX_TAGS:,}. "
            "Check that --tags names the column of tags, or choose a coarser one."
        )
    if len(tags) > 2 * len(words) + 10:
        raise InputError(
            f"The treebank has {len(tags):,} different tags and only {len(words):,} different words, such as "
            f"{max(words)!r}. Put the words in the first column, or before the / of each word/TAG."
        )
