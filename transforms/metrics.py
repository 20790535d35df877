"""Hypotheses and references, side by side in blocks, and their statistics."""

import functools
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa

from corpusmill.core.artifact.parts import Part
from corpusmill.core.errors import InputError
from corpusmill.core.metrics.alignment import (
    Mismatch,
    Piece,
    Window,
    deal_by_id,
    join_by_id,
    plan_windows,
    refuse_mismatches,
)
from corpusmill.core.metrics.inputs import (
    SegmentBlock,
    item_rows,
    line_piece,
    read_tags,
    shard_order,
    table_rows,
)
from corpusmill.core.metrics.layout import Layout
from corpusmill.core.metrics.scoring import Scorer, Tally, add_up
from corpusmill.core.reading.chunks import text_size
from corpusmill.core.reading.files import list_files
from corpusmill.transforms.artifact import Results
from corpusmill.transforms.plumbing import Exchange, Fan, Process
from corpusmill.transforms.reading import FindChunks
from corpusmill.transforms.workspace import Workspace

# A block's ends seldom fall where a piece's do, so a piece is small beside a block: little is read twice.
_PIECE_BYTES, _BLOCK_BYTES = 1 << 21, 1 << 24


class AlignSegments(beam.PTransform):
    """The sources of a `Layout` as `SegmentBlock`s. A join by id also gives a `Mismatch` wherever ids differ."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self._layout = layout
        self._size = sum(text_size(file) for source in layout.sources for file in list_files([source.path]))

    def expand(self, begin: Any) -> Any:
        block_bytes = Workspace.of(begin).block_bytes(self._size, smallest=1 << 20, largest=_BLOCK_BYTES)
        if self._layout.sources[0].reading.id_field and len(self._layout.sources) > 1:
            return self._by_id(begin, 1 + self._size // block_bytes)
        return self._by_position(begin, block_bytes)

    def _by_position(self, begin: Any, block_bytes: int) -> Any:
        layout = self._layout

        def plan(found: list[tuple[int, str, int, Piece]]) -> Iterator[tuple[int, Window]]:
            inputs: list[list[Piece]] = [[] for _ in layout.sources]
            for place, _, _, piece in sorted(found, key=lambda entry: (shard_order(entry[1]), entry[2])):
                inputs[place].append(piece)
            return enumerate(plan_windows(inputs, layout.names, block_bytes))

        def load(task: tuple[int, Window]) -> Iterator[SegmentBlock]:
            index, window = task
            yield SegmentBlock(index, window.start, layout, window.load())

        pieces = tuple(self._pieces(begin, place) for place in range(len(layout.sources)))
        return pieces | "score" >> Fan(plan) | "load" >> Process(load)

    def _by_id(self, begin: Any, partitions: int) -> Any:
        layout = self._layout

        def scatter(entry: tuple[int, str, int, pa.Table]) -> Iterator[tuple[int, tuple[int, pa.Table]]]:
            return ((key, (entry[0], rows)) for key, rows in deal_by_id(entry[3], partitions))

        def gather(key: int, values: list[tuple[int, pa.Table]]) -> Iterator[SegmentBlock | Mismatch]:
            inputs = [[rows for home, rows in values if home == place] for place in range(len(layout.sources))]
            joined, mismatches = join_by_id(inputs)
            yield from mismatches
            if joined:
                yield SegmentBlock(key, 0, layout, joined)

        tables = tuple(self._rows(begin, place) for place in range(len(layout.sources)))
        return tables | beam.Flatten() | "score" >> Exchange(scatter, gather)

    def _pieces(self, begin: Any, place: int) -> Any:
        """A source as (place, file, position in the file, piece)."""
        source, scratch = self._layout.sources[place], Workspace.of(begin).scratch

        def count(task: Any) -> Iterator[tuple[int, str, int, Piece]]:
            return ((place, chunk.file.path, chunk.line, line_piece(chunk)) for chunk in task[1])

        def stow(entry: tuple[int, str, int, pa.Table]) -> Iterator[tuple[int, str, int, Piece]]:
            rows = entry[3]
            yield *entry[:3], Piece(len(rows), rows.nbytes, scratch.stow(rows).open)

        if source.unit == "line":
            chunks = begin | f"read {place}" >> FindChunks(
                source.path, source.reading, smallest=_PIECE_BYTES, largest=_PIECE_BYTES
            )
            return chunks | f"count {place}" >> Process(count)
        return self._rows(begin, place) | f"stow {place}" >> Process(stow)

    def _rows(self, begin: Any, place: int) -> Any:
        """A source that needs parsing, as (place, file, position in the file, rows)."""
        source = self._layout.sources[place]

        def parse(task: Any) -> Iterator[tuple[int, str, int, pa.Table]]:
            return ((place, chunk.file.path, chunk.line, table_rows(chunk, source)) for chunk in task[1])

        def convert(block: Any) -> Iterator[tuple[int, str, int, pa.Table]]:
            yield place, block.name, block.index, item_rows(block.items, block.name)

        if source.unit == "row":
            find = FindChunks(source.path, source.reading, fields=source.wanted)
            return begin | f"read {place}" >> find | f"parse {place}" >> Process(parse)
        from corpusmill.transforms.treebank import ReadTreebank

        blocks = begin | f"read {place}" >> ReadTreebank(source.path, functools.partial(read_tags, source))
        return blocks | f"parse {place}" >> Process(convert)


class ScoreSegments(beam.PTransform):
    """A `Tally` for each `SegmentBlock` and, `with_rows`, a `Part` of the table `segments`. Mismatches pass through."""

    def __init__(self, scorer: Scorer, *, with_rows: bool = False) -> None:
        super().__init__()
        self._scorer, self._with_rows = scorer, with_rows

    def expand(self, blocks: Any) -> Any:
        scorer, with_rows = self._scorer, self._with_rows

        def score(block: SegmentBlock | Mismatch) -> Iterator[Any]:
            if isinstance(block, Mismatch):
                yield block
                return
            tally, rows = block.score(scorer, with_rows=with_rows)
            yield tally
            if rows is not None:
                yield Part("segments", block.index, rows)

        return blocks | Process(score)


def summarize_scores(scorer: Scorer, layout: Layout, results: Results) -> dict[str, Any]:
    """The summary for `WriteArtifact`."""
    refuse_mismatches(results.of(Mismatch), layout.names)
    if not results.of(Tally):
        raise InputError(f"{layout.names[0]} has no segments to score. Check the path.")
    tally = add_up(results.of(Tally))
    for name, rows in scorer.metric.tables(tally.sums[0]).items():
        results.write(Part(name, 0, rows))
    return scorer.summary(tally)
