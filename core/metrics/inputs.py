"""Lines, tables and column files as rows of segments, and a block of such rows side by side."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Flags, arrow, numbers, string_buffers, whole
from corpusmill.core.errors import InputError
from corpusmill.core.metrics.alignment import ID, TEXT, Piece, ids_of, located, place_of
from corpusmill.core.metrics.layout import Layout, Source
from corpusmill.core.metrics.metric import Metric
from corpusmill.core.metrics.scoring import Aligned, Scorer, Tally
from corpusmill.core.metrics.segments import SegmentError, as_strings
from corpusmill.core.reading.chunks import Chunk, load
from corpusmill.core.reading.lines import count_lines
from corpusmill.core.reading.plain import read_lines
from corpusmill.core.text.interning import hash_strings

Item = tuple[int, str]
"""A line number, and the segment that begins there."""


class SegmentBlock(NamedTuple):
    """The same segments' rows from each source. In order of position, the first is segment `start`, from 0."""

    index: int  # type: ignore[assignment]
    start: int
    layout: Layout
    rows: Sequence[pa.Table]

    def score(self, scorer: Scorer, *, with_rows: bool) -> tuple[Tally, pa.Table | None]:
        positions = np.arange(self.start, self.start + len(self.rows[0]))
        ids = ids_of(self.rows[0]) if ID in self.rows[0].column_names else None
        parts: list[pa.Table] = []

        def sides(columns: Sequence[tuple[int, str]], several: bool) -> list[pa.ChunkedArray]:
            found = (_sides(self.rows[place][name], scorer.metric, several=several) for place, name in columns)
            return list(chain.from_iterable(found))

        try:
            aligned = Aligned(
                positions.astype(np.uint64) if ids is None else hash_strings(ids),
                sides(self.layout.systems, several=False),
                sides(self.layout.references, scorer.metric.many_references),
            )
            tally = scorer.tally(aligned, parts if with_rows else None)
        except SegmentError as error:
            places = dict.fromkeys(place_of(rows, error.segment) for rows in self.rows)
            raise InputError(f"{' and '.join(places)}: {error}") from None
        if not with_rows:
            return tally, None
        key = ("segment", arrow(positions + 1)) if ids is None else ("id", ids)
        return tally, pa.concat_tables(parts).combine_chunks().add_column(0, *key)


def shard_order(path: str) -> tuple[list[Any], str]:
    """Numbers in names count as numbers, so that part-10 follows part-9."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", path))], path


def line_piece(chunk: Chunk) -> Piece:
    """Lines are only counted here. They are read where they are scored, so plain text is never copied to scratch."""
    data = load([chunk])[0]
    return Piece(count_lines(data)[0], len(data), functools.partial(_line_rows, chunk))


def _line_rows(chunk: Chunk) -> pa.Table:
    block = read_lines(0, [chunk], keep_blank=True)
    return located({TEXT: block.sentences}, f"{chunk.file.path}, line", block.documents.lines)


def read_tags(source: Source, lines: Iterable[str], path: str) -> Iterator[Item]:
    """The segments of a column file: each sentence's tags with spaces between them, or each word's tag."""
    from corpusmill.core.treebank.columns import HEAD_LINES, read_rows
    from corpusmill.core.treebank.formats import read_sentences

    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    sentences: Iterable[tuple[int, Sequence[str]]]
    if all(len(line.split()) < 2 for line in head):
        sentences = ((line, [row[0] for row in rows]) for line, rows in read_rows(chain(head, lines), path))
    else:
        sentences = ((one.line, one.tags) for one in read_sentences(chain(head, lines), path, *source.fields))
    for line, tags in sentences:
        yield from [(line, " ".join(tags))] if source.unit == "sentence" else enumerate(tags, line)


def item_rows(items: Sequence[Item], file: str) -> pa.Table:
    lines, texts = zip(*items, strict=True)
    return located({TEXT: as_strings(texts)}, f"{file}, line", np.array(lines))


def table_rows(chunk: Chunk, source: Source) -> pa.Table:
    """Every field becomes a list, so that chunks agree in type whether or not some row of theirs has one."""
    from corpusmill.core.reading.documents import read_columns

    table, lines = read_columns(chunk, source.wanted)
    if chunk.layout.separator and len(chunk.layout.names) > 1 and not _filled(table).all():
        # Spreadsheets pad their exports with rows of bare separators. Those are not segments.
        others = [name for name in chunk.layout.names if name and chunk.layout.names.count(name) == 1]
        kept = _filled(read_columns(chunk, others or source.wanted)[0]) | _filled(table)
        table, lines = table.filter(arrow(kept)), lines[kept]
    columns, singles = {}, arrow(np.arange(len(table) + 1))
    for field in source.fields:
        values = whole(table[field])
        columns[field] = (
            values if pa.types.is_large_list(values.type) else pa.LargeListArray.from_arrays(singles, values)
        )
    if name := source.reading.id_field:
        columns[ID] = whole(table[name])
        if pa.types.is_large_list(columns[ID].type):
            raise InputError(f"{chunk.file.path} has lists in {name!r}. Give a field of strings or numbers as the id.")
    return located(columns, f"{chunk.file.path}, {chunk.layout.unit}", lines)


def _filled(cells: pa.Table) -> Flags:
    return np.asarray(np.any([np.diff(string_buffers(column)[1]) > 0 for column in cells.columns], 0))


def _sides(column: pa.ChunkedArray, metric: Metric[Any], *, several: bool) -> list[pa.ChunkedArray]:
    """A list in a table is a sentence's tags, or else `several` references."""
    if not pa.types.is_large_list(column.type):
        return [column]
    lists = whole(column)
    if metric.takes_tags:
        return [pa.chunked_array([pc.binary_join(lists, as_strings([" "])[0])])]
    offsets = numbers(lists.offsets)
    lengths = np.diff(offsets)
    if (lengths == 1).all():
        return [pa.chunked_array([lists.flatten()])]
    if not several and lengths.max() > 1:
        raise SegmentError("A field holds a list where one text is needed. Give another field.", (lengths > 1).argmax())
    values = pa.concat_arrays([lists.values, as_strings([None])])
    places = (np.where(lengths > n, offsets[:-1] + n, len(values) - 1) for n in range(max(lengths.max(), 1)))
    return [pa.chunked_array([values.take(arrow(chosen))]) for chosen in places]
