"""Putting the rows of several inputs side by side, by position or by id.

By position, only the pieces' sizes are gathered, and each block then reads the pieces that it needs.
By id, rows are dealt to partitions by ranges of the id's hash, so their order does not depend on how many there are.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Longs, arrow, numbers, whole
from corpusmill.core.errors import InputError
from corpusmill.core.metrics.segments import as_strings, present
from corpusmill.core.text.interning import WordIndex, hash_strings

FILE, LINE, ID, TEXT = "\0file", "\0line", "\0id", "\0text"
"""Columns that cannot clash with a table's own. TEXT is the one column of a file without fields."""
_IDS_SHOWN = 5


class Piece(NamedTuple):
    """`size` consecutive rows of an input, which `load` gives with the columns FILE and LINE."""

    size: int
    bytes: int
    load: Callable[[], pa.Table]


class Window(NamedTuple):
    """The segments `start : end`: for each input, its pieces that hold them, and the row that they start at."""

    start: int
    end: int
    inputs: list[tuple[int, list[Piece]]]

    def load(self) -> list[pa.Table]:
        return [
            pa.concat_tables(piece.load() for piece in pieces)[self.start - first : self.end - first]
            for first, pieces in self.inputs
        ]


class Mismatch(NamedTuple):
    """`count` ids are amiss in input number `place`. A few of them are the `examples`."""

    place: int
    fault: str
    count: int  # type: ignore[assignment]
    examples: list[str]


def located(columns: dict[str, pa.Array], file: str, lines: Longs) -> pa.Table:
    """Rows that know where they came from. `file` ends in what the `lines` count, as in "a.csv, line"."""
    files = pa.DictionaryArray.from_arrays(arrow(np.zeros(len(lines), np.int8)), as_strings([file]), safe=False)
    return pa.table({**columns, FILE: files, LINE: arrow(lines)})


def place_of(rows: pa.Table, row: int) -> str:
    return f"{rows[FILE][row].as_py()} {rows[LINE][row].as_py()}"


def plan_windows(inputs: Sequence[Sequence[Piece]], names: Sequence[str], block_bytes: int) -> Iterator[Window]:
    """Cut inputs, each a list of pieces in order, into windows of about `block_bytes`."""
    inputs = [[piece for piece in pieces if piece.size] for pieces in inputs]
    bounds = [[0, *itertools.accumulate(piece.size for piece in pieces)] for pieces in inputs]
    total = bounds[0][-1]
    for name, (*_, size) in zip(names, bounds, strict=True):
        if size != total:
            raise InputError(
                f"{names[0]} has {total:,} segments and {name} has {size:,}. Give each the same segments in the "
                "same order. In a text file a blank line is an empty segment, even at the end."
            )
    ends = sorted(
        (end, piece.bytes) for pieces, edges in zip(inputs, bounds, strict=True)
        for piece, end in zip(pieces, edges[1:], strict=True)
    )  # fmt: skip
    start = filled = 0
    for end, size in ends:
        filled += size
        if end > start and (filled >= block_bytes or end == total):
            ranges = [(bisect.bisect_right(edges, start) - 1, bisect.bisect_left(edges, end)) for edges in bounds]
            parts = zip(inputs, bounds, ranges, strict=True)
            yield Window(start, end, [(edges[low], list(pieces[low:high])) for pieces, edges, (low, high) in parts])
            start, filled = end, filled % block_bytes


def ids_of(rows: pa.Table) -> pa.Array:
    ids = whole(rows[ID])
    for row in np.flatnonzero(~present(ids))[:1]:
        raise InputError(f"{place_of(rows, row)}: the id is missing. Give every row one.")
    return ids


def deal_by_id(rows: pa.Table, partitions: int) -> Iterator[tuple[int, pa.Table]]:
    keys = (hash_strings(ids_of(rows)) >> np.uint64(32)) * np.uint64(partitions) >> np.uint64(32)
    order = np.argsort(keys)
    found, starts = np.unique(keys[order], return_index=True)
    rows = rows.take(arrow(order))
    for key, (start, end) in zip(found.tolist(), itertools.pairwise([*starts.tolist(), len(rows)]), strict=True):
        yield key, rows[start:end]


def join_by_id(inputs: Sequence[Sequence[pa.Table]]) -> tuple[list[pa.Table], list[Mismatch]]:
    """One partition's rows of each input, in the same order; or else what is wrong with their ids."""
    ids = [pa.chunked_array([whole(rows[ID]) for rows in parts], pa.large_string()) for parts in inputs]
    index = WordIndex(pa.chunked_array([chunk for column in ids for chunk in column.chunks]))
    names, numbered = index.words(), np.split(index.ids, np.cumsum([len(column) for column in ids[:-1]]))
    mismatches = []
    for place, own in enumerate(numbered):
        counts = np.bincount(own, minlength=len(names))
        for fault, wrong in (("lacks", counts == 0), ("repeats", counts > 1)):
            if wrong.any():
                examples = sorted(names.filter(arrow(wrong)).to_pylist())[:_IDS_SHOWN]
                mismatches.append(Mismatch(place, fault, int(wrong.sum()), examples))
    if mismatches:
        return [], mismatches
    keys = pa.table({"hash": arrow(hash_strings(names)), "id": names})
    order = numbers(pc.sort_indices(keys, [("hash", "ascending"), ("id", "ascending")]))
    pairs = zip(inputs, numbered, strict=True)
    return [pa.concat_tables(parts).take(arrow(np.argsort(own)[order])) for parts, own in pairs], []


def refuse_mismatches(mismatches: Sequence[Mismatch], names: Sequence[str]) -> None:
    faults = []
    for (place, fault), same in itertools.groupby(sorted(mismatches), lambda mismatch: mismatch[:2]):
        group = list(same)
        examples = sorted(name for mismatch in group for name in mismatch.examples)[:_IDS_SHOWN]
        count = sum(mismatch.count for mismatch in group)
        faults.append(f"{names[place]} {fault} {count:,} of the ids, such as {', '.join(map(repr, examples))}.")
    if faults:
        raise InputError(f"{' '.join(faults)} Give every table the same ids, once each.")
