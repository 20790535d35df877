"""Writing an artifact: workers stage their parts, and one commit makes them the folder's content.

Each staged file leaves a receipt in scratch, so a part written twice counts once and a half-written one not at all.
Every file's name holds its run, so no run overwrites another's. Of two runs on one output, the first to commit wins.
"""

import collections
import contextlib
import ctypes
import importlib.metadata
import os
import sys
import time
import uuid
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote

import msgspec
import xxhash

from corpusmill.core import storage
from corpusmill.core.artifact.folder import STAGING, beside, is_unfinished, names_in, refuse_foreign, strays
from corpusmill.core.artifact.manifest import MANIFEST, File, Manifest, Table, find_manifest
from corpusmill.core.artifact.parts import Part, write_part
from corpusmill.core.errors import RunError
from corpusmill.core.scratch import Scratch, discard_folder

_REQUESTS_AT_ONCE = 16


class _Digesting:
    """A file that measures what is written to it, a page at a time, while that is still in the cache."""

    closed = False

    def __init__(self, file: Any) -> None:
        self._file, self.size, self.digest = file, 0, xxhash.xxh3_64()

    def write(self, data: Any) -> None:
        self.size += len(data)
        self.digest.update(data)
        self._file.write(data)


class Sink:
    """One run's way into the folder `path`. With no path, parts are dropped and only the summary is kept."""

    def __init__(self, path: str | None, manifest: Manifest, scratch: Scratch) -> None:
        self.path = path and (os.path.realpath(path) if storage.is_local(path) else path)
        self.run, self.started = uuid.uuid4().hex[:12], time.time()
        self.manifest = msgspec.structs.replace(manifest, run=self.run)
        self._staging = f"{self.path}/{STAGING}{self.run}"
        self._receipts = f"{scratch.path}/receipts-{self.run}"
        self._result = f"{scratch.path}/result-{self.run}"
        storage.make_folder(self._receipts)
        if self.path:
            refuse_foreign(self.path)
            self._earlier_stamp = storage.stamp(f"{self.path}/{MANIFEST}")
            self._earlier_run = earlier.run if (earlier := find_manifest(self.path)) else None
            if storage.is_local(self.path):
                os.makedirs(self._staging)

    def write(self, part: Part) -> None:
        if self.path:
            name = f"{part.table}/part-{part.index:06d}-{self.run}.parquet"
            self._stage(name, lambda file: write_part(part, file), part.table, part.index, len(part.rows))

    def attach(self, name: str, content: bytes) -> None:
        """Keep a file that is not a table, at the relative path `name`, whose first part must end in `-{run}`."""
        if self.path:
            self._stage(name, lambda file: file.write(content), "", 0, 0)

    def tables(self) -> dict[str, Table]:
        """What has been written so far. Attachments are listed under the empty name."""
        receipts = (info.path.rpartition("/")[2].split(",") for info in storage.find(self._receipts))
        found = collections.defaultdict(list)
        for owner, index, name, rows, size, digest in (fields for fields in receipts if len(fields) == 6):
            found[owner, int(index), name].append(File(unquote(name), int(rows), int(size), digest))
        tables: dict[str, Table] = {}
        for (name, _, _), versions in sorted(found.items()):
            file = self._surviving(versions) if versions[1:] else versions[0]
            table = tables.setdefault(name, Table(0, []))
            table.rows += file.rows
            table.files.append(file)
        return tables

    def _surviving(self, versions: list[File]) -> File:
        """A repeated bundle may encode the same rows in other bytes."""
        place = next(filter(storage.exists, (f"{root}/{versions[0].path}" for root in (self._staging, self.path))))
        digest = xxhash.xxh3_64_hexdigest(storage.read_bytes(place))
        return next(file for file in versions if file.xxh3 == digest)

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
        if self.path and not self._exchange_folders(self.path, manifest):
            self._move_in(self.path, manifest)
        with contextlib.suppress(*([OSError] if self.path else [])):  # The manifest already says it.
            storage.write_file(self._result, [manifest.encode()])

    def abandon(self) -> None:
        """End the run, however it went."""
        if self.path:
            discard_folder(self._staging)
            # A commit that was cut short after its manifest leaves the earlier artifact's files.
            with contextlib.suppress(Exception):
                if self._earlier_run and (current := find_manifest(self.path)) and current.run == self.run:
                    left = strays(names_in(self.path), current)
                    _remove_all(self.path, [name for name in left if self._earlier_run in name])

    def _stage(self, name: str, write: Callable[["_Digesting"], object], table: str, index: int, rows: int) -> None:
        _make_parents(self._staging, name)
        with storage.create(f"{self._staging}/{name}") as file:
            write(content := _Digesting(file))
        receipt = (table, index, quote(name, safe=""), rows, content.size, content.digest.hexdigest())
        storage.write_file(f"{self._receipts}/{','.join(map(str, receipt))}", [])

    def _exchange_folders(self, path: str, manifest: Manifest) -> bool:
        """Swap the staged folder with the target in one step, so that even `table/*.parquet` is never a mixture.

        Not possible on an object store or a mount point, and not wanted where the user keeps other files or stands.
        """
        if not storage.is_local(path) or sys.platform != "linux" or f"{os.getcwd()}/".startswith(f"{path}/"):
            return False
        earlier = find_manifest(path)
        ours = {MANIFEST, *(file.path for file in earlier.files())} if earlier else set()
        if storage.stamp(f"{path}/{MANIFEST}") != self._earlier_stamp or not all(
            name in ours or is_unfinished(name) for name in names_in(path)
        ):
            return False
        storage.write_file(f"{self._staging}/{MANIFEST}", [manifest.encode()])
        staged = f"{beside(path)}{self.run}"
        try:
            os.chmod(self._staging, os.stat(path).st_mode)
            os.rename(self._staging, staged)
        except OSError:
            return False
        current_folder, exchange = -100, 2
        if ctypes.CDLL(None).renameat2(
            current_folder, os.fsencode(staged), current_folder, os.fsencode(path), exchange
        ):
            os.rename(staged, self._staging)
            return False
        storage.remove(staged)
        return True

    def _move_in(self, path: str, manifest: Manifest) -> None:
        """Move the files in beside the earlier ones. Writing the manifest is the commit."""
        refuse_foreign(path)
        own, earlier = [file.path for file in manifest.files()], find_manifest(path)

        def move(name: str) -> None:
            _make_parents(path, name)
            try:
                storage.move(f"{self._staging}/{name}", f"{path}/{name}")
            except FileNotFoundError:
                if not storage.exists(f"{path}/{name}"):  # An earlier attempt at this commit may have moved it.
                    raise

        try:
            _for_each(move, own)
            # Listed before the commit, every other run's file here is of a run that this commit defeats.
            names = names_in(path)
            won = storage.write_if_unchanged(f"{path}/{MANIFEST}", manifest.encode(), self._earlier_stamp)
        except OSError:
            if storage.stamp(f"{path}/{MANIFEST}") == self._earlier_stamp:
                # On an object store a write that seemed to fail may still arrive, and must then find its files.
                _remove_all(path, own if storage.is_local(path) else [])
                raise
            won = False
        if won:
            replaced = {*strays(names, manifest), *strays(names, earlier), *filter(is_unfinished, names)}
            replaced |= {file.path for file in earlier.files()} & set(names) if earlier else set()
            _remove_all(path, replaced - set(own))
        elif self.result() is None:
            _remove_all(path, own)
            raise RunError(f"Another run replaced {path} meanwhile, and its artifact stands. Run again if need be.")


def _for_each(action: Callable[[str], None], names: Iterable[str]) -> None:
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        list(pool.map(action, names))


def _remove_all(root: str, names: Collection[str]) -> None:
    _for_each(lambda name: storage.remove(f"{root}/{name}"), names)
    folders = {folder for name in names for folder in PurePosixPath(name).parents[:-1]}
    for folder in sorted(folders, reverse=True) if storage.is_local(root) else ():
        with contextlib.suppress(OSError):
            os.rmdir(f"{root}/{folder}")


def _make_parents(root: str, name: str) -> None:
    for folder in name.split("/")[:-1]:
        storage.make_folder(root := f"{root}/{folder}")
