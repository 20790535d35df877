"""Training a language model: census, count each partition, settle what is global, estimate each partition."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, Longs
from corpusmill.core.artifact.parts import Part
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.lm import records as lm_records
from corpusmill.core.lm.counting import Counted, Followers, count_partition, tally
from corpusmill.core.lm.estimation import estimate_partition, estimate_unigrams
from corpusmill.core.lm.held_out import HELD_OUT_TOKENS, relative_frequencies
from corpusmill.core.lm.model import vocabulary_table
from corpusmill.core.lm.settings import Smoothing
from corpusmill.core.lm.smoothing import Rule, fit_weights, make_rules
from corpusmill.core.lm.trie import Trie
from corpusmill.core.lm.vocabulary import END, SPECIALS, ModelVocabulary
from corpusmill.core.ngrams.counts import CountedBlock, word_counts
from corpusmill.core.ngrams.partitions import Partitions
from corpusmill.core.ngrams.records import Records, Windows
from corpusmill.core.scratch import Parcel, Scratch
from corpusmill.transforms.ngrams import NgramFacts
from corpusmill.transforms.plumbing import Exchange, Fan, Gather, Process
from corpusmill.transforms.text import Census, Planned, TakeCensus
from corpusmill.transforms.workspace import Workspace


class _Plan(NamedTuple):
    vocabulary: Parcel
    partitions: Partitions
    summary: dict[str, int]


class _Spilled(NamedTuple):
    """A counted partition. `followers` is its share of the unigrams, or for a piece of a hot word, of the bigrams."""

    partition: int
    counted: Parcel
    followers: Parcel
    tallies: Longs


class _Settled(NamedTuple):
    """All that is global: the unigram counts, the counts of counts, and each hot word's bigrams by its first piece."""

    plan: _Plan
    spilled: list[_Spilled]
    unigrams: Parcel
    tallies: Longs
    bigrams: dict[int, Parcel]


class _Task(NamedTuple):
    partition: int
    counted: Parcel
    hot: tuple[int, Parcel] | None
    """Its word, and all that word's bigrams."""
    repeats_bigrams: bool

    def open(self, threshold: int) -> Counted:
        counted: Counted = self.counted.open()
        return counted.with_bigrams(self.hot[0], self.hot[1].open(), threshold) if self.hot else counted


class TrainLanguageModel(beam.PTransform):
    """`TokenBlock`s, or the blocks of `ReadCounts`, to a model's `Part`s, `NgramFacts` and dicts of n-gram counts.

    `held_out` is a PCollection of `TokenBlock`s, for `interpolation`. `sentences` is needed with `ReadCounts`.
    """

    def __init__(
        self,
        order: int,
        smoothing: Smoothing | None = None,
        *,
        min_count: int = 1,
        max_vocab: int | None = None,
        vocabulary: pa.Array | None = None,
        held_out: Any = None,
        sentences: int | None = None,
        size: int = 0,
    ) -> None:
        super().__init__()
        self._order, self._smoothing, self._held_out, self._size = order, smoothing or Smoothing(), held_out, size
        self._choice, self._given, self._sentences = (min_count, max_vocab), vocabulary, sentences
        if (held_out is None) == (self._smoothing.smoothing == "interpolation"):
            raise UsageError("interpolation fits its weights on held_out text, and no other smoothing uses any.")

    def expand(self, blocks: Any) -> Any:
        workspace, order, sentences = Workspace.of(blocks), self._order, self._sentences
        (min_count, max_size), given = self._choice, workspace.scratch.stow(self._given)
        steps = _Steps(order, self._smoothing, workspace.scratch)

        def plan(census: Census) -> _Plan:
            ends = sentences or census.sentences
            words = ModelVocabulary.choose(
                census.ranked, ends, min_count=min_count, max_size=max_size, given=given.open()
            )
            partitions = lm_records.plan_partitions(
                words.counts, order, workspace.partition_rows(int(words.counts.sum()))
            )
            return _Plan(workspace.scratch.stow(words), partitions, census.summary())

        planned = blocks | TakeCensus(plan, tally=word_counts, size=self._size)
        settled = planned | "count n-grams" >> Exchange(steps.scatter, steps.count) | "settle" >> Gather(steps.settle)
        if self._held_out is not None:
            stowed = self._held_out | "stow" >> Process(
                lambda block: [(block.index, workspace.scratch.stow(block.tokens))]
            )
            settled = (settled, stowed) | "score held-out text" >> Fan(steps.ask) | "look up" >> Process(steps.answer)
        return settled | "estimate" >> Fan(steps.choose_rules) | "smooth" >> Process(steps.estimate)


@dataclass(frozen=True)
class _Steps:
    order: int
    smoothing: Smoothing
    scratch: Scratch

    def scatter(self, planned: Planned) -> Iterator[tuple[int, Any]]:
        plan, block = planned.plan, planned.block
        ids, nothing = plan.vocabulary.shared().encode(block.tokens), Records(np.zeros((self.order, 0), np.int32))
        if isinstance(block, CountedBlock):
            windows = lm_records.counted_windows(block, ids, self.order)
        else:
            windows = lm_records.sentence_windows(ids, block.tokens.offsets, self.order)
        for partition, records in plan.partitions.scatter(windows):
            yield partition, (records, None)
        if planned.first:
            yield -1, plan
            for partition in range(len(plan.partitions)):
                yield partition, (nothing, len(plan.partitions.pieces_of(partition)) > 1)

    def count(self, partition: int, pieces: list[Any]) -> Iterator[Any]:
        if partition < 0:
            yield pieces[0]
            return
        records, is_hot = Records.join([piece[0] for piece in pieces]), any(piece[1] for piece in pieces)
        pieces.clear()
        thresholds = [self.smoothing.threshold(order) for order in range(1, self.order + 1)]
        counted, bigrams, tallies = count_partition(records, thresholds, adjust=self._adjusts)
        tallies[: 1 + is_hot] = 0
        parcels = self.scratch.stow_all([counted, bigrams if is_hot else counted.unigrams])
        yield _Spilled(partition, parcels[0], parcels[1], tallies)

    def settle(self, values: list[Any]) -> Iterator[_Settled]:
        (plan,) = (value for value in values if isinstance(value, _Plan))
        spilled = sorted((value for value in values if value is not plan), key=lambda one: one.partition)
        unigrams, bigrams = np.zeros(len(plan.vocabulary.shared()), np.int64), {}
        tallies = np.sum([one.tallies for one in spilled], axis=0)
        for one in spilled:
            pieces = plan.partitions.pieces_of(one.partition)
            if len(pieces) == 1:
                followers = one.followers.open()
                unigrams[followers.words] += followers.counts
            elif one.partition == pieces[0]:
                followers = Followers.add([spilled[piece].followers.open() for piece in pieces])
                unigrams[followers.words] += 1 if self._adjusts else followers.raw
                tallies[1] += tally(followers.counts)
                bigrams[one.partition] = self.scratch.stow(followers)
        if self.order == 1:  # Stored unigrams alone do not imply the sentence ends.
            unigrams[END] = plan.vocabulary.shared().counts[END]
        tallies[0] = tally(unigrams)
        yield _Settled(plan, spilled, self.scratch.stow(unigrams), tallies, bigrams)

    def ask(self, values: list[Any]) -> Iterator[Any]:
        """Send the first held-out tokens to the partitions of their contexts."""
        (settled,) = (value for value in values if isinstance(value, _Settled))
        vocabulary, queries, room = settled.plan.vocabulary.shared(), [], HELD_OUT_TOKENS
        for _, parcel in sorted((value for value in values if value is not settled), key=lambda pair: pair[0]):
            if room and len((tokens := parcel.open()).ids):
                windows = lm_records.sentence_windows(vocabulary.encode(tokens), tokens.offsets, self.order)
                queries.append(Records(windows.stream[windows.positions[:room] + windows.shifts[:, None]]))
                room -= queries[-1].size
        if not queries:
            raise InputError("The held-out text holds no tokens. Check its path.")
        windows, tasks = Windows.of(Records.join(queries)), _tasks(settled)
        yield settled
        for partition, rows, records in settled.plan.partitions.route(windows):
            yield tasks[partition], settled.unigrams, self.scratch.stow((rows, records.columns))

    def answer(self, value: Any) -> Iterator[Any]:
        if isinstance(value, _Settled):
            yield value
        else:
            task, unigrams, (rows, columns) = value[0], value[1].shared(), value[2].open()
            yield self.scratch.stow((rows, relative_frequencies(task.open(0), unigrams, columns)))

    def choose_rules(self, values: list[Any]) -> Iterator[Any]:
        (settled,) = (value for value in values if isinstance(value, _Settled))
        vocabulary, threshold, weights = settled.plan.vocabulary.shared(), self.smoothing.threshold(1), []
        kept = len(SPECIALS) + int((vocabulary.counts[len(SPECIALS) :] > (threshold or -1)).sum())
        if answers := [value.open() for value in values if value is not settled]:
            rows, estimates = (np.concatenate(column, axis=-1) for column in zip(*answers, strict=True))
            weights = fit_weights(estimates[:, np.argsort(rows)], 1 / (kept - 1))
        rules, notes = make_rules(self.smoothing, settled.tallies, kept - 1, weights)
        unigrams = estimate_unigrams(settled.unigrams.open(), kept, rules[0], uniform=self.smoothing.smoothing != "mle")
        details = {"partitions": settled.plan.partitions.bounds.tolist()}
        facts = NgramFacts(settled.plan.summary | {"vocabulary": kept, "ngrams": []} | notes, details)
        shared = self.scratch.stow((unigrams, rules))
        yield from ((task, shared) for task in _tasks(settled))
        yield (settled.plan.vocabulary, facts), shared

    def estimate(self, value: tuple[Any, Parcel]) -> Iterator[Any]:
        unigrams: Doubles
        rules: list[Rule]
        task, (unigrams, rules) = value[0], value[1].shared()
        if isinstance(task, _Task):
            trie = estimate_partition(task.open(self.smoothing.threshold(2)), unigrams, rules[1:])
            self.scratch.discard(task.counted)
            yield from trie_outputs(trie, task.partition, self.order, repeats_bigrams=task.repeats_bigrams)
        else:
            with np.errstate(divide="ignore"):
                logs = np.log10(unigrams[: task[1].summary["vocabulary"]]).astype(np.float32)
            yield from (Part("vocabulary", 0, vocabulary_table(task[0].shared(), logs)), task[1])

    @property
    def _adjusts(self) -> bool:
        return self.smoothing.smoothing == "kneser-ney"


def trie_outputs(trie: Trie, partition: int, order: int, *, repeats_bigrams: bool) -> Iterator[Any]:
    """A partition's parts and its n-gram counts. Every piece of a hot word holds its bigrams; the first counts them."""
    sizes = trie.sizes(order)
    sizes[:1] *= not repeats_bigrams
    yield from (*trie.parts(partition), {"ngrams": sizes})


def _tasks(settled: _Settled) -> list[_Task]:
    partitions, tasks = settled.plan.partitions, []
    for one in settled.spilled:
        first = partitions.pieces_of(one.partition)[0]
        hot = (int(partitions.bounds[first] >> 32), settled.bigrams[first]) if first in settled.bigrams else None
        tasks.append(_Task(one.partition, one.counted, hot, first != one.partition))
    return tasks
