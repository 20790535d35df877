"""Parquet, by row group and wanted column. A row group too large for one block is cut up in scratch."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpusmill.core import storage
from corpusmill.core.arrays import whole
from corpusmill.core.errors import InputError
from corpusmill.core.reading.chunks import Chunk, Extent
from corpusmill.core.reading.rows import Rows, find_name, no_such_field
from corpusmill.core.scratch import Scratch


def cut(
    path: str, fields: Sequence[str], part: int, parts: int, block_bytes: int, scratch: Scratch
) -> Iterator[tuple[Extent, int]]:
    """One of `parts` shares of a file's row groups, as extents and their numbers of rows."""
    with _opened(path) as file:
        groups = range(file.num_row_groups if file.metadata.num_rows else 0)
        share, names = -(-len(groups) // parts), _resolve(path, file, fields) if groups else []
        leaves = [
            place
            for place, column in enumerate(file.schema)
            if any(f"{column.path}.".startswith(f"{name}.") for name in names)
        ]
        start = size = rows = 0
        for number in (mine := groups[part * share : (part + 1) * share]):
            group = file.metadata.row_group(number)
            weight = sum(group.column(leaf).total_uncompressed_size for leaf in leaves) + 8 * group.num_rows
            if size and size + weight > block_bytes:
                yield Extent(path, start, number, size), rows
                size = rows = 0
            if weight > 2 * block_bytes:
                batch_rows = -(-group.num_rows // -(-weight // block_bytes))
                for batch in file.iter_batches(batch_rows, [number], names, use_threads=False):
                    table, place = _flat(pa.table(batch)).select(list(dict.fromkeys(names))), scratch.new_file()
                    with storage.open_file(place, "wb") as target:
                        pq.write_table(table, target, compression="none", use_dictionary=False, write_statistics=False)
                    yield Extent(place, 0, -(-len(table) // (1 << 20)), table.nbytes), len(table)
            else:
                start, size, rows = start if size else number, size + weight, rows + group.num_rows
        if size:
            yield Extent(path, start, mine[-1] + 1, size), rows


def read(chunk: Chunk, fields: Sequence[str]) -> Rows:
    (extent,) = chunk.extents
    with _opened(extent.place) as file:
        names = _resolve(chunk.file.path, file, fields)
        table = _flat(file.read_row_groups(range(extent.start, extent.end), names, use_threads=False))
    columns = [_as_text(whole(table[name]), name, chunk.file.path) for name in names]
    lines = chunk.line + np.arange(len(table))
    return Rows(columns, np.zeros(len(table), np.int32), lines, []).decodable(count_lines=False)


@contextlib.contextmanager
def _opened(path: str) -> Iterator[Any]:
    with pa.OSFile(path) if storage.is_local(path) else storage.open_file(path) as raw:
        try:
            yield pq.ParquetFile(
                raw,
                buffer_size=1 << 20,
                pre_buffer=False,
                binary_type=pa.large_binary(),
                page_checksum_verification=True,
            )
        except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(f"{path} is cut short, damaged, or not Parquet ({error}). Copy it again.") from None


def _flat(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def _resolve(path: str, file: Any, fields: Sequence[str]) -> list[str]:
    def paths(columns: Any, prefix: str) -> Iterator[str]:
        for column in columns:
            name = prefix + column.name
            yield from paths(column.type, f"{name}.") if pa.types.is_struct(column.type) else [name]

    names, found = list(paths(file.schema_arrow, "")), []
    for field in fields:
        if (name := find_name(field, names)) is None:
            raise no_such_field(path, field, names)
        found.append(name)
    return found


def _as_text(column: pa.Array, name: str, path: str) -> pa.Array:
    try:
        if isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
            return column.cast(pa.large_list(pa.large_string()))
        return pc.cast(column, options=pc.CastOptions(pa.large_string(), allow_invalid_utf8=True))
    except pa.ArrowException:
        raise InputError(f"{path}: the column {name!r} holds {column.type}, not text. Name another.") from None
