"""Token blocks as the tables of a `tokens` artifact."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from corpusmill.core.artifact.parts import Part
from corpusmill.core.text.tokenized import document_rows
from corpusmill.core.text.vocabulary import Vocabulary
from corpusmill.transforms.plumbing import Process
from corpusmill.transforms.text import Census, Planned, TakeCensus


class NumberTokens(beam.PTransform):
    """`TokenBlock`s to the `Part`s of the tables `documents` and `vocabulary`, and a dict of figures."""

    def __init__(self, *, min_count: int = 1, max_vocab: int | None = None, size: int = 0) -> None:
        super().__init__()
        self._min_count, self._max_vocab, self._size = min_count, max_vocab, size

    def expand(self, blocks: Any) -> Any:
        min_count, max_vocab = self._min_count, self._max_vocab

        def plan(census: Census) -> tuple[Vocabulary, dict[str, int]]:
            vocabulary = Vocabulary.limited(census.ranked, min_count=min_count, max_size=max_vocab)
            return vocabulary, census.summary() | {"vocabulary": len(vocabulary)}

        def number(planned: Planned) -> Iterator[Any]:
            (vocabulary, summary), block = planned.plan, planned.block
            if planned.first:
                yield from (Part("vocabulary", 0, vocabulary.table()), summary)
            rows = document_rows(vocabulary.encode(block.tokens), block)
            yield Part("documents", block.index, rows, packed=("sentences.list.element.list.element",), has_nulls=False)

        return blocks | TakeCensus(plan, size=self._size) | Process(number)
