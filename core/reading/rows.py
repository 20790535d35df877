"""What the reader of every format gives: some chunks' records, as columns of strings, and the unreadable ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Flags, Ints, Longs, arrow, string_buffers, strings_from
from corpusmill.core.errors import InputError
from corpusmill.core.reading.chunks import Chunk

Key = TypeVar("Key", bound=str)
_KEPT_BYTES = 1 << 16
_LISTED_NAMES = 60


class Reject(NamedTuple):
    """A record of the chunk numbered `owner` that cannot be read. `record` is its beginning."""

    owner: int
    line: int
    reason: str
    remedy: str
    record: str

    @classmethod
    def of(cls, owner: int, line: int, reason: str, remedy: str, record: bytes) -> "Reject":
        return cls(int(owner), int(line), reason, remedy, record[:_KEPT_BYTES].decode(errors="backslashreplace"))

    @classmethod
    def undecodable(cls, owner: int, line: int, record: bytes) -> "Reject":
        remedy = "Name the file's encoding with --encoding, such as cp1252"
        return cls.of(owner, line, "the bytes are not valid UTF-8, or not in the encoding given", remedy, record)


class Rows(NamedTuple):
    """Row r begins on line `lines[r]` of the chunk numbered `owners[r]`. A column holds strings, or lists of them."""

    columns: list[pa.Array]
    owners: Ints
    lines: Longs
    rejects: list[Reject]

    def keep(self, wanted: Flags) -> "Rows":
        if wanted.all():
            return self
        columns = [column.filter(arrow(wanted)) for column in self.columns]
        return Rows(columns, self.owners[wanted], self.lines[wanted], self.rejects)

    def without(self, rejects: dict[int, Reject]) -> "Rows":
        """Move the rows with these numbers to the rejects."""
        wanted = np.ones(len(self.lines), np.bool_)
        wanted[list(rejects)] = False
        return self.keep(wanted)._replace(rejects=[*self.rejects, *rejects.values()])

    def decodable(self, *, count_lines: bool = True) -> "Rows":
        """Without the rows that are not UTF-8."""
        rejects = {}
        for column in self.columns:
            if pa.types.is_large_string(column.type) and not _is_utf8(column):
                suspects = pc.indices_nonzero(pc.invert(pc.string_is_ascii(column)))
                cells = column.take(suspects).cast(pa.large_binary()).to_pylist()
                for row, cell in zip(suspects.to_pylist(), cells, strict=True):
                    try:
                        cell.decode()
                    except UnicodeDecodeError as error:
                        line = self.lines[row] + count_lines * cell.count(b"\n", 0, error.start)
                        rejects[row] = Reject.undecodable(self.owners[row], line, cell)
        return self.without(rejects) if rejects else self


def refuse(rows: Rows, chunks: Sequence[Chunk]) -> None:
    """Fail at the first reject, for a caller that cannot spare any record."""
    if rows.rejects:
        owner, line, reason, remedy, _ = min(rows.rejects)
        # Such a caller has none of the reading options that remedies name.
        raise InputError(f"{chunks[owner].where(line)}: {reason}. {'Correct the file' if '--' in remedy else remedy}.")


def find_name(name: str, names: Iterable[Key]) -> Key | None:
    """The column that a user means: the one spelled so, or else the only one that differs just in case."""
    names = list(names)
    alike = [other for other in names if other == name] or [
        other for other in names if other.casefold() == name.casefold()
    ]
    return alike[0] if len(alike) == 1 else None


def listing(names: Sequence[str]) -> str:
    shown = [name[:60] for name in names[:_LISTED_NAMES]]
    return (", ".join(shown) or "none") + (f" and {len(names) - len(shown)} more" if len(names) > len(shown) else "")


def no_such_field(path: str, name: str, names: Sequence[str]) -> InputError:
    trouble = "several fields" if list(names).count(name) > 1 else "no field"
    return InputError(f"{path} has {trouble} named {name!r}. Its fields are {listing(names)}. Name one of them.")


def _is_utf8(strings: pa.Array) -> bool:
    """One check of all the bytes is much quicker than one for each string. No string may begin inside a character."""
    data, offsets = string_buffers(strings)
    try:
        strings_from(data, offsets[[0, -1]]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return not (data[offsets[offsets < offsets[-1]]] & 0xC0 == 0x80).any()
