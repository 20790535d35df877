"""Lines, tables and column files as rows of segments, and a block of such rows side by side."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.arrays import arrow
from corpusmill.core.errors import InputError
from corpusmill.core.metrics.alignment import ID, TEXT, Piece, ids_of, located, place_of
from corpusmill.core.metrics.layout import Layout, Source
from corpusmill.core.metrics.scoring import Aligned, Scorer, Tally
from corpusmill.core.metrics.segments import SegmentError, as_strings
from corpusmill.core.reading.chunks import Chunk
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
        numbers = np.arange(self.start, self.start + len(self.rows[0]))
        ids = ids_of(self.rows[0]) if self.layout.id_field else None
        sides = (
            [self.rows[place][column] for place, column in group]
            for group in (self.layout.systems, self.layout.references)
        )
        aligned = Aligned(numbers.astype(np.uint64) if ids is None else hash_strings(ids), *sides)
        parts: list[pa.Table] = []
        try:
            tally = scorer.tally(aligned, parts if with_rows else None)
        except SegmentError as error:
            places = dict.fromkeys(place_of(rows, error.segment) for rows in self.rows)
            raise InputError(f"{' and '.join(places)}: {error}") from None
        if not with_rows:
            return tally, None
        key = ("segment", arrow(numbers + 1)) if ids is None else ("id", ids)
        return tally, pa.concat_tables(parts).combine_chunks().add_column(0, *key)


def shard_order(path: str) -> tuple[list[Any], str]:
    """Numbers in names count as numbers, so that part-10 follows part-9."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", path))], path


def line_piece(chunk: Chunk) -> Piece:
    """Lines are only counted here. They are read where they are scored, so plain text is never copied to scratch."""
    data = storage.read_range(chunk.place, chunk.start, chunk.end - chunk.start)
    newlines, cut = count_lines(data)
    return Piece(newlines + (cut < len(data)), len(data), functools.partial(_line_rows, chunk))


def _line_rows(chunk: Chunk) -> pa.Table:
    block = read_lines(0, [chunk], keep_blank=True)
    return located({TEXT: block.sentences}, chunk.file.path, block.documents.lines)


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
    return located({TEXT: as_strings(texts)}, file, np.array(lines))


def table_rows(chunk: Chunk, source: Source, id_field: str | None) -> pa.Table:
    raise NotImplementedError(ID)
