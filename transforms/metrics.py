"""Hypotheses and references, side by side in blocks, and their statistics."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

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
from corpusmill.core.metrics.layout import Layout, Source
from corpusmill.core.metrics.scoring import Scorer, Tally, add_up
from corpusmill.core.reading.chunks import text_size
from corpusmill.core.reading.files import list_files
from corpusmill.transforms.artifact import Results
from corpusmill.transforms.plumbing import Exchange, Fan, Process
from corpusmill.transforms.reading import FindChunks
from corpusmill.transforms.treebank import ReadTreebank
from corpusmill.transforms.workspace import Workspace

# A block's ends seldom fall where a piece's do, so a piece is small beside a block: little is read twice.
_PIECE_BYTES, _BLOCK_BYTES = 1 << 21, 1 << 24


class _Found(NamedTuple):
    """A piece of the source numbered `place`, at `position` in one of its files."""

    place: int
    file: str
    position: int
    piece: Piece


class AlignSegments(beam.PTransform):
    """The sources of a `Layout` as `SegmentBlock`s. A join by id also gives a `Mismatch` wherever ids differ."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self._layout = layout
        self._size = sum(text_size(file) for source in layout.sources for file in list_files([source.path]))

    def expand(self, begin: Any) -> Any:
        layout, places = self._layout, range(len(self._layout.sources))
        block_bytes = Workspace.of(begin).block_bytes(self._size, smallest=1 << 20, largest=_BLOCK_BYTES)
        partitions = 1 + self._size // block_bytes

        def plan(pieces: list[_Found]) -> Iterator[tuple[int, Window]]:
            ordered = sorted(pieces, key=lambda found: (shard_order(found.file), found.position))
            inputs = [[found.piece for found in ordered if found.place == place] for place in places]
            return enumerate(plan_windows(inputs, layout.names, block_bytes))

        def load(task: tuple[int, Window]) -> Iterator[SegmentBlock]:
            index, window = task
            yield SegmentBlock(index, window.start, layout, window.load())

        def scatter(found: _Found) -> Iterator[tuple[int, tuple[int, pa.Table]]]:
            return ((key, (found.place, rows)) for key, rows in deal_by_id(found.piece.load(), partitions))

        def join(key: int, values: list[tuple[int, pa.Table]]) -> Iterator[SegmentBlock | Mismatch]:
            joined, mismatches = join_by_id([[rows for home, rows in values if home == place] for place in places])
            yield from mismatches
            if joined:
                yield SegmentBlock(key, 0, layout, joined)

        pieces = tuple(begin | f"input {place}" >> _FindPieces(place, layout.sources[place]) for place in places)
        if layout.sources[0].reading.id_field and len(places) > 1:
            return pieces | beam.Flatten() | "score" >> Exchange(scatter, join)
        return pieces | "score" >> Fan(plan) | "load" >> Process(load)


class _FindPieces(beam.PTransform):
    """Lines of text stay in their files. Whatever has to be parsed then waits in scratch."""

    def __init__(self, place: int, source: Source) -> None:
        super().__init__()
        self._place, self._source = place, source

    def expand(self, begin: Any) -> Any:
        place, source, scratch = self._place, self._source, Workspace.of(begin).scratch

        def stow(rows: pa.Table) -> Piece:
            return Piece(len(rows), rows.nbytes, scratch.stow(rows).open)

        def of_chunks(task: Any) -> Iterator[_Found]:
            for chunk in task[1]:
                piece = line_piece(chunk) if source.unit == "line" else stow(table_rows(chunk, source))
                yield _Found(place, chunk.file.path, chunk.line, piece)

        def of_sentences(block: Any) -> Iterator[_Found]:
            yield _Found(place, block.name, block.index, stow(item_rows(block.items, block.name)))

        if source.unit in ("sentence", "word"):
            return begin | ReadTreebank(source.path, functools.partial(read_tags, source)) | Process(of_sentences)
        size = _BLOCK_BYTES // 2 if source.reading.id_field else _PIECE_BYTES
        chunks = begin | FindChunks(source.path, source.reading, fields=source.wanted, smallest=size, largest=size)
        return chunks | Process(of_chunks)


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
