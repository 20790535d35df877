"""Plain text, whose documents are lines, paragraphs or files."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import gather_strings
from corpusmill.core.reading.chunks import Chunk
from corpusmill.core.reading.lines import Lines, without_cr
from corpusmill.core.reading.rows import Rows, refuse
from corpusmill.core.text.blocks import Documents, TextBlock


def read(chunks: Sequence[Chunk], document: str, *, keep_blank: bool) -> Rows:
    data, starts, ends, filled, owners, lines = Lines.of(chunks)
    if document == "line":
        firsts = lasts = slice(None) if keep_blank else np.flatnonzero(filled)
    else:
        kept = np.flatnonzero(filled)
        opens = np.diff(owners[kept], prepend=-1) > 0
        if document == "paragraph":
            opens |= np.diff(kept, prepend=0) > 1
        firsts, lasts = kept[opens], kept[np.roll(opens, -1)]
    texts = gather_strings(data, starts[firsts], ends[lasts])
    return Rows([texts if document == "line" else without_cr(texts)], owners[firsts], lines[firsts], []).decodable()


def read_lines(index: int, chunks: Sequence[Chunk], *, keep_blank: bool = False) -> TextBlock:
    """Each line as a document of one sentence. A bad line is an error."""
    rows = read(chunks, "line", keep_blank=keep_blank)
    refuse(rows, chunks)
    names = pa.array([chunk.file.name for chunk in chunks], pa.large_string())
    return TextBlock(index, rows.columns[0], Documents(names, rows.owners, rows.lines, np.arange(len(rows.lines) + 1)))
