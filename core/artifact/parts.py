"""Parts: the pieces of a table, each of which becomes one Parquet file."""

from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq


class Part(NamedTuple):
    """A table's rows are its parts' rows in the order of `index`. The same index must always bring the same rows.

    Each record batch of `rows` becomes a row group. A dictionary column is stored with the dictionary it comes with,
    so that should hold little that its batch does not use; readers see plain values.
    """

    table: str
    index: int  # type: ignore[assignment]
    rows: pa.Table
    compression: str = "snappy"
    packed: tuple[str, ...] = ()
    """Integer columns that are small or ascending, to be stored as bit-packed differences."""
    has_nulls: bool = True
    """Whether any part of the table may hold a null. Columns that cannot are written and read twice as fast."""


def write_part(part: Part, stream: Any) -> None:
    schema = part.rows.schema if part.has_nulls else pa.schema(map(_required, part.rows.schema))
    with pq.ParquetWriter(
        stream,
        schema,
        compression=part.compression,
        use_dictionary=[path for field in schema for path in _dictionary_paths(field.name, field.type)],
        column_encoding=dict.fromkeys(part.packed, "DELTA_BINARY_PACKED"),
        dictionary_pagesize_limit=1 << 30,
        write_statistics=False,
        store_schema=False,
        data_page_size=1 << 18,
        write_batch_size=1 << 15,
        max_rows_per_page=1 << 20,
    ) as writer:
        for batch in part.rows.to_batches():
            if len(batch):
                writer.write_batch(batch if part.has_nulls else batch.cast(schema), row_group_size=len(batch))


def _required(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        kind = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(_required(kind.value_field))
    return pa.field(field.name, kind, nullable=False)


def _dictionary_paths(name: str, kind: pa.DataType) -> list[str]:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _dictionary_paths(f"{name}.list.element", kind.value_type)
    return [name] if pa.types.is_dictionary(kind) else []
