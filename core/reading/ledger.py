"""What a reader left out. Workers note it in scratch, so that no job has to carry it, and the commit settles it."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.artifact.parts import Part
from corpusmill.core.errors import InputError
from corpusmill.core.packing import pack, unpack
from corpusmill.core.reading.chunks import Chunk
from corpusmill.core.reading.rows import Reject
from corpusmill.core.scratch import Scratch

_SCHEMA = pa.schema({"file": pa.string(), "line": pa.int64(), "reason": pa.string(), "record": pa.large_string()})


class Ledger(NamedTuple):
    """One reader's account. A note that is written twice counts once."""

    scratch: Scratch
    inputs: Sequence[str]
    limit: int

    def note_rejects(self, block: int, chunks: Sequence[Chunk], rejects: Sequence[Reject]) -> None:
        first = describe(rejects[0], chunks) if rejects else ""
        _check(len(rejects), self.limit, first)
        if rejects or (self.limit and block == 0):
            rows = [(chunks[one.owner].file.name, one.line, one.reason, one.record) for one in rejects]
            table = pa.Table.from_pylist([dict(zip(_SCHEMA.names, row, strict=True)) for row in rows], _SCHEMA)
            self._note("rejects", block, (len(rows), self.limit, first, table))

    def note_duplicates(self, block: int, count: int) -> None:
        self._note("duplicates", block, (count, None, "", None))

    def _note(self, kind: str, block: int, entry: tuple[int, int | None, str, pa.Table | None]) -> None:
        storage.make_folder(folder := f"{self.scratch.path}/ledger")
        storage.write_file(f"{folder}/{kind}-{_account(self.inputs)}-{block:012d}", pack(entry))


def copy_notes(source: Scratch, target: Scratch, inputs: Sequence[str]) -> None:
    """Hand one reader's notes to a run that uses its blocks."""
    for name in storage.children(f"{source.path}/ledger"):
        if f"-{_account(inputs)}-" in name:
            storage.make_folder(f"{target.path}/ledger")
            storage.write_file(f"{target.path}/ledger/{name}", [storage.read_bytes(f"{source.path}/ledger/{name}")])


def _account(inputs: Sequence[str]) -> int:
    return zlib.crc32(ascii(inputs).encode())


def settle(scratch: Scratch, write: Callable[[Part], None]) -> dict[str, int]:
    """Write the table `rejects`, check the limit on it, and give the counts for the summary."""
    totals, earliest = dict[str, int](), ""
    for index, note in enumerate(storage.find(f"{scratch.path}/ledger")):
        kind = note.path.rpartition("/")[2].partition("-")[0]
        if kind in ("rejects", "duplicates"):
            count, limit, first, table = unpack(storage.read_bytes(note.path))
            is_first, totals[kind], earliest = kind not in totals, totals.get(kind, 0) + count, earliest or first
            if table is not None and (count or is_first):
                _check(totals[kind], limit, earliest)
                write(Part(kind, index, table))
    return totals


def describe(reject: Reject, chunks: Sequence[Chunk]) -> str:
    return f"{chunks[reject.owner].where(reject.line)}: {reject.reason}. {reject.remedy}"


def _check(count: int, limit: int, first: str) -> None:
    if count > limit == 0:
        raise InputError(f"{first}, or set such records aside with --max-bad-records N.")
    if count > limit:
        raise InputError(f"More than {limit:,} records are bad. One is at {first}, or raise --max-bad-records.")
