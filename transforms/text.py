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
        workspace, plan, tally, keep_blocks = Workspace.of(blocks), self._plan, self._tally, self._keep_blocks
        scratch, partitions = workspace.scratch, min(max(2 * workspace.workers, self._size >> 26), 1 << 15)

        def scatter(block: TokenBlock) -> Iterator[tuple[int, Any]]:
            tokens = block.tokens
            yield from WordCounts.of(tokens.words, tally(block)).split(partitions)
            sizes = (block.documents.size, int((tokens.offsets[1:] > tokens.offsets[:-1]).sum()), len(tokens.ids))
            yield -1, (block.index, sizes, scratch.stow(block) if keep_blocks else None)

        def merge(key: int, values: list[Any]) -> Iterator[Any]:
            yield (key, values if key < 0 else scratch.stow(WordCounts.join(values).merged()))

        def decide(merged: list[tuple[int, Any]]) -> Iterator[tuple[Parcel, Parcel | None, bool]]:
            stowed = sorted(dict(merged).get(-1, []), key=lambda entry: entry[0])
            documents, sentences, tokens = (sum(entry[1][column] for entry in stowed) for column in range(3))
            require_tokens(tokens)
            ranked = WordCounts.join([parcel.open() for key, parcel in merged if key >= 0]).ranked()
            shared = scratch.stow(plan(Census(ranked, documents, sentences, tokens)))
            return ((shared, entry[2], entry is stowed[0]) for entry in (stowed if keep_blocks else stowed[:1]))

        def reopen(task: tuple[Parcel, Parcel | None, bool]) -> Iterator[Planned]:
            yield Planned(task[0].shared(), task[1] and task[1].open(), task[2])

        return blocks | "merge words" >> Exchange(scatter, merge) | "revisit" >> Fan(decide) | Process(reopen)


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
