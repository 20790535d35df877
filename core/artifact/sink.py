"""Writing an artifact: workers stage their parts, and one commit makes them the folder's content.

Each staged file leaves a receipt in scratch, so a part written twice counts once and a half-written one not at all.
"""

import contextlib
import ctypes
import importlib.metadata
import os
import sys
import time
import uuid
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

import msgspec
import xxhash

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import MANIFEST, File, Manifest, Table, find_manifest
from corpusmill.core.artifact.parts import Part, encode_part
from corpusmill.core.errors import RunError, UsageError
from corpusmill.core.scratch import Scratch, discard_folder, lock_folder

_STAGING = ".staging-"


class Sink:
    """One run's way into the folder `path`. With no path, parts are dropped and only the summary is kept."""

    def __init__(self, path: str | None, manifest: Manifest, scratch: Scratch) -> None:
        self.path = path and (os.path.realpath(path) if storage.is_local(path) else path)
        self.run, self.started = uuid.uuid4().hex[:12], time.time()
        self.manifest = msgspec.structs.replace(manifest, run=self.run)
        self._staging = f"{self.path}/{_STAGING}{self.run}"
        self._receipts = f"{scratch.path}/receipts-{self.run}"
        self._result = f"{scratch.path}/result-{self.run}"
        storage.make_folder(self._receipts)
        if self.path:
            refuse_foreign(self.path)
            if storage.is_local(self.path):
                os.makedirs(self._staging)

    def write(self, part: Part) -> None:
        if self.path:
            name = f"{part.table}/part-{part.index:06d}-{self.run}.parquet"
            self._stage(name, encode_part(part), part.table, part.index, len(part.rows))

    def attach(self, name: str, content: bytes) -> None:
        """Keep a file that is not a table, at the relative path `name`."""
        if self.path:
            self._stage(name, content, "", 0, 0)

    def tables(self) -> dict[str, Table]:
        """What has been written so far. Attachments are listed under the empty name."""
        receipts = (info.path.rpartition("/")[2].split(",") for info in storage.find(self._receipts))
        found = {
            (table, int(index), unquote(name)): File(unquote(name), int(rows), int(size), digest)
            for table, index, name, rows, size, digest in (fields for fields in receipts if len(fields) == 6)
        }
        tables: dict[str, Table] = {}
        for (name, _, _), file in sorted(found.items()):
            table = tables.setdefault(name, Table(0, []))
            table.rows += file.rows
            table.files.append(file)
        return tables

    def result(self) -> Manifest | None:
        """The manifest that this run committed, if it has."""
        if storage.exists(self._result):
            return msgspec.json.decode(storage.read_bytes(self._result), type=Manifest)
        current = find_manifest(self.path) if self.path else None
        return current if current and current.run == self.run else None

    def commit(self, summary: dict[str, Any], details: dict[str, Any]) -> None:
        tables = self.tables()
        manifest = msgspec.structs.replace(
            self.manifest,
            corpusmill=importlib.metadata.version("corpusmill"),
            seconds=round(time.time() - self.started, 3),
            summary=summary,
            details=details,
            attachments=tables.pop("", Table(0, [])).files,
            tables=tables,
        )
        if self.path:
            refuse_foreign(self.path)
            storage.write_file(f"{self._staging}/{MANIFEST}", [manifest.encode()])
            earlier = find_manifest(self.path)
            if not self._exchange_folders(self.path, earlier):
                self._move_in(self.path, manifest, earlier)
        storage.write_file(self._result, [manifest.encode()])

    def abandon(self) -> None:
        if self.path:
            discard_folder(self._staging)

    def _stage(self, name: str, content: Any, table: str, index: int, rows: int) -> None:
        _make_parents(self._staging, name)
        storage.write_file(f"{self._staging}/{name}", [content])
        receipt = (table, index, quote(name, safe=""), rows, len(content), xxhash.xxh3_64_hexdigest(content))
        storage.write_file(f"{self._receipts}/{','.join(map(str, receipt))}", [])

    def _exchange_folders(self, path: str, earlier: Manifest | None) -> bool:
        """Swap the staged folder with the target in one step, so that even `table/*.parquet` is never a mixture.

        Not possible on an object store or a mount point, and not wanted where the user keeps other files or stands.
        """
        if not storage.is_local(path) or sys.platform != "linux" or f"{os.getcwd()}/".startswith(f"{path}/"):
            return False
        ours = {MANIFEST, *(file.path for file in earlier.files())} if earlier else set()
        if any(name not in ours and not name.startswith(_STAGING) for name in _names(path)):
            return False
        beside = f"{_beside(path)}{self.run}"
        try:
            os.chmod(self._staging, os.stat(path).st_mode)
            os.rename(self._staging, beside)
        except OSError:
            return False
        current_folder, exchange = -100, 2
        if ctypes.CDLL(None).renameat2(
            current_folder, os.fsencode(beside), current_folder, os.fsencode(path), exchange
        ):
            os.rename(beside, self._staging)
            return False
        storage.remove(beside)
        return True

    def _move_in(self, path: str, manifest: Manifest, earlier: Manifest | None) -> None:
        """Move the parts in beside the earlier ones, under names of their own. Writing the manifest is the commit."""
        staged = set(_names(self._staging))
        for file in manifest.files():
            if file.path in staged or not storage.exists(f"{path}/{file.path}"):
                _make_parents(path, file.path)
                storage.move(f"{self._staging}/{file.path}", f"{path}/{file.path}")
        storage.write_file(f"{path}/{MANIFEST}", [manifest.encode()])
        for name in (
            {file.path for file in earlier.files()} - {file.path for file in manifest.files()} if earlier else ()
        ):
            if ".." not in name.split("/"):
                storage.remove(f"{path}/{name}")
        storage.remove(self._staging)


def refuse_foreign(path: str) -> None:
    """Refuse a place that holds anything but an artifact, or what a killed first run left."""
    if find_manifest(path) is None:
        names = _names(path)
        runs = tuple(
            f"-{name.split('/')[0].removeprefix(_STAGING)}.parquet" for name in names if name.startswith(_STAGING)
        )
        if any(not name.startswith(_STAGING) and not name.endswith(runs) for name in names):
            raise UsageError(
                f"{path} exists and is not a corpusmill artifact. Give a new or empty folder as the output."
            )


@contextlib.contextmanager
def hold_output(path: str | None) -> Iterator[None]:
    """Keep other runs out of a local output folder, and clear what killed ones left there."""
    if path is None or not storage.is_local(path):
        yield
        return
    path = os.path.realpath(path)
    refuse_foreign(path)
    is_new = not os.path.exists(path)
    os.makedirs(path, exist_ok=True)
    lock = lock_folder(path)
    if lock is None:
        raise RunError(f"Another run is writing {path}. Wait for it to end, or give another output.")
    try:
        _clear_killed_runs(path)
        yield
    finally:
        if is_new:
            with contextlib.suppress(OSError):
                os.rmdir(path)
        os.close(lock)


def _clear_killed_runs(path: str) -> None:
    current = find_manifest(path)
    kept = {file.path for file in current.files()} if current else set()
    if any(name.startswith(_STAGING) for name in os.listdir(path)):
        for name in _names(path):
            if name not in kept and name.rpartition("/")[2].startswith("part-") and name.endswith(".parquet"):
                storage.remove(f"{path}/{name}")
    for prefix in (f"{path}/{_STAGING}", _beside(path)):
        folder, start = os.path.split(prefix)
        for name in os.listdir(folder):
            if name.startswith(start) and len(name) == len(start) + 12:
                storage.remove(f"{folder}/{name}")


def _beside(path: str) -> str:
    folder, name = os.path.split(path)
    return f"{folder}/.{name}{_STAGING}"


def _names(path: str) -> list[str]:
    return [info.path[len(path) + 1 :] for info in storage.find(path)]


def _make_parents(root: str, name: str) -> None:
    for folder in name.split("/")[:-1]:
        storage.make_folder(root := f"{root}/{folder}")
