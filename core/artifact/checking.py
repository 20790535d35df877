"""Checking an artifact against its manifest, or against another artifact."""

from collections.abc import Iterator
from typing import Any

import xxhash

from corpusmill.core import load, storage
from corpusmill.core.artifact.folder import strays
from corpusmill.core.artifact.manifest import Manifest

_PIECE_BYTES = 1 << 23


def listing_faults(path: str, manifest: Manifest) -> Iterator[str]:
    """What a listing of the folder shows to be wrong. No file is read."""
    sizes = {info.path[len(path) + 1 :]: info.size for info in storage.find(path)}
    for file in manifest.files():
        if file.path not in sizes:
            yield f"{file.path} is missing"
        elif sizes[file.path] != file.bytes:
            yield f"{file.path} has {sizes[file.path]:,} bytes, not {file.bytes:,}"
    own = {file.path for file in manifest.files()}
    in_tables = (name for name in sizes if name.endswith(".parquet") and name.rpartition("/")[0] in manifest.tables)
    for name in sorted({*strays(sizes, manifest), *in_tables} - own):
        yield f"{name} is not in the manifest"


def content_faults(path: str, manifest: Manifest) -> Iterator[str]:
    """What reading every byte shows to be wrong."""
    import pyarrow.parquet as pq

    for file in manifest.files():
        with storage.open_file(f"{path}/{file.path}") as source:
            digest = xxhash.xxh3_64()
            while piece := source.read(_PIECE_BYTES):
                digest.update(piece)
            if digest.hexdigest() != file.xxh3:
                yield f"{file.path} has changed"
            elif file not in manifest.attachments and (rows := pq.read_metadata(source).num_rows) != file.rows:
                yield f"{file.path} has {rows:,} rows, not {file.rows:,}"
    for name, table in manifest.tables.items():
        if (rows := sum(file.rows for file in table.files)) != table.rows:
            yield f"the table {name} has {rows:,} rows, not {table.rows:,}"


def differences(first: str, second: str) -> list[str]:
    """The names of the tables and figures that differ between two small artifacts. Rows may be in another order."""
    contents = [_content(load(path)) for path in (first, second)]
    return sorted(name for name in {*contents[0], *contents[1]} if contents[0].get(name) != contents[1].get(name))


def _content(artifact: Any) -> dict[str, Any]:
    tables = {name: artifact.table(name) for name in artifact.manifest.tables}
    # A repr tells every two floats apart, and finds NaN equal to itself.
    rows = {f"table {name}": (table.schema, sorted(map(repr, table.to_pylist()))) for name, table in tables.items()}
    return rows | {f"figure {name}": value for name, value in artifact.summary.items()}
