"""Blocks of text to blocks of tokens, and on to one vocabulary for the corpus."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import apache_beam as beam
import pyarrow as pa

from corpusmill.core.arrays import Longs
from corpusmill.core.artifact.parts import Part
from corpusmill.core.scratch import Parcel
from corpusmill.core.text.blocks import TextBlock, TokenBlock
from corpusmill.core.text.settings import Tokenizing
from corpusmill.core.text.tokenized import TokenizedCorpus
from corpusmill.core.text.tokenizers import tokenize
from corpusmill.core.text.vocabulary import WordCounts, require_tokens
from corpusmill.transforms.plumbing import Exchange, Fan, Process
from corpusmill.transforms.workspace import Workspace


class Tokenize(beam.PTransform):
    """`TextBlock`s to `TokenBlock`s. It takes a `Tokenizing`, or its fields as keywords."""

    def __init__(self, settings: Tokenizing | None = None, **fields: Any) -> None:
        super().__init__()
        self._settings = settings or Tokenizing(**fields)

    def expand(self, blocks: Any) -> Any:
        settings = self._settings

        def split(block: TextBlock) -> Iterator[TokenBlock]:
            yield TokenBlock(block.index, tokenize(block.sentences, settings), block.documents)

        return blocks | Process(split)


class ReadTokens(beam.PTransform):
    """The `TokenBlock`s of `tokenize` artifacts."""

    def __init__(self, *paths: str) -> None:
        super().__init__()
        self._corpora = [TokenizedCorpus.open(path) for path in paths]
        self.size = 6 * sum(corpus.summary["tokens"] for corpus in self._corpora)

    def expand(self, begin: Any) -> Any:
        corpora = self._corpora

        def tasks(_: Any) -> Iterator[tuple[int, tuple[int, int]]]:
            sizes = [len(corpus.files("documents")) for corpus in corpora]
            return enumerate((corpus, part) for corpus, size in enumerate(sizes) for part in range(size))

        def read(task: tuple[int, tuple[int, int]]) -> Iterator[TokenBlock]:
            index, (corpus, part) = task
            yield corpora[corpus].block(part)._replace(index=index)

        return begin | "read" >> Fan(tasks, size=self.size) | Process(read)


class MergeWords(beam.PTransform):
    """Add up, by hash partition, the `WordCounts` that `count(element)` gives beside a small note.

    The outputs are small, for `merged_words` to join. `size` is about the corpus's bytes.
    """

    def __init__(self, count: Callable[[Any], tuple[Any, WordCounts]], *, size: int = 0) -> None:
        super().__init__()
        self._count, self._size = count, size

    def expand(self, elements: Any) -> Any:
        workspace, count = Workspace.of(elements), self._count
        scratch, partitions = workspace.scratch, min(max(2 * workspace.workers, self._size >> 26), 1 << 15)

        def scatter(element: Any) -> Iterator[tuple[int, Any]]:
            note, words = count(element)
            yield -1, note
            yield from words.split(partitions)

        def merge(key: int, values: list[Any]) -> Iterator[tuple[int, Any]]:
            yield key, values if key < 0 else scratch.stow(WordCounts.join(values).merged())

        return elements | "merge words" >> Exchange(scatter, merge)


def merged_words(merged: list[tuple[int, Any]]) -> tuple[list[Any], WordCounts]:
    """The notes and the words, in no order, from all the outputs of `MergeWords`."""
    parts = [parcel.open() for key, parcel in merged if key >= 0]
    require_tokens(sum(len(part.words) for part in parts))
    return dict(merged)[-1], WordCounts.join(parts)


class Census(NamedTuple):
    """A corpus's words, ranked, and its size."""

    ranked: WordCounts
    documents: int
    sentences: int
    tokens: int

    def summary(self) -> dict[str, int]:
        return {"documents": self.documents, "sentences": self.sentences, "tokens": self.tokens}


class Planned(NamedTuple):
    """A block, with what was planned from the whole corpus's census. Exactly one of them is the `first`."""

    plan: Any
    block: Any
    first: bool


class TakeCensus(beam.PTransform):
    """`TokenBlock`s, again, as `Planned`, once `plan(census)` has run. The blocks wait in scratch meanwhile.

    `tally(block)` gives the counts of the block's words, in one or more columns. `size` is about the corpus's bytes.
    With `keep_blocks=False` there is one output, and it has no block.
    """

    def __init__(
        self,
        plan: Callable[[Census], Any],
        *,
        tally: Callable[[Any], Longs] = lambda block: block.tokens.counts(),
        size: int = 0,
        keep_blocks: bool = True,
    ) -> None:
        super().__init__()
        self._plan, self._tally, self._size, self._keep_blocks = plan, tally, size, keep_blocks

    def expand(self, blocks: Any) -> Any:
        scratch, plan, tally, keep_blocks = Workspace.of(blocks).scratch, self._plan, self._tally, self._keep_blocks

        def count(block: TokenBlock) -> tuple[Any, WordCounts]:
            tokens = block.tokens
            sizes = (block.documents.size, int((tokens.offsets[1:] > tokens.offsets[:-1]).sum()), len(tokens.ids))
            note = block.index, sizes, scratch.stow(block) if keep_blocks else None
            return note, WordCounts.of(tokens.words, tally(block))

        def decide(merged: list[tuple[int, Any]]) -> Iterator[tuple[Parcel, Parcel | None, bool]]:
            notes, words = merged_words(merged)
            stowed, ranked = sorted(notes, key=lambda entry: entry[0]), words.ranked()
            documents, sentences, tokens = (sum(entry[1][column] for entry in stowed) for column in range(3))
            shared = scratch.stow(plan(Census(ranked, documents, sentences, tokens)))
            return ((shared, entry[2], entry is stowed[0]) for entry in (stowed if keep_blocks else stowed[:1]))

        def reopen(task: tuple[Parcel, Parcel | None, bool]) -> Iterator[Planned]:
            planned = Planned(task[0].shared(), task[1] and task[1].open(), task[2])
            if task[1]:
                scratch.discard(task[1])
            yield planned

        return blocks | MergeWords(count, size=self._size) | "revisit" >> Fan(decide) | Process(reopen)


class ToRows(beam.PTransform):
    """The rows of the `Part`s of one table, as dicts."""

    def __init__(self, table: str) -> None:
        super().__init__()
        self._table = table

    def expand(self, elements: Any) -> Any:
        table = self._table

        def rows(element: Any) -> Iterator[dict[str, Any]]:
            if isinstance(element, Part) and element.table == table:
                for batch in element.rows.to_batches(1 << 14):
                    yield from pa.RecordBatch.to_pylist(batch)

        return elements | beam.FlatMap(rows)


class ToStrings(beam.PTransform):
    """Each sentence of `TextBlock`s, or of `TokenBlock`s with spaces between its tokens, as a `PCollection[str]`."""

    def expand(self, blocks: Any) -> Any:
        def strings(block: Any) -> Iterator[str]:
            if isinstance(block, TextBlock):
                return map(str, block.sentences.to_pylist())
            return map(" ".join, block.tokens.to_lists().to_pylist())

        return blocks | beam.FlatMap(strings)
