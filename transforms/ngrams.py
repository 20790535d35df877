"""Counting n-grams: census, records by partition, one sort a partition, tables."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np

from corpusmill.core.ngrams.counts import CountedBlock, NgramCounts, read_counted, word_counts
from corpusmill.core.ngrams.partitions import Partitions
from corpusmill.core.ngrams.records import Records, Windows
from corpusmill.core.ngrams.tables import count_records, ngram_part, word_column
from corpusmill.core.ngrams.trie import PAD
from corpusmill.core.scratch import Parcel
from corpusmill.core.text.vocabulary import Vocabulary
from corpusmill.transforms.plumbing import Exchange, Fan, Process
from corpusmill.transforms.text import Census, Planned, TakeCensus
from corpusmill.transforms.workspace import Workspace


class NgramFacts(NamedTuple):
    """What is known of the corpus before its n-grams are counted."""

    summary: dict[str, Any]
    details: dict[str, Any]


class CountNgrams(beam.PTransform):
    """`TokenBlock`s, or the blocks of `ReadCounts`, to `NgramFacts` and `Part`s of `ngrams_1` to `ngrams_N`."""

    def __init__(self, order: int, *, min_count: int = 1, max_vocab: int | None = None, size: int = 0) -> None:
        super().__init__()
        self._order, self._min_count, self._max_vocab, self._size = order, min_count, max_vocab, size

    def expand(self, blocks: Any) -> Any:
        order, min_count, max_vocab, workspace = self._order, self._min_count, self._max_vocab, Workspace.of(blocks)

        def plan(census: Census) -> tuple[Parcel, Partitions, NgramFacts]:
            vocabulary = Vocabulary.limited(census.ranked, max_size=max_vocab)
            partitions = Partitions.plan(vocabulary.counts, workspace.partition_rows(int(vocabulary.counts.sum())))
            pruned = min_count > 1 or vocabulary.words is not census.ranked.words
            facts = NgramFacts(census.summary(), {"partitions": partitions.bounds.tolist(), "pruned": pruned})
            return workspace.scratch.stow(vocabulary), partitions, facts

        def scatter(planned: Planned) -> Iterator[tuple[int, Any]]:
            (vocabulary, partitions, facts), block = planned.plan, planned.block
            if planned.first:
                yield -1, (vocabulary, facts)
            if order > 1:
                ids = vocabulary.shared().encode(block.tokens)
                counted = isinstance(block, CountedBlock)
                windows = _recount(block, ids, order) if counted else Windows.forward(ids, block.tokens.offsets, order)
                yield from ((key, (vocabulary, records)) for key, records in partitions.scatter(windows))

        def count(partition: int, pieces: list[Any]) -> Iterator[Any]:
            vocabulary = pieces[0][0].shared()
            if partition < 0:
                kept = np.count_nonzero(vocabulary.counts >= min_count)
                yield from (ngram_part(0, [vocabulary.words[:kept]], vocabulary.counts[:kept]), pieces[0][1])
                return
            records = Records.join([piece for _, piece in pieces])
            pieces.clear()
            for columns, counts in count_records(records, min_count):
                yield ngram_part(partition, [word_column(column, vocabulary.words) for column in columns], counts)

        planned = blocks | TakeCensus(plan, tally=word_counts, size=self._size)
        return planned | "count n-grams" >> Exchange(scatter, count)


class ReadCounts(beam.PTransform):
    """The n-grams of `ngrams` artifacts, up to `order`, as blocks that can be counted or trained on like text."""

    def __init__(self, artifacts: Sequence[NgramCounts], order: int) -> None:
        super().__init__()
        for artifact in artifacts:
            artifact.require_complete(order)
        self._artifacts, self._order = artifacts, order
        self.size = 6 * sum(artifact.summary["tokens"] for artifact in artifacts)

    def expand(self, begin: Any) -> Any:
        artifacts, order = self._artifacts, self._order
        tasks = Fan(lambda _: enumerate(part for one in artifacts for part in one.blocks(order)), size=self.size)
        return begin | "read counts" >> tasks | Process(lambda task: [read_counted(task[0], *task[1])])


def _recount(block: CountedBlock, ids: Any, order: int) -> Windows:
    """Records that count as the block's n-grams do. A record counts for its prefixes too, so that is taken back."""
    size = len(block.counts) if block.order > 1 else 0
    columns = np.full((order, 2 * size), PAD, np.int32)
    columns[: block.order, :size] = block.columns(ids)[:, :size]
    columns[: block.order - 1, size:] = block.columns(ids)[:-1, :size]
    weights = np.concatenate([block.counts[:size], -block.counts[:size]])
    kept = size if block.order == 2 else 2 * size  # Unigrams are counted by the census.
    return Windows.of(Records(np.ascontiguousarray(columns[:, :kept]), weights[:kept]))
