"""Parts: the pieces of a table, each of which becomes one Parquet file."""

from typing import NamedTuple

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


def encode_part(part: Part) -> pa.Buffer:
    schema, stream = part.rows.schema, pa.BufferOutputStream()
    with pq.ParquetWriter(
        stream,
        schema,
        compression=part.compression,
        use_dictionary=[path for field in schema for path in _dictionary_paths(field.name, field.type)],
        column_encoding=dict.fromkeys(part.packed, "DELTA_BINARY_PACKED"),
        dictionary_pagesize_limit=1 << 30,
        write_statistics=False,
        store_schema=False,
        write_batch_size=1 << 16,
        max_rows_per_page=1 << 20,
    ) as writer:
        for batch in part.rows.to_batches():
            if len(batch):
                writer.write_batch(batch, row_group_size=len(batch))
    return stream.getvalue()


def _dictionary_paths(name: str, kind: pa.DataType) -> list[str]:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _dictionary_paths(f"{name}.list.element", kind.value_type)
    return [name] if pa.types.is_dictionary(kind) else []
