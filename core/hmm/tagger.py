"""The tagger, estimated from the two tables of counts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Flags, Ints, Longs, look_up, numbers, whole
from corpusmill.core.hmm import bio
from corpusmill.core.hmm.counts import (
    CAPITALISED,
    LEXICON,
    PLAIN,
    TRIGRAMS,
    WordClasses,
    choose_classes,
    count_trigrams,
    count_words,
    table_of,
)
from corpusmill.core.hmm.emissions import Emissions
from corpusmill.core.hmm.transitions import estimate_transitions, state_prior
from corpusmill.core.hmm.viterbi import decode
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.treebank.sentences import Sentence

BEAM = 8.0


class Tagging(NamedTuple):
    tags: Ints  # of each token, as places in `Tagger.tags`
    known: Flags  # of each distinct word
    cut: Flags  # of each sentence


class Tagger:
    """`tags[0]` is the sentence boundary. Tagging is safe from many threads."""

    def __init__(self, lexicon: pa.Table, trigrams: pa.Table, order: int = 3) -> None:
        self.tags: list[str] = sorted(trigrams["tag2"].unique().to_pylist())
        self.names = pa.array(self.tags, pa.large_string())
        self.is_bio = bio.is_bio(self.tags[1:])
        classes = WordClasses(sorted(set(trigrams["class3"].unique().to_pylist()) - {PLAIN, CAPITALISED}))
        size = len(self.tags)
        keys = np.stack(
            [
                _places(trigrams[f"class{n}"], classes.names) * size + _places(trigrams[f"tag{n}"], self.tags)
                for n in "123"
            ]
        )
        # Every tag has a plain state, which stands in for the classes that it was never seen with.
        seen = np.union1d(np.arange(size), keys[2])
        states = np.tile(np.arange(size, dtype=np.int32), len(classes.names))
        states[seen] = np.arange(len(seen))
        events, counts = states[keys].astype(np.int64), numbers(trigrams["count"])
        allowed = bio.allowed_pairs(self.tags)
        self.state_tags = (seen % size).astype(np.int32)
        self.transitions = estimate_transitions(events, counts, seen % size, allowed, order)
        self.emissions = Emissions(
            whole(lexicon["word"]),
            _places(lexicon["tag"], self.tags),
            numbers(lexicon["count"]),
            classes,
            states.reshape(-1, size),
            state_prior(events, counts, len(seen)),
            np.asarray(allowed.all(0)),
        )

    @classmethod
    def train(cls, sentences: Iterable[Sentence], order: int = 3) -> "Tagger":
        """Count and estimate in this process."""
        sentences = list(sentences)
        lexicon = count_words(sentences)
        trigrams = count_trigrams(sentences, choose_classes(lexicon))
        return cls(table_of(lexicon, LEXICON), table_of(trigrams, TRIGRAMS), order)

    def tag_tokens(self, tokens: Tokens, *, exact: bool = False) -> Tagging:
        candidates, known = self.emissions.of(tokens.words)
        states, cut = decode(self.transitions, candidates, tokens.ids, tokens.offsets, np.inf if exact else BEAM)
        return Tagging(look_up(self.state_tags, states), known, cut)


def _places(column: pa.ChunkedArray, names: Sequence[str]) -> Longs:
    return WordIndex(pa.array(names, pa.large_string())).find(column).astype(np.int64)
