"""Chunks: small references to whole records of a file, which any worker can load."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from msgspec import Struct

from corpusmill.core import storage
from corpusmill.core.arrays import Bytes, view
from corpusmill.core.errors import InputError
from corpusmill.core.reading import compression
from corpusmill.core.reading.files import SourceFile
from corpusmill.core.reading.settings import Format

RECORD_LIMIT = 1 << 30
_NOT_TEXT = {
    rb"\xff\xfe|\xfe\xff|(?!\0{12})(?:(?:.[\0-\6]){6}|(?:[\0-\6].){6})": "UTF-16. Give --encoding utf-16, or utf-16-le",
    rb"\x1f\x8b\x08": "compressed with gzip. End its name in .gz",
    rb"BZh[1-9]1AY&SY": "compressed with bzip2. End its name in .bz2",
    rb"\xfd7zXZ\0": "compressed with xz. End its name in .xz",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd. End its name in .zst",
    rb"PAR1\x15": "Parquet. Give --format parquet",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a zip archive or an Office file. Unpack it, or save it as text or CSV",
    rb"[^\n]{100}[0-7 \0]{48}.{109}ustar": "a tar archive. Unpack it",
    rb"%PDF-\d": "a PDF. Save it as text",
    rb"[^\n\r]*+\r[^\n]+\Z": "text whose lines end in CR alone. Save it with LF or CRLF line ends",
}
_NOT_TEXT_PATTERN = re.compile(b"|".join(b"(%s)" % pattern for pattern in _NOT_TEXT), re.DOTALL)


class Layout(Struct, frozen=True):
    """What a file's beginning says about all its chunks."""

    format: Format
    unit: str = "line"
    """What its records are numbered by."""
    names: tuple[str, ...] = ()
    """A table's columns; a wiki's names for files and categories."""
    skip: int = 0
    """The lines up to a table's first row; the bytes before a JSON array."""
    separator: str = ""
    quotes: bool = False


class Extent(Struct, frozen=True):
    """`size` bytes of text: the range `start : end` of `place`, as zstd if `packed`. In Parquet, of row groups."""

    place: str
    start: int
    end: int
    size: int
    packed: bool = False


class Chunk(Struct, frozen=True):
    """Whole records of `file`, which begin on line, or row, number `line`."""

    file: SourceFile
    layout: Layout
    extents: tuple[Extent, ...]
    line: int
    first: bool
    last: bool

    @property
    def size(self) -> int:
        return sum(extent.size for extent in self.extents)

    def where(self, line: int) -> str:
        return f"{self.file.path}, {self.layout.unit} {line}"


def text_size(file: SourceFile) -> int:
    return file.size * (compression.EXPANSION if compression.codec_of(file.path) else 1)


def load(chunks: Sequence[Chunk]) -> tuple[Bytes, list[int]]:
    """The chunks' text laid end to end, each ending in LF, and their offsets."""
    data, bounds = np.empty(sum(chunk.size + 1 for chunk in chunks), np.uint8), [0]
    for chunk in chunks:
        end = bounds[-1]
        for extent in chunk.extents:
            target = data[end : (end := end + extent.size)]
            if extent.packed:
                frame = storage.read_range(extent.place, extent.start, extent.end - extent.start)
                target[:] = view(pa.decompress(frame, extent.size, "zstd"))
            else:
                storage.read_into(extent.place, extent.start, target)
        if chunk.first:
            require_text(chunk.file.path, data[bounds[-1] : end][: 1 << 16].tobytes())
        data[end] = 10
        bounds.append(end + int(end > bounds[-1] and data[end - 1] != 10))
    return data[: bounds[-1]], bounds


def require_text(path: str, head: bytes) -> None:
    """Refuse a file whose first bytes show that reading it as lines would give nonsense."""
    if found := _NOT_TEXT_PATTERN.match(head):
        raise InputError(f"{path} seems to be {list(_NOT_TEXT.values())[(found.lastindex or 1) - 1]}.")


def check_record(file: SourceFile, place: str, size: int) -> None:
    if size > RECORD_LIMIT:
        raise InputError(
            f"{file.path}, {place}: the record is over the limit of 1 GiB. Check the format, or split the record."
        )
