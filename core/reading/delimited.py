"""CSV and TSV. A quote opens a cell only at its start, and a quoted cell may hold separators and line breaks."""

import contextlib
import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from corpusmill.core.arrays import Bytes, Longs, gather_strings, view
from corpusmill.core.errors import InputError
from corpusmill.core.intrinsics import equal_mask, trailing_zeros
from corpusmill.core.jit import inline, kernel
from corpusmill.core.reading.chunks import RECORD_LIMIT, Chunk, Layout, check_record, load
from corpusmill.core.reading.files import SourceFile
from corpusmill.core.reading.lines import count_byte, without_cr
from corpusmill.core.reading.rows import Reject, Rows, find_name, no_such_field
from corpusmill.core.reading.settings import Format, Reading

_LAST, _DOUBLED, _BROKEN, _STRAY, _HAS_LINE, _HAS_SEPARATOR, _UNCLOSED = (1 << bit for bit in range(7))
_HEADER_LINES = 50


class Cells(NamedTuple):
    """Cell c is `data[starts[c] : ends[c]]`, inside any quotes. It ends at `stops[c]`, after `lines[c]` LFs."""

    starts: Longs
    ends: Longs
    stops: Longs
    lines: Longs
    flags: Longs

    @classmethod
    def of(cls, data: Bytes, layout: Layout) -> "Cells":
        cells = np.empty((5, count_byte(data, 10) + count_byte(data, ord(layout.separator)) + 1), np.int64)
        return cls(*cells[:, : _find_cells(data, ord(layout.separator), 34 if layout.quotes else 10, *cells)])


def layout(
    file: SourceFile, head: bytes, reading: Reading, fields: Sequence[str], stream: Callable[[], Iterator[bytes]]
) -> Layout:
    kind = reading.format_of(file.path)
    lines = head.decode("utf-8-sig", "replace").split("\n")[:_HEADER_LINES]
    found = _header(file.path, lines, kind, reading.separator or ("\t,;|" if kind == "tsv" else ",;\t|"), fields)
    if reading.quotes is not None or (kind == "csv" and found.separator != "\t"):
        return found._replace(quotes=reading.quotes is not False)
    return found._replace(quotes=_uses_quotes(file, stream(), found._replace(quotes=True)))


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


def read(chunk: Chunk, fields: Sequence[str], *, keep_blank: bool) -> Rows:
    """A row of only separators is passed over, unless `keep_blank`. An empty line always is."""
    (data, _), width = load([chunk]), len(chunk.layout.names)
    cells = Cells.of(data, chunk.layout)
    lasts = np.flatnonzero(cells.flags & _LAST)
    firsts = np.append(0, lasts + 1)[:-1]
    begins, lines = np.append(0, cells.stops[lasts] + 1), chunk.line + np.append(0, cells.lines[lasts] + 1)[:-1]
    widths, filled = lasts + 1 - firsts, np.append(0, np.cumsum(cells.ends > cells.starts))
    is_row = filled[lasts + 1] > filled[firsts]
    if keep_blank:
        is_row |= (widths == width) & (np.diff(begins) > 1 + (data[begins[:-1]] == 13))
    is_row &= lines > chunk.layout.skip
    broken = np.bitwise_or.reduceat(cells.flags, firsts) & (_BROKEN | _UNCLOSED) > 0
    good = ~broken & (widths >= width) & (filled[lasts + 1] == filled[np.minimum(firsts + width, lasts + 1)])
    rejects = []
    for row in np.flatnonzero(is_row & ~good):
        if broken[row]:
            fault = "a quoted cell is not closed properly", "Double the quotes inside it, or give --no-quotes"
        else:
            reason = f"the row has {widths[row]} cells and the header has {width}"
            fault = reason, "Put quotes round cells that hold separators or line breaks"
        rejects.append(Reject.of(0, lines[row], *fault, data[begins[row] : begins[row + 1] - 1].tobytes()))
    columns = []
    for field in fields:
        places = firsts[is_row & good] + chunk.layout.names.index(find_name(field, chunk.layout.names) or field)
        column = gather_strings(data, cells.starts[places], cells.ends[places])
        doubled, flags = cells.flags[places] & _DOUBLED > 0, np.bitwise_or.reduce(cells.flags[places])
        if flags & _DOUBLED:
            undoubled = pc.replace_substring(column, '""', '"')
            column = pc.if_else(doubled, undoubled, column) if flags & _STRAY else undoubled
        columns.append(without_cr(column) if flags & _HAS_LINE else column)
    return Rows.of_chunk(columns, lines[is_row & good], rejects).decodable()


def _header(path: str, lines: list[str], kind: Format, separators: str, fields: Sequence[str]) -> Layout:
    """The first line that names the fields, below any title. Fields that are numbers count columns instead."""
    splits = {separator: [_split(line, separator) for line in lines] for separator in separators}
    sizes = {
        separator: [0 if row and row[0].startswith("#") else sum(map(bool, row)) for row in rows]
        for separator, rows in splits.items()
    }
    for number in range(len(lines)):
        for separator, rows in splits.items():
            above, size = max(sizes[separator][:number], default=0), sum(map(bool, rows[number]))
            if above < size and all(find_name(field, rows[number]) is not None for field in fields):
                return Layout(kind, names=tuple(rows[number]), skip=number + 1, separator=separator)
    if not any(line.strip() for line in lines):
        return Layout(kind, names=tuple(fields), separator=separators[0])
    separator = max(separators, key=lambda one: sum(size > 1 for size in sizes[one]))
    wide = (row for row, size in zip(splits[separator], sizes[separator], strict=True) if size > 1)
    names = next(wide, splits[separator][0])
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
    count = line = flag = 0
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
                lines[count], flags[count] = line, flag | (_LAST if byte == 10 else 0)
                count, start, closed, flag = count + 1, at + 1, -1, 0
            else:
                before = at
                while before > start and data[before - 1] == 32 and separator != 9:
                    before -= 1
                inside = before == start and closed < 0
                start, flag = at + 1 if inside else start, flag | (0 if inside else _STRAY)
            line += byte == 10
    if inside:
        starts[count], ends[count], stops[count] = start, len(data), len(data) - 1
        lines[count], flags[count] = line, flag | _LAST | _UNCLOSED
    return count + inside
