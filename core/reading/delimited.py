"""CSV and TSV. A quote opens a cell only at its start, and a quoted cell may hold separators and line breaks."""

import contextlib
import csv
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from corpusmill.core.arrays import Bytes, Longs, arrow, gather_strings, offsets_of, view
from corpusmill.core.errors import InputError
from corpusmill.core.intrinsics import equal_mask, trailing_zeros
from corpusmill.core.jit import inline, kernel
from corpusmill.core.reading.chunks import RECORD_LIMIT, Chunk, Layout, check_record, load, require_text
from corpusmill.core.reading.files import SourceFile
from corpusmill.core.reading.lines import count_byte, without_cr
from corpusmill.core.reading.rows import Reject, Rows, find_name, no_such_field
from corpusmill.core.reading.settings import Format, Reading
from corpusmill.core.text.patterns import change_where

_LAST, _DOUBLED, _BROKEN, _STRAY, _HAS_LINE, _HAS_SEPARATOR, _UNCLOSED = (1 << bit for bit in range(7))
_HEADER_LINES = 50


class Cells(NamedTuple):
    """Cell c is `data[starts[c] : ends[c]]`, inside any quotes, after `lines[c]` LFs. It ends at `stops[c]`."""

    starts: Longs
    ends: Longs
    stops: Longs
    lines: Longs
    flags: Longs

    @classmethod
    def of(cls, data: Bytes, layout: Layout, offset: int = 0) -> "Cells":
        cells = np.empty((5, count_byte(data, 10) + count_byte(data, ord(layout.separator)) + 1), np.int64)
        cells = cells[:, : _find_cells(data, ord(layout.separator), 34 if layout.quotes else 10, *cells)]
        cells[:3] += offset
        return cls(*cells)


def layout(
    file: SourceFile, head: bytes, reading: Reading, fields: Sequence[str], stream: Callable[[], Iterator[bytes]]
) -> Layout:
    kind = reading.format_of(file.path)
    lines = head.decode("utf-8-sig", "replace").split("\n", _HEADER_LINES)[:_HEADER_LINES]
    require_text(file.path, lines[0].encode())
    found = _header(file.path, lines, kind, reading.separator or ("\t,;|" if kind == "tsv" else ",;\t|"), fields)
    if reading.quotes is not None or (kind == "csv" and found.separator != "\t"):
        return replace(found, quotes=reading.quotes is not False)
    return replace(found, quotes=_uses_quotes(file, stream(), replace(found, quotes=True)))


def whole_rows(pieces: Iterable[bytes], file: SourceFile, layout: Layout) -> Iterator[bytes]:
    """The same bytes, in pieces that end where a row does."""
    waiting, size, tried, line = list[bytes](), 0, 0, 1
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        # Doubling keeps the work on one long row linear.
        if size >= min(2 * tried, RECORD_LIMIT):
            text = b"".join(waiting)
            cut = text.rfind(b"\n") + 1
            if b'"' in text:
                cells = Cells.of(view(text)[:cut], layout)
                stops = cells.stops[cells.flags & (_LAST | _UNCLOSED) == _LAST]
                cut = int(stops[-1]) + 1 if len(stops) else 0
            line += count_byte(view(text)[:cut], 10)
            waiting, size, tried = [text[cut:]], size - cut, size - cut
            check_record(file, f"line {line}", size)
            yield text[:cut]
    yield b"".join(waiting)


def read(chunks: Sequence[Chunk], fields: Sequence[str], *, keep_blank: bool) -> Rows:
    """Chunks of one layout. A row of only separators is passed over, unless `keep_blank`. An empty line always is."""
    (data, bounds), layout = load(chunks), chunks[0].layout
    parts = [Cells.of(data[start:end], layout, start) for start, end in itertools.pairwise(bounds)]
    cells, width = Cells(*map(np.concatenate, zip(*parts, strict=True))), len(layout.names)
    lasts = np.flatnonzero(cells.flags & _LAST)
    firsts, begins = np.append(0, lasts + 1)[:-1], np.append(0, cells.stops[lasts] + 1)
    owners = (np.searchsorted(bounds, begins[:-1], "right") - 1).astype(np.int32)
    lines = np.array([chunk.line for chunk in chunks])[owners] + cells.lines[firsts]
    widths, filled = lasts + 1 - firsts, offsets_of(cells.ends > cells.starts)
    is_row = filled[lasts + 1] > filled[firsts]
    if keep_blank:
        is_row |= (widths == width) & (np.diff(begins) > 1 + (data[begins[:-1]] == 13))
    is_row &= lines > layout.skip
    broken = np.bitwise_or.reduceat(cells.flags, firsts) & (_BROKEN | _UNCLOSED) > 0
    good = ~broken & (widths >= width) & (filled[lasts + 1] == filled[np.minimum(firsts + width, lasts + 1)])
    rejects = []
    for row in np.flatnonzero(is_row & ~good):
        if not (record := data[begins[row] : begins[row + 1] - 1].tobytes()).strip():
            continue
        if broken[row]:
            fault = "a quoted cell is not closed properly", "Double the quotes inside it, or give --no-quotes"
        else:
            reason = f"the row has {widths[row]} cells and the header has {width}"
            fault = reason, "Put quotes round cells that hold separators or line breaks"
        rejects.append(Reject.of(owners[row], lines[row], *fault, record))
    columns, kept = [], is_row & good
    for field in fields:
        places = firsts[kept] + layout.names.index(find_name(field, layout.names) or field)
        column, doubled = gather_strings(data, cells.starts[places], cells.ends[places]), cells.flags[places] & _DOUBLED
        column = change_where(column, arrow(doubled > 0), lambda some: pc.replace_substring(some, '""', '"'))
        columns.append(without_cr(column))
    return Rows(columns, owners[kept], lines[kept], rejects).decodable()


def _header(path: str, lines: list[str], kind: Format, separators: str, fields: Sequence[str]) -> Layout:
    """The first line that names the fields, below any narrower title. Fields that are numbers count columns instead."""
    widest, wide = dict.fromkeys(separators, 0), {separator: list[list[str]]() for separator in separators}
    for number, line in enumerate(lines, 1):
        for separator in separators:
            row = _split(line, separator)
            size = sum(map(bool, row))
            if widest[separator] < size and all(find_name(field, row) is not None for field in fields):
                return Layout(kind, names=tuple(row), skip=number, separator=separator)
            if not line.startswith("#"):
                widest[separator] = max(widest[separator], size)
                wide[separator] += [row] * (size > 1)
    if not any(line.strip() for line in lines):
        return Layout(kind, names=tuple(fields), separator=separators[0])
    separator = max(separators, key=lambda one: len(wide[one]))
    names = wide[separator][0] if 2 * len(wide[separator]) >= sum(map(bool, lines)) else _split(lines[0], separator)
    if all(field.isdecimal() and 0 < int(field) <= len(names) for field in fields):
        return Layout(kind, names=tuple(str(place + 1) for place in range(len(names))), separator=separator)
    error = no_such_field(path, next((field for field in fields if not find_name(field, names)), fields[0]), names)
    raise InputError(f"{error} In a file without a header, give the column's number.")


def _split(line: str, separator: str) -> list[str]:
    with contextlib.suppress(csv.Error):
        return [
            cell.strip() for cell in next(csv.reader([line.rstrip("\r")], delimiter=separator, skipinitialspace=True))
        ]
    return []


def _uses_quotes(file: SourceFile, pieces: Iterator[bytes], layout: Layout) -> bool:
    """Tab-separated files come with quoted cells and with bare quotes. The first sort has no quote out of place."""
    seen, spans_rows = 0, False
    spanning = _HAS_LINE | (_HAS_SEPARATOR if len(layout.names) > 1 else 0)
    for piece in whole_rows(pieces, file, layout):
        if b'"' in piece:
            flags = Cells.of(view(piece + b"\n"), layout).flags
            seen, spans_rows = seen | np.bitwise_or.reduce(flags), spans_rows or (flags & spanning == spanning).any()
            if seen & (_STRAY | _BROKEN | _UNCLOSED):
                return False
    if spans_rows and not seen & _DOUBLED:
        raise InputError(
            f"{file.path} has a quote that closes on a later line, so those lines may be one row or several. "
            "Give --quotes if quotes enclose cells, and --no-quotes if they are part of the text."
        )
    return True


@inline
def _marks(data: Bytes, position: int, separator: int, quote: int) -> np.uint64:
    if position + 64 <= len(data):
        mask = equal_mask(data, position, separator) | equal_mask(data, position, quote)
        return np.uint64(mask | equal_mask(data, position, 10))
    mask = np.uint64(0)
    for place in range(len(data) - position):
        byte = data[position + place]
        mask |= np.uint64(byte == separator or byte == quote or byte == 10) << np.uint64(place)  # noqa: SIM109
    return np.uint64(mask)


@kernel
def _find_cells(
    data: Bytes, separator: int, quote: int, starts: Longs, ends: Longs, stops: Longs, lines: Longs, flags: Longs
) -> int:
    """`data` ends in LF. Only quotes, separators and LFs are visited; without quotes, `quote` is LF."""
    count = line = first_line = flag = 0
    start = 3 if len(data) > 3 and data[0] == 0xEF and data[1] == 0xBB and data[2] == 0xBF else 0
    inside, closed, escaped = False, -1, -1
    for position in range(0, len(data), 64):
        mask = _marks(data, position, separator, quote)
        while mask:
            at = position + trailing_zeros(mask)
            mask &= mask - np.uint64(1)
            byte = data[at]
            if inside:
                if byte != quote:
                    flag |= _HAS_LINE if byte == 10 else _HAS_SEPARATOR
                elif at != escaped and data[at + 1] == quote:
                    flag, escaped = flag | _DOUBLED, at + 1
                elif at != escaped:
                    inside, closed = False, at
            elif byte == 10 or byte == separator:
                end = at - (byte == 10 and at > start and data[at - 1] == 13)
                while closed >= 0 and end > closed + 1 and data[end - 1] == 32:
                    end -= 1
                flag |= _BROKEN if closed >= 0 and end > closed + 1 else 0
                starts[count], ends[count], stops[count] = start, closed if closed >= 0 else end, at
                lines[count], flags[count] = first_line, flag | (_LAST if byte == 10 else 0)
                count, start, closed, flag, first_line = count + 1, at + 1, -1, 0, line + (byte == 10)
            else:
                before = at
                while before > start and data[before - 1] == 32 and separator != 9:
                    before -= 1
                inside = before == start and closed < 0
                start, flag = at + 1 if inside else start, flag | (0 if inside else _STRAY)
            line += byte == 10
    if inside:
        starts[count], ends[count], stops[count] = start, len(data), len(data) - 1
        lines[count], flags[count] = first_line, flag | _LAST | _UNCLOSED
    return count + inside
