"""A run's scratch folder, where large values wait between stages while only small references travel."""

import contextlib
import datetime
import fcntl
import os
import re
import threading
import uuid
import weakref
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from corpusmill.core import storage

Value = TypeVar("Value")
_CACHED_VALUES = 4
_REMOTE_LIFETIME = datetime.timedelta(days=7)
_cache: dict[Hashable, Any] = {}
_cache_lock = threading.RLock()


def load_once(key: Hashable, loader: Callable[[], Value]) -> Value:
    """`loader()`, shared by the threads of this process. The few values that were used last are kept."""
    with _cache_lock:
        value: Value = _cache.pop(key) if key in _cache else loader()
        _cache[key] = value
        if len(_cache) > _CACHED_VALUES:
            del _cache[next(iter(_cache))]
        return value


def forget_loaded() -> None:
    with _cache_lock:
        _cache.clear()


@dataclass(frozen=True)
class Parcel:
    """A packed value: a span of a scratch file, or, if small, the bytes themselves."""

    place: str | bytes
    offset: int = 0
    length: int = 0

    def open(self) -> Any:
        from corpusmill.core.packing import unpack  # It loads Numba, which a job that is up to date does not need.

        if isinstance(self.place, bytes):
            return unpack(self.place)
        return unpack(storage.read_range(self.place, self.offset, self.length))

    def shared(self) -> Any:
        """The value, opened once per process. It must not be changed."""
        return load_once(self, self.open)


@dataclass(frozen=True)
class Scratch:
    path: str
    read_once: bool = False
    """Whether the runner never repeats a task."""

    def new_file(self) -> str:
        return f"{self.path}/{uuid.uuid4().hex}"

    def stow(self, value: Any) -> Parcel:
        return self.stow_all([value])[0]

    def stow_all(self, values: Iterable[Any], inline_bytes: int = 512) -> list[Parcel]:
        """One parcel for each value. Those over `inline_bytes` share one new file."""
        from corpusmill.core.packing import pack

        parcels, path, offset, file = [], self.new_file(), 0, None
        with contextlib.ExitStack() as stack:
            for value in values:
                buffers = pack(value)
                length = sum(buffer.nbytes for buffer in buffers)
                if length <= inline_bytes:
                    parcels.append(Parcel(b"".join(buffers)))
                    continue
                file = file or stack.enter_context(storage.open_file(path, "wb"))
                for buffer in buffers:
                    file.write(buffer)
                parcels.append(Parcel(path, offset, length))
                offset += length
        return parcels

    def discard(self, parcel: Parcel) -> None:
        """Free the file of a parcel whose last reader has opened it, so that the next writer reuses disk and cache."""
        if self.read_once and isinstance(parcel.place, str):
            storage.remove(parcel.place)


def claim_scratch(root: str | None, owner: object) -> "tuple[Scratch, weakref.finalize[..., Any]]":
    """A new scratch folder under `root`, and the call that removes it. It also goes when `owner` does, or at exit.

    A local folder is locked for as long as its run lives, so one that can be locked was left by a killed run.
    An object store has no locks. There a folder's name holds its date, and one that is a week old is taken as left.
    """
    # /tmp is often held in memory.
    root = storage.absolute(root or os.environ.get("TMPDIR") or "/var/tmp")
    today = datetime.datetime.now(datetime.UTC)
    prefix = f"corpusmill-{os.getuid()}-" if storage.is_local(root) else f"corpusmill-{today:%Y%m%d}-"
    path, lock = f"{root}/{prefix}{uuid.uuid4().hex}", None
    if storage.is_local(root):
        os.makedirs(root, exist_ok=True)
        for name in os.listdir(root):
            if name.startswith(prefix) and len(name) == len(prefix) + 32:
                _remove_if_abandoned(f"{root}/{name}")
        while lock is None:  # Another run may sweep the folder away before it is locked.
            os.makedirs(path, 0o700, exist_ok=True)
            lock = lock_folder(path)
    else:
        for name in storage.children(root):
            dated = re.fullmatch(r"corpusmill-(\d{8})-[0-9a-f]{32}", name)
            if dated and dated[1] < f"{today - _REMOTE_LIFETIME:%Y%m%d}":
                discard_folder(f"{root}/{name}")
    return Scratch(path), weakref.finalize(owner, _release, path, lock)


def lock_folder(path: str) -> int | None:
    """A descriptor that holds the folder's lock until it is closed or the process dies. None if another holds it."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return None
    with contextlib.suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(descriptor), os.stat(path)):
            return descriptor
    os.close(descriptor)
    return None


def discard_folder(path: str) -> None:
    """Remove a folder that workers may still be writing to. Renaming it first makes their next write fail.

    If storage fails, the folder is left to a later run, and the run's own outcome stands.
    """
    if storage.is_local(path):
        with contextlib.suppress(OSError):
            os.rename(path, renamed := path[:-8] + uuid.uuid4().hex[:8])
            path = renamed
    with contextlib.suppress(Exception):
        storage.remove(path)


def _remove_if_abandoned(path: str) -> None:
    with contextlib.suppress(OSError):
        if (lock := lock_folder(path)) is not None:
            _release(path, lock)


def _release(path: str, lock: int | None) -> None:
    discard_folder(path)
    if lock is not None:
        os.close(lock)
