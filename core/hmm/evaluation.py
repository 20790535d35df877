"""A tagger's answers against a treebank's, as counts that add up across blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import arrow
from corpusmill.core.errors import InputError
from corpusmill.core.hmm import bio
from corpusmill.core.hmm.tagger import Tagger, Tagging
from corpusmill.core.metrics.f1 import Confusion, count_labels, count_spans
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.treebank.sentences import Sentence


@dataclass(frozen=True)
class Evaluation:
    sentences: int = 0
    tags: Confusion = field(default_factory=Confusion)
    unknown: Confusion = field(default_factory=Confusion)
    """The tags of the words that training never saw."""
    spans: Confusion = field(default_factory=Confusion)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        return Evaluation(
            self.sentences + other.sentences,
            self.tags + other.tags,
            self.unknown + other.unknown,
            self.spans + other.spans,
        )

    def summary(self, tagset: Sequence[str]) -> dict[str, Any]:
        """Fractions of 1. Refuses a treebank that is empty, or mostly outside the model's `tagset`."""
        if not self.sentences:
            raise InputError("The treebank has no sentences. Give CoNLL-U, columns, word/TAG lines or bracketed trees.")
        ours = set(tagset)
        foreign = [(count, gold) for (gold, _), count in self.tags.cells.items() if gold not in ours]
        if 2 * (outside := sum(count for count, _ in foreign)) > self.tags.items:
            raise InputError(
                f"{outside:,} of {self.tags.items:,} words have tags that the model lacks, such as "
                f"{max(foreign)[1]!r}. Choose with --tags the column that holds tags like {tagset[-1]!r}."
            )
        known = self.tags.items - self.unknown.items
        summary: dict[str, Any] = {
            "sentences": self.sentences,
            "tokens": self.tags.items,
            "oov": self.unknown.items,
            "accuracy": self.tags.accuracy,
            "known_accuracy": (self.tags.correct - self.unknown.correct) / known if known else None,
            "unknown_accuracy": self.unknown.accuracy if self.unknown.items else None,
            "tags_not_in_model": outside,
        }
        if self.spans.items:
            spans = self.spans.summary()
            summary |= {name: spans[name] for name in ("precision", "recall", "f1", "classes")}
        return summary


def evaluate(
    tagger: Tagger, sentences: Sequence[Sentence], *, exact: bool = False
) -> tuple[Evaluation, Tokens, Tagging, pa.Array]:
    """The counts, and the words, answers and gold tags behind them."""
    tokens = Tokens.from_lists([sentence.words for sentence in sentences])
    tagging = tagger.tag_tokens(tokens, exact=exact)
    wanted = (bio.open_spans(sentence.tags) if tagger.is_bio else sentence.tags for sentence in sentences)
    gold = pa.array([tag for tags in wanted for tag in tags], pa.large_string())
    predicted, unknown = tagger.names.take(arrow(tagging.tags)), arrow(~tagging.known[tokens.ids])
    spans = Confusion()
    if bio.marks_spans(tagger.tags[1:]):
        strays = pa.array([tag for tag in gold.unique().to_pylist() if not bio.marks_spans([tag])], gold.type)
        spans = count_spans(predicted, pc.if_else(pc.is_in(gold, strays), "O", gold), tokens.offsets)
    evaluation = Evaluation(
        len(sentences),
        count_labels(predicted, gold),
        count_labels(predicted.filter(unknown), gold.filter(unknown)),
        spans,
    )
    return evaluation, tokens, tagging, pa.LargeListArray.from_arrays(arrow(tokens.offsets), gold)
