"""Cutting files into chunks of whole lines, each of which knows the number of its first line.

Workers `scan` the files in parallel: a big plain file by byte range, a compressed one as a stream into scratch, from
where all workers can share it. One worker then `plan`s the chunks from the line ends that the scans found.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from corpusmill.core import storage
from corpusmill.core.arrays import Bytes, view
from corpusmill.core.errors import InputError
from corpusmill.core.reading import compression
from corpusmill.core.reading.files import SourceFile
from corpusmill.core.reading.lines import count_lines
from corpusmill.core.scratch import Scratch

Item = TypeVar("Item")
RECORD_LIMIT = 1 << 30
_FILES_PER_TASK = 1000


class Span(NamedTuple):
    """The bytes `start : end` of the file at `position` among the inputs."""

    position: int
    file: SourceFile
    start: int
    end: int


class Scanned(NamedTuple):
    """A span that lies in `place`, has `newlines`, and whose whole lines end at `cut`."""

    span: Span
    place: str
    newlines: int
    cut: int


class Chunk(NamedTuple):
    """Whole lines of `file`, the first of which is number `line`. They are the bytes `start : end` of `place`."""

    file: SourceFile
    place: str
    start: int
    end: int
    line: int


def text_size(file: SourceFile) -> int:
    return file.size * (compression.EXPANSION if compression.codec_of(file.path) else 1)


def scan_tasks(files: Sequence[SourceFile], block_bytes: int) -> Iterator[list[Span]]:
    spans = (
        Span(position, file, start, end)
        for position, file in enumerate(files)
        for start, end in _even_ranges(file.size, file.size if compression.codec_of(file.path) else block_bytes)
    )
    return _pack(((span, span.end - span.start) for span in spans), block_bytes)


def scan(spans: Sequence[Span], block_bytes: int, scratch: Scratch) -> Iterator[Scanned]:
    compressed = [span for span in spans if compression.codec_of(span.file.path)]
    if compressed:
        yield from _decompress(compressed, block_bytes, scratch.new_file())
    for span in spans:
        if span.end - span.start < span.file.size:
            yield _scanned(span, span.file.path, storage.read_range(span.file.path, span.start, span.end - span.start))
        elif not compression.codec_of(span.file.path):
            yield Scanned(span, span.file.path, 0, span.end)


def plan(scans: Iterable[Scanned], block_bytes: int) -> Iterator[list[Chunk]]:
    """The chunks of each block, in corpus order. Small files share a block."""
    return _pack(((chunk, chunk.end - chunk.start) for chunk in _chunks(sorted(scans))), block_bytes)


def _chunks(scans: list[Scanned]) -> Iterator[Chunk]:
    start = line = 0
    for number, (span, place, newlines, cut) in enumerate(scans):
        if number == 0 or scans[number - 1].span.position != span.position:
            start, line = span.start, 1
        if number + 1 == len(scans) or scans[number + 1].span.position != span.position:
            cut = span.end
        if not newlines:
            _check_record(span.file, line, span.end - start)
        if newlines or cut == span.end:
            yield Chunk(span.file, place, start, cut, line)
            start, line = cut, line + newlines


def _decompress(spans: Sequence[Span], block_bytes: int, place: str) -> list[Scanned]:
    scans, end = [], 0
    with storage.open_file(place, "wb") as target:
        for span in spans:
            line, line_start = 1, end
            for piece in compression.stream(span.file.path, block_bytes):
                target.write(piece)
                scans.append(found := _scanned(span._replace(start=end, end=end + len(piece)), place, view(piece)))
                end, line = end + len(piece), line + found.newlines
                line_start = found.cut if found.newlines else line_start
                _check_record(span.file, line, end - line_start)
    return scans


def _scanned(span: Span, place: str, data: Bytes) -> Scanned:
    newlines, cut = count_lines(data)
    return Scanned(span, place, newlines, span.start + cut)


def _check_record(file: SourceFile, line: int, size: int) -> None:
    if size > RECORD_LIMIT:
        raise InputError(f"{file.path}, line {line}: the line is over 1 GiB. Check the format, or split it into lines.")


def _even_ranges(size: int, limit: int) -> Iterator[tuple[int, int]]:
    bounds = (
        np.linspace(0, size, -(-size // max(limit, 1)) + 1).astype(np.int64).tolist() if size > limit else [0, size]
    )
    return ((start, end) for start, end in itertools.pairwise(bounds) if end > start)


def _pack(items: Iterable[tuple[Item, int]], limit: int) -> Iterator[list[Item]]:
    group: list[Item] = []
    total = 0
    for item, size in items:
        if group and (total + size > limit or len(group) == _FILES_PER_TASK):
            yield group
            group, total = [], 0
        group.append(item)
        total += size
    if group:
        yield group
