"""Files, or the strings of any PCollection, as blocks of text."""

import os
import random
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.errors import InputError
from corpusmill.core.reading.chunks import Chunk, text_size
from corpusmill.core.reading.documents import Records, read_records, text_block
from corpusmill.core.reading.duplicates import deal_digests, find_copies, without_copies
from corpusmill.core.reading.files import list_files
from corpusmill.core.reading.ledger import Ledger, describe
from corpusmill.core.reading.scanning import Scanner
from corpusmill.core.reading.settings import Reading
from corpusmill.core.scratch import Parcel
from corpusmill.core.text.blocks import Documents, TextBlock
from corpusmill.transforms.plumbing import Exchange, Fan, Process
from corpusmill.transforms.workspace import Workspace

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class FindChunks(beam.PTransform):
    """Files, folders, globs or URLs, as `(index, chunks)`: small references to whole records, dealt out to workers.

    Without `reading`, records are lines. `fields` are the columns that will be read, if not those it names.
    `smallest` and `largest` bound a block's bytes; a job that does much work for each byte lowers them.
    `size` is about the bytes of text.
    """

    def __init__(
        self, inputs: Paths, reading: Reading | None = None, *, fields: Sequence[str] = (), **block_limits: int
    ) -> None:
        super().__init__()
        self.inputs = [
            storage.absolute(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        ]
        self._reading = reading or Reading(format="text")
        self._fields, self._block_limits = tuple(fields) or self._reading.fields, block_limits
        files = list_files(self.inputs)
        self._reading.check_formats([file.path for file in files])
        self.size, self.files = sum(map(text_size, files)), sum(file.size > 0 for file in files)

    def expand(self, begin: Any) -> Any:
        inputs, workspace = self.inputs, Workspace.of(begin)
        block_bytes = workspace.block_bytes(self.size, **self._block_limits)
        scanner = Scanner(self._reading, self._fields, block_bytes, workspace.scratch)
        return (
            begin
            # A worker lists the files again, which keeps them out of the job's graph.
            | "scan" >> Fan(lambda _: scanner.tasks(list_files(inputs)), size=self.size)
            | "find records" >> Process(lambda spans: [scanner.scan(spans)])
            | "read" >> Fan(lambda scans: enumerate(scanner.plan(one for some in scans for one in some)))
        )


class ReadText(beam.PTransform):
    """Files, folders, globs or URLs, as `TextBlock`s. `WriteArtifact` adds the rejects, and the count of duplicates.

    With `keep_blank`, blank lines are documents too, and no document is cut into sentences unless `reading` says so.
    """

    def __init__(
        self, inputs: Paths, reading: Reading | None = None, *, keep_blank: bool = False, **block_limits: int
    ) -> None:
        super().__init__()
        self._reading, self._keep_blank = reading or Reading(), keep_blank
        self._find = FindChunks(inputs, self._reading, fields=(), **block_limits)
        self.size = self._find.size

    def expand(self, begin: Any) -> Any:
        reading, keep_blank, files = self._reading, self._keep_blank, self._find.files
        ledger = Ledger(Workspace.of(begin).scratch, self._find.inputs, reading.max_bad_records)

        def parse(task: tuple[int, list[Chunk]]) -> Iterator[tuple[int, list[Records]]]:
            index, chunks = task
            records, rejects = read_records(chunks, reading, keep_blank=keep_blank)
            ledger.note_rejects(index, chunks, rejects)
            is_everything = sum(chunk.first for chunk in chunks) == sum(chunk.last for chunk in chunks) == files
            if is_everything and rejects and not any(len(some.texts) for some in records):
                raise InputError(f"No record can be read. The first is at {describe(rejects[0], chunks)}.")
            yield index, records

        records = begin | self._find | "parse" >> Process(parse)
        if reading.dedupe:
            records = records | "dedupe" >> _DropCopies(ledger, self.size)
        return records | "split" >> Process(lambda task: [text_block(*task)])


class _DropCopies(beam.PTransform):
    """Only hashes are exchanged. The blocks wait in scratch until each is told which documents to drop."""

    def __init__(self, ledger: Ledger, size: int) -> None:
        super().__init__()
        self._ledger, self._size = ledger, size

    def expand(self, blocks: Any) -> Any:
        ledger, partitions = self._ledger, min(max(Workspace.of(blocks).workers, self._size >> 27), 1 << 15)

        def scatter(task: tuple[int, list[Records]]) -> Iterator[tuple[int, Any]]:
            yield from deal_digests(*task, partitions)
            yield -1, (task[0], ledger.scratch.stow(task[1]))

        def compare(key: int, values: list[Any]) -> Iterator[list[tuple[int, Any]]]:
            yield values if key < 0 else list(find_copies(values))

        def drop(index: int, values: list[Any]) -> Iterator[tuple[int, list[Records]]]:
            places = [value for value in values if not isinstance(value, Parcel)]
            ledger.note_duplicates(index, sum(map(len, places)))
            yield index, without_copies(next(value for value in values if isinstance(value, Parcel)).open(), places)

        return blocks | "compare" >> Exchange(scatter, compare) | "drop copies" >> Exchange(iter, drop)


class FromStrings(beam.PTransform):
    """A `PCollection[str]` as `TextBlock`s. Each string is a document of one sentence; `(id, text)` names it."""

    def expand(self, strings: Any) -> Any:
        def size(element: Any) -> int:
            return 1 + len(element if isinstance(element, str) else element[1])

        def block(elements: list[Any]) -> Iterator[TextBlock]:
            pairs = [("", element) if isinstance(element, str) else element for element in elements]
            ids, texts = ([str(pair[side]) for pair in pairs if pair[1].strip(" \t\r\n\0")] for side in (0, 1))
            documents = Documents.named(pa.array(ids, pa.large_string()), np.arange(len(ids) + 1))
            yield TextBlock(random.SystemRandom().getrandbits(62), pa.array(texts, pa.large_string()), documents)

        limit = Workspace.of(strings).fixed_block_bytes or 1 << 22
        return strings | beam.BatchElements(limit, limit, element_size_fn=size) | Process(block)
