"""Files, or the strings of any PCollection, as blocks of text."""

import os
import random
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.reading import chunks
from corpusmill.core.reading.files import list_files
from corpusmill.core.reading.plain import read_lines
from corpusmill.core.reading.settings import Reading
from corpusmill.core.text.blocks import Documents, TextBlock
from corpusmill.transforms.plumbing import Fan, Process
from corpusmill.transforms.workspace import Workspace

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class FindChunks(beam.PTransform):
    """Files, folders, globs or URLs, as `(index, chunks)`: small references to whole lines, dealt out to workers.

    `smallest` and `largest` bound a block's bytes; a job that does much work for each byte lowers them.
    `size` is about the bytes of text.
    """

    def __init__(self, inputs: Paths, **block_limits: int) -> None:
        super().__init__()
        self._inputs = [
            storage.absolute(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        ]
        self._block_limits = block_limits
        self.size = sum(map(chunks.text_size, list_files(self._inputs)))

    def expand(self, begin: Any) -> Any:
        inputs, workspace = self._inputs, Workspace.of(begin)
        block_bytes = workspace.block_bytes(self.size, **self._block_limits)
        return (
            begin
            # A worker lists the files again, which keeps them out of the job's graph.
            | "scan" >> Fan(lambda _: chunks.scan_tasks(list_files(inputs), block_bytes), size=self.size)
            | "find lines" >> Process(lambda spans: [list(chunks.scan(spans, block_bytes, workspace.scratch))])
            | "read" >> Fan(lambda scans: enumerate(chunks.plan((one for some in scans for one in some), block_bytes)))
        )


class ReadText(beam.PTransform):
    """Files, folders, globs or URLs, as `TextBlock`s. Blank lines are skipped, unless `keep_blank`."""

    def __init__(
        self, inputs: Paths, reading: Reading | None = None, *, keep_blank: bool = False, **block_limits: int
    ) -> None:
        super().__init__()
        self._find, self._reading, self._keep_blank = FindChunks(inputs, **block_limits), reading, keep_blank
        self.size = self._find.size

    def expand(self, begin: Any) -> Any:
        keep_blank = self._keep_blank
        return begin | self._find | "parse" >> Process(lambda task: [read_lines(*task, keep_blank=keep_blank)])


class FromStrings(beam.PTransform):
    """A `PCollection[str]` as `TextBlock`s. Each string is a document of one sentence; an `(id, text)` pair names it."""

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
