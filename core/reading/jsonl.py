"""JSON Lines. Only the wanted fields are built, so the others may differ in type from row to row."""

import functools
import json
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Bytes, Longs, gather_strings, view
from corpusmill.core.errors import InputError
from corpusmill.core.jit import kernel
from corpusmill.core.reading.chunks import Chunk, Layout
from corpusmill.core.reading.lines import Lines
from corpusmill.core.reading.rows import Reject, Rows, listing, no_such_field

# An array, which a Twitter archive assigns to a variable, or objects that are laid out over several lines.
_NOT_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:window\.[\w.]+ *= *)?(?=\[\s*[{\]]|\{\s*?\n)")
_STRING, _STRINGS = pa.large_string(), pa.large_list(pa.large_string())


def layout(head: bytes) -> Layout:
    found = _NOT_LINES.match(head)
    return Layout("jsonl", "record", skip=found.end()) if found else Layout("jsonl")


def as_lines(pieces: Iterable[bytes], skip: int, path: str) -> Iterator[bytes]:
    """A JSON array, or objects laid out over several lines, with one object a line."""
    state = np.zeros(4, np.int64)
    for piece in pieces:
        piece, skip = piece[skip:], max(skip - len(piece), 0)
        lined = np.empty(2 * len(piece), np.uint8)
        yield lined[: _line_up(view(piece), state, lined)].tobytes()
    if state[:3].any():
        raise InputError(f"{path} ends inside its JSON array or object. Copy or export it again.")


def read(chunks: Sequence[Chunk], fields: Sequence[str], *, required: bool) -> Rows:
    """If the fields are `required`, a row without one is a reject. Otherwise it holds a null."""
    data, starts, ends, filled, owners, lines = Lines.of(chunks)
    records = gather_strings(data, starts[filled], ends[filled]).cast(pa.large_binary()).to_pylist()
    owners, lines, faults = owners[filled], lines[filled], dict[int, tuple[str, str]]()
    keys = tuple(dict.fromkeys(key for field in fields for key in (field, field.partition(".")[0])))
    objects, columns = _decode(records, keys, faults), []
    for field in fields:
        values = list(map(operator.attrgetter(f"key{keys.index(field)}"), objects))
        if "." in field:
            top, *path = field.split(".")
            tops = map(operator.attrgetter(f"key{keys.index(top)}"), objects)
            values = [_follow(inner, path) if flat is None else flat for flat, inner in zip(values, tops, strict=True)]
        columns.append(column := _column(values, field, faults))
        absent = [row for row, value in enumerate(values) if value is None] if column.null_count else []
        for row in absent if required else ():
            if row not in faults:
                reason = (
                    f"the record has no value for {field!r}; its fields are {listing(_paths(_loads(records[row])))}"
                )
                faults[row] = reason, "Name one of them with --text-field or --id-field"
        if not required and chunks[0].first and not faults and records and len(absent) == len(records):
            names = list(
                dict.fromkeys(name for record in records[:1000] for name in _paths(_loads(record), nulls=True))
            )
            if field not in names:
                raise no_such_field(chunks[0].file.path, field, names)
    rejects = {
        row: Reject.of(owners[row], lines[row], *fault, records[row])
        if fault[0]
        else Reject.undecodable(owners[row], lines[row], records[row])
        for row, fault in faults.items()
    }
    return Rows(columns, owners, lines, []).without(rejects)


@functools.lru_cache
def _shape(keys: tuple[str, ...]) -> Any:
    names = {f"key{number}": key for number, key in enumerate(keys)}
    return msgspec.defstruct("Record", [(name, Any, None) for name in names], rename=names, gc=False)


def _decode(records: list[bytes], keys: tuple[str, ...], faults: dict[int, tuple[str, str]]) -> list[Any]:
    shape, objects, rest = _shape(keys), list[Any](), iter(records)
    decode = msgspec.json.Decoder(shape, float_hook=str).decode
    while True:
        try:
            objects.extend(map(decode, rest))
            return objects
        except (ValueError, RecursionError):
            pass
        # Python's own parser also takes NaN, and half a surrogate pair in some other field. Real exports have both.
        try:
            value = _loads(records[len(objects)])
            if isinstance(value, dict):
                objects.append(shape(*map(value.get, keys)))
                continue
            fault = "the line is not a JSON object", "Write one object a line"
        except UnicodeDecodeError:
            fault = "", ""
        except (ValueError, RecursionError) as error:
            detail = f"{error.msg} column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
            fault = f"the JSON is broken ({detail})", "Correct the record"
        faults[len(objects)] = fault
        objects.append(shape())


def _loads(record: bytes) -> Any:
    text = record.decode(errors="surrogateescape")
    try:
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
    except ValueError:
        record.decode()
        raise


def _follow(value: Any, path: list[str]) -> Any:
    for key in path:
        if isinstance(value, list):
            value = value[int(key)] if key.isdecimal() and int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _paths(record: dict[str, Any], *, nulls: bool = False) -> list[str]:
    """A record's fields, and then those one level down."""
    inner = (f"{key}.{name}" for key, value in record.items() if isinstance(value, dict) for name in value)
    names = [*(key for key, value in record.items() if nulls or value is not None), *inner]
    return [name.encode(errors="replace").decode() for name in names]


def _column(values: list[Any], field: str, faults: dict[int, tuple[str, str]]) -> pa.Array:
    try:
        return pa.array(values, _STRING)
    except (pa.ArrowException, UnicodeError):
        pass
    cells: list[Any] = []
    for row, value in enumerate(values):
        try:
            cells.append([_scalar(item) or b"" for item in value] if isinstance(value, list) else _scalar(value))
        except (TypeError, UnicodeError) as error:
            cells.append(None)
            if isinstance(error, UnicodeError):
                faults[row] = f"{field!r} holds bad bytes, or half a surrogate pair", "Correct it, or check --encoding"
            else:
                inner = listing(_paths({field: value if isinstance(value, dict) else {}})[1:])
                faults[row] = f"{field!r} holds objects, not text; fields inside it are {inner}", "Name one of them"
    if any(isinstance(cell, list) for cell in cells):
        return pa.array([[cell] if isinstance(cell, bytes) else cell for cell in cells], _STRINGS)
    return pa.array(cells, _STRING)


def _scalar(value: Any) -> bytes | None:
    if isinstance(value, dict | list):
        raise TypeError
    return None if value is None else (str(value).lower() if isinstance(value, bool) else str(value)).encode()


@kernel
def _line_up(data: Bytes, state: Longs, lined: Bytes) -> int:
    """`state` is the depth in a record, whether in a string, whether in the array, and whether after a backslash."""
    depth, in_string, in_array, escaped = state[0], state[1], state[2], state[3]
    filled = 0
    for byte in data:
        if in_string:
            in_string, escaped = int(byte != 34 or escaped == 1), int(byte == 92 and escaped == 0)
        elif depth == 0 and byte == 91 + 2 * in_array:
            in_array = 1 - in_array
            continue
        elif byte <= 32 or (depth == 0 and byte in (44, 59)):
            continue
        else:
            in_string = int(byte == 34)
            depth += int(byte in (91, 123)) - int(byte in (93, 125))
        lined[filled] = 32 if byte == 10 else byte
        filled += 1
        if depth == 0 and in_string == 0 and byte in (34, 93, 125):
            lined[filled] = 10
            filled += 1
    state[0], state[1], state[2], state[3] = depth, in_string, in_array, escaped
    return filled
