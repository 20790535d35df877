"""Chunks of plain text as a block: a line is a document."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.arrays import gather_strings, offsets_of, strings_from
from corpusmill.core.errors import InputError
from corpusmill.core.reading.chunks import Chunk
from corpusmill.core.reading.lines import line_spans
from corpusmill.core.text.blocks import Documents, TextBlock


def read_lines(index: int, chunks: Sequence[Chunk], *, keep_blank: bool = False) -> TextBlock:
    data, bounds = np.empty(sum(chunk.end - chunk.start + 1 for chunk in chunks), np.uint8), [0]
    for chunk in chunks:
        end = bounds[-1] + chunk.end - chunk.start
        storage.read_into(chunk.place, chunk.start, data[bounds[-1] : end])
        data[end] = 10
        bounds.append(end + int(data[end - 1] != 10))
    data = data[: bounds[-1]]
    starts, ends, filled = line_spans(data)
    firsts = np.searchsorted(starts, bounds)
    owners = np.repeat(np.arange(len(chunks), dtype=np.int32), np.diff(firsts))
    lines = np.arange(len(starts)) + (np.array([chunk.line for chunk in chunks]) - firsts[:-1])[owners]
    try:
        strings_from(data, offsets_of(np.array([len(data)]))).validate(full=True)
    except pa.ArrowInvalid:
        try:
            data.tobytes().decode()
        except UnicodeDecodeError as error:
            row = np.searchsorted(starts, error.start, "right") - 1
            path = chunks[owners[row]].file.path
            raise InputError(f"{path}, line {lines[row]}: the text is not UTF-8. Convert the file to UTF-8.") from None
    if not keep_blank:
        starts, ends, owners, lines = starts[filled], ends[filled], owners[filled], lines[filled]
    names = pa.array([chunk.file.name for chunk in chunks], pa.large_string())
    return TextBlock(
        index, gather_strings(data, starts, ends), Documents(names, owners, lines, np.arange(len(lines) + 1))
    )
