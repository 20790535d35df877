"""Cutting files into chunks of whole records, each of which knows the number of its first line.

Workers `scan` the files in parallel: by range where records can be found from anywhere, and otherwise as a stream.
Text that had to be decompressed or converted waits in scratch, where all workers can share it. One worker then `plan`s
the chunks from the record ends that the scans found.
"""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple, TypeVar, cast

import pyarrow as pa
from msgspec import Struct

from corpusmill.core import storage
from corpusmill.core.arrays import view
from corpusmill.core.reading import bzip2, compression, delimited, jsonl
from corpusmill.core.reading.chunks import RECORD_LIMIT, Chunk, Extent, Layout, check_record, require_text, text_size
from corpusmill.core.reading.files import SourceFile
from corpusmill.core.reading.lines import count_byte
from corpusmill.core.reading.settings import Reading
from corpusmill.core.scratch import Scratch

Item = TypeVar("Item")
_FILES_PER_TASK = 2500
_HEAD_BYTES = 1 << 18
_SMALLEST_BZIP2_RANGE = 1 << 16
_RECORD_ENDS = {
    "line": [b"\n"],
    "paragraph": [b"\n\n", b"\n\r\n", b"\n \n", b"\n \r\n", b"\n\t\n"],
    "file": [],
    "wiki": [b"</page>"],
}


class Span(Struct, frozen=True):
    """One of `parts` shares of the file at `position` among the inputs."""

    position: int
    file: SourceFile
    layout: Layout | None
    part: int
    parts: int


class Piece(Struct, frozen=True):
    """Some text that follows on from the last, with its number of `lines`, and whether a record ends with it."""

    extent: Extent
    lines: int
    closes: bool


class Scanned(Struct, frozen=True):
    span: Span
    layout: Layout
    pieces: list[Piece]


class Scanner(NamedTuple):
    reading: Reading
    fields: Sequence[str]
    block_bytes: int
    scratch: Scratch

    def tasks(self, files: Sequence[SourceFile]) -> Iterator[list[Span]]:
        spans = (span for position, file in enumerate(files) if file.size for span in self._spans(position, file))
        return _pack(((span, text_size(span.file) // span.parts) for span in spans), self.block_bytes)

    def scan(self, spans: Sequence[Span]) -> list[Scanned]:
        scans = []
        with contextlib.ExitStack() as stack:
            spool = _Spool(self.scratch.new_file(), stack)
            for span in spans:
                layout = span.layout or self._layout(span.file)
                scans.append(Scanned(span, layout, list(self._pieces(span, layout, spool))))
        return scans

    def plan(self, scans: Iterable[Scanned]) -> Iterator[list[Chunk]]:
        """The chunks of each block, in corpus order. Small files share a block."""
        ordered = sorted(scans, key=lambda scan: (scan.span.position, scan.span.part))
        files = itertools.groupby(ordered, lambda scan: scan.span.position)
        return _pack(((chunk, chunk.size) for _, same in files for chunk in _chunks(list(same))), self.block_bytes)

    def _spans(self, position: int, file: SourceFile) -> list[Span]:
        kind, codec = self.reading.format_of(file.path), compression.codec_of(file.path)
        step = max(self.block_bytes // compression.EXPANSION, _SMALLEST_BZIP2_RANGE) if codec else self.block_bytes
        parts = -(-file.size // step)
        streams = codec not in (None, "bz2") or kind in ("csv", "tsv") or self.reading.encoding != "utf-8"
        if parts == 1 or (streams and kind != "parquet"):
            return [Span(position, file, None, 0, 1)]
        layout = self._layout(file)
        parts = 1 if layout.unit == "record" else parts
        return [Span(position, file, layout, part, parts) for part in range(parts)]

    def _layout(self, file: SourceFile) -> Layout:
        kind = self.reading.format_of(file.path)
        if kind in ("text", "parquet"):
            return Layout(kind, "line" if kind == "text" else "row")
        head = next(self._stream(file, _HEAD_BYTES), b"")
        require_text(file.path, head)
        if kind == "jsonl":
            return jsonl.layout(head)
        if kind == "wiki":
            from corpusmill.core.reading import wiki

            return wiki.layout(file.path, head)
        return delimited.layout(file, head, self.reading, self.fields, lambda: self._stream(file, 1 << 22))

    def _stream(self, file: SourceFile, piece_bytes: int) -> Iterator[bytes]:
        return compression.as_utf8(compression.stream(file.path, piece_bytes), self.reading.encoding, file.path)

    def _pieces(self, span: Span, layout: Layout, spool: "_Spool") -> Iterator[Piece]:
        file, codec = span.file, compression.codec_of(span.file.path)
        if layout.format == "parquet":
            from corpusmill.core.reading import parquet

            found = parquet.cut(file.path, self.fields, span.part, span.parts, self.block_bytes, self.scratch)
            yield from (Piece(extent, rows, True) for extent, rows in found)
            return
        in_place = not codec and self.reading.encoding == "utf-8" and layout.unit == "line"
        if in_place and span.parts == 1 and file.size <= self.block_bytes:
            yield Piece(Extent(file.path, 0, file.size, file.size), 0, False)
            return
        ends = _RECORD_ENDS.get(self.reading.document if layout.format == "text" else layout.format, [b"\n"])
        start, open_bytes, line = file.size * span.part // span.parts, 0, 1
        for text in self._texts(span, layout, ends):
            cut = len(text) if layout.quotes else _last_end(text, ends)
            for data, closes in ((view(text)[:cut], True), (view(text)[cut:], False)):
                if size := len(data):
                    # A whole Wikipedia is several times smaller in scratch, for a tenth of what bzip2 costs.
                    extent = (
                        Extent(file.path, start, start + size, size) if in_place else spool.add(data, codec == "bz2")
                    )
                    yield (piece := Piece(extent, count_byte(data, 10), closes))
                    start, open_bytes = start + size, 0 if closes else open_bytes + size
                    line += piece.lines * closes
                    check_record(file, f"line {line}" if span.part == 0 else "further on", open_bytes)

    def _texts(self, span: Span, layout: Layout, ends: list[bytes]) -> Iterator[bytes]:
        file, step = span.file, self.block_bytes
        start, end = (file.size * part // span.parts for part in (span.part, span.part + 1))
        if span.parts == 1:
            texts = self._stream(file, step)
            texts = jsonl.as_lines(texts, layout.skip, file.path) if layout.unit == "record" else texts
            yield from delimited.whole_rows(texts, file, layout) if layout.quotes else texts
        elif compression.codec_of(file.path):
            for block in bzip2.blocks(file.path, start, end, file.size):
                yield from (block[at : at + step] for at in range(0, len(block), step))
        else:
            if -start % RECORD_LIMIT < end - start:
                _look_ahead(file, start, ends)
            storage.read_into(file.path, start, view(text := bytearray(end - start)))
            yield cast(bytes, text)


class _Spool:
    """A scratch file, made on first use."""

    def __init__(self, place: str, stack: contextlib.ExitStack) -> None:
        self._place, self._stack, self._end = place, stack, 0
        self._file: BinaryIO | None = None

    def add(self, data: pa.Buffer, packed: bool) -> Extent:
        stored = pa.Codec("zstd", -1).compress(data) if packed else data
        self._file = self._file or self._stack.enter_context(storage.open_file(self._place, "wb"))
        self._file.write(stored)
        self._end += len(stored)
        return Extent(self._place, self._end - len(stored), self._end, len(data), packed)


def _last_end(text: bytes, ends: list[bytes]) -> int:
    """The position after some record's end, as late as is quickly found, or 0."""
    return next((at + len(end) for end in ends if (at := text.rfind(end)) >= 0), 0)


def _look_ahead(file: SourceFile, start: int, ends: list[bytes]) -> None:
    """Done once in every `RECORD_LIMIT` bytes, this refuses an endless record long before the whole file is scanned."""
    if file.size - start > RECORD_LIMIT:
        with storage.open_file(file.path) as source:
            source.seek(start)
            while (text := source.read(1 << 20)) and not _last_end(text, ends):
                check_record(file, f"byte {start}" if start else "line 1", source.tell() - start)


def _chunks(scans: list[Scanned]) -> Iterator[Chunk]:
    file, layout, pieces = scans[0].span.file, scans[0].layout, [piece for scan in scans for piece in scan.pieces]
    extents, line, lines, size, first = list[Extent](), 1, 0, 0, True
    for number, piece in enumerate(pieces, 1):
        extents.append(piece.extent)
        lines, size = lines + piece.lines, size + piece.extent.size
        if not piece.closes:
            check_record(file, f"line {line}", size)
        if piece.closes or number == len(pieces):
            yield Chunk(file, layout, tuple(extents), line, first, number == len(pieces))
            extents, line, lines, size, first = [], line + lines, 0, 0, False


def _pack(items: Iterable[tuple[Item, int]], limit: int) -> Iterator[list[Item]]:
    """Groups of about `limit` bytes. One may overshoot a little, so that a short remainder needs none of its own."""
    group: list[Item] = []
    total = 0
    for item, size in items:
        if group and (total + size // 2 > limit or len(group) == _FILES_PER_TASK):
            yield group
            group, total = [], 0
        group.append(item)
        total += size
    if group:
        yield group
