"""Treebank files, as blocks of sentences or trees."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import apache_beam as beam

from corpusmill.core import storage
from corpusmill.core.reading.files import SourceFile, list_files
from corpusmill.core.scratch import Parcel
from corpusmill.core.treebank.files import stream_lines
from corpusmill.core.treebank.formats import read_sentences
from corpusmill.transforms.plumbing import Fan, Process
from corpusmill.transforms.reading import Paths
from corpusmill.transforms.workspace import Workspace

_BYTES_PER_ITEM = 200


class TreebankBlock(NamedTuple):
    """Consecutive items of the file called `name`. Blocks are numbered from 0, in the treebank's order."""

    index: int  # type: ignore[assignment]
    name: str
    items: list[Any]


class ReadTreebank(beam.PTransform):
    """Files, folders, globs or URLs, as `TreebankBlock`s of at most `block_items`, dealt out to all workers.

    `read(lines, path)` yields the items of one file, which must pickle. By default they are `Sentence`s.
    """

    def __init__(
        self,
        inputs: Paths,
        read: Callable[[Iterable[str], str], Iterable[Any]] = read_sentences,
        *,
        block_items: int = 10_000,
    ) -> None:
        super().__init__()
        self._inputs = list(map(storage.absolute, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))
        self._read, self._block_items = read, block_items

    def expand(self, begin: Any) -> Any:
        inputs, read, workspace = self._inputs, self._read, Workspace.of(begin)
        fixed = workspace.fixed_block_bytes
        size = min(self._block_items, 1 + fixed // _BYTES_PER_ITEM) if fixed else self._block_items

        def parse(task: tuple[int, SourceFile]) -> Iterator[tuple[int, str, list[Parcel]]]:
            position, file = task
            items = iter(read(stream_lines(file.path), file.path))
            yield position, file.name, workspace.scratch.stow_all(iter(lambda: list(islice(items, size)), []))

        def number(files: list[tuple[int, str, list[Parcel]]]) -> Iterator[tuple[int, tuple[str, Parcel]]]:
            return enumerate((name, parcel) for _, name, parcels in sorted(files) for parcel in parcels)

        def reopen(task: tuple[int, tuple[str, Parcel]]) -> Iterator[TreebankBlock]:
            index, (name, parcel) = task
            yield TreebankBlock(index, name, parcel.open())

        return (
            begin
            | "read treebank" >> Fan(lambda _: enumerate(list_files(inputs)))
            | "parse" >> Process(parse)
            | "blocks" >> Fan(number)
            | "open" >> Process(reopen)
        )
