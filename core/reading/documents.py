"""Chunks of any format as documents, and documents as sentences."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Flags, Ints, Longs, arrow, offsets_of
from corpusmill.core.reading import delimited, jsonl, plain
from corpusmill.core.reading.chunks import Chunk
from corpusmill.core.reading.lines import split_lines
from corpusmill.core.reading.rows import Reject, Rows, refuse
from corpusmill.core.reading.settings import Reading
from corpusmill.core.text.blocks import Documents, TextBlock


class Records(NamedTuple):
    """The documents of one format in a block, not yet cut into sentences. Each is on a line of one of `files`."""

    texts: pa.LargeStringArray
    ids: pa.LargeStringArray | None
    files: pa.LargeStringArray
    owners: Ints
    lines: Longs
    sentences: str

    def keep(self, wanted: Flags) -> "Records":
        texts, ids = (column if column is None else column.filter(arrow(wanted)) for column in (self.texts, self.ids))
        return self._replace(texts=texts, ids=ids, owners=self.owners[wanted], lines=self.lines[wanted])

    def split(self) -> tuple[pa.LargeStringArray, Documents]:
        if self.sentences == "prose":
            from corpusmill.core.text.sentences import split_sentences

            sentences, offsets = split_sentences(self.texts)
        elif self.sentences == "line":
            sentences, offsets = split_lines(self.texts)
        else:
            sentences, offsets = self.texts, np.arange(len(self.texts) + 1)
        if self.ids is None:
            return sentences, Documents(self.files, self.owners, self.lines, offsets)
        return sentences, Documents.named(self.ids, offsets)


def read_records(
    chunks: Sequence[Chunk], reading: Reading, *, keep_blank: bool = False
) -> tuple[list[Records], list[Reject]]:
    """With `keep_blank`, blank lines are documents, and no document is cut up unless the settings ask for it."""
    records, rejects = [], []
    files = pa.array([chunk.file.name for chunk in chunks], pa.large_string())
    for first, group in _groups(chunks):
        kind = group[0].layout.format
        fields = (reading.text_field, reading.id_field or "title") if kind == "wiki" else reading.fields
        if kind == "text":
            rows = plain.read(group, reading.document, keep_blank=keep_blank)
        else:
            rows = _filled(_read_table(group, fields, keep_blank=keep_blank, required=True), fields)
        texts, ids, owners = rows.columns[0], rows.columns[1] if len(rows.columns) > 1 else None, rows.owners + first
        ids = files.take(arrow(owners)) if kind == "text" and reading.document == "file" else ids
        sentences = reading.sentences or ("document" if keep_blank else "prose" if kind == "wiki" else "line")
        if kind == "text" and reading.document == sentences == "line" and not keep_blank:
            sentences = "document"
        records.append(Records(texts, ids, files, owners, rows.lines, sentences))
        rejects += [reject._replace(owner=reject.owner + first) for reject in rows.rejects]
    return records, sorted(rejects)


def text_block(index: int, records: Sequence[Records]) -> TextBlock:
    sentences, documents = zip(*(some.split() for some in records), strict=True)
    if len(records) == 1:
        return TextBlock(index, sentences[0], documents[0])
    return TextBlock(index, pa.concat_arrays(sentences), Documents.join(documents))


def read_columns(chunk: Chunk, fields: Sequence[str]) -> tuple[pa.Table, Longs]:
    """Every row of a table's chunk, with nulls for what is missing, and each row's line. A bad row is an error."""
    rows = _read_table([chunk], fields, keep_blank=True, required=False)
    refuse(rows, [chunk])
    return pa.table(dict(zip(fields, rows.columns, strict=True))), rows.lines


def _groups(chunks: Sequence[Chunk]) -> Iterator[tuple[int, list[Chunk]]]:
    """The runs of chunks that can be read as one, each with the number of its first."""
    groups = []
    for layout, alike in itertools.groupby(chunks, lambda chunk: chunk.layout):
        run = list(alike)
        groups += [[chunk] for chunk in run] if layout.format == "parquet" else [run]
    return zip(offsets_of(np.array([len(group) for group in groups])).tolist(), groups, strict=False)


def _read_table(chunks: Sequence[Chunk], fields: Sequence[str], *, keep_blank: bool, required: bool) -> Rows:
    match chunks[0].layout.format:
        case "jsonl":
            return jsonl.read(chunks, fields, required=required)
        case "wiki":
            from corpusmill.core.reading import wiki

            return wiki.read(chunks, fields)
        case "parquet":
            from corpusmill.core.reading import parquet

            return parquet.read(chunks[0], fields)
    return delimited.read(chunks, fields, keep_blank=keep_blank)


def _filled(rows: Rows, fields: Sequence[str]) -> Rows:
    """Without the rows that have a null. A list of strings becomes lines."""
    newline, rejects = pa.scalar("\n", pa.large_string()), {}
    columns = [pc.binary_join(one, newline) if pa.types.is_large_list(one.type) else one for one in rows.columns]
    for field, column in zip(fields, columns, strict=True):
        for row in pc.indices_nonzero(column.is_null()).to_pylist() if column.null_count else ():
            record = (columns[0][row].as_py() or "").encode()
            rejects[row] = Reject.of(rows.owners[row], rows.lines[row], f"{field!r} is null", "Fill it in", record)
    return rows._replace(columns=columns).without(rejects)
