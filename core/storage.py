"""Files by path or URL. fsspec serves `gs://` and `s3://`; local files take the operating system's shortest way."""

import contextlib
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np

from corpusmill.core.errors import InputError, UsageError


class Scheme(NamedTuple):
    extra: str
    library: str
    condition: str
    """The keyword by which a write demands that the object's stamp is unchanged."""


SCHEMES = {"gs": Scheme("gcp", "gcsfs", "if_generation_match"), "s3": Scheme("aws", "s3fs", "IfMatch")}
_CREDENTIAL = re.compile(r"://[^/]*@|\?.*(signature|credential|token|key(id)?)=", re.IGNORECASE)


class FileInfo(NamedTuple):
    path: str
    size: int
    stamp: str
    """Changes whenever the file's content may have changed."""


def is_local(path: str) -> bool:
    return "://" not in path


def absolute(path: str | os.PathLike[str]) -> str:
    """The same place, named so that a worker in another folder finds it."""
    path = os.fspath(path).removeprefix("file://")
    return os.path.abspath(os.path.expanduser(path)) if is_local(path) else path.rstrip("/")


def file_system(path: str) -> Any:
    import fsspec

    scheme = "file" if is_local(path) else path.partition("://")[0]
    if scheme != "file" and _CREDENTIAL.search(path):
        raise UsageError(f"A {scheme}:// URL holds a credential. Take it out, and give it through the environment.")
    if scheme not in ("file", *SCHEMES):
        raise UsageError(f"{scheme}:// is not supported. Give a local path, or a gs:// or s3:// URL.")
    try:
        return fsspec.filesystem(scheme, use_listings_cache=False)
    except ImportError:
        raise UsageError(f"{scheme}:// needs an extra: install corpusmill[{SCHEMES[scheme].extra}].") from None


def open_file(path: str, mode: str = "rb") -> BinaryIO:
    return cast(BinaryIO, open(path, mode) if is_local(path) else file_system(path).open(path, mode))


def read_bytes(path: str) -> bytes:
    if not is_local(path):
        return bytes(file_system(path).cat_file(path))
    with open(path, "rb") as file:
        return file.read()


def read_range(path: str, offset: int, length: int) -> np.typing.NDArray[np.uint8]:
    data = np.empty(length, np.uint8)
    read_into(path, offset, data)
    return data


def read_into(path: str, offset: int, target: np.typing.NDArray[np.uint8]) -> None:
    if is_local(path):
        # Three system calls, where `open` makes seven. Each lets go of the GIL, which tells with many small files.
        descriptor, found = os.open(path, os.O_RDONLY), 0
        try:
            while found < len(target) and (more := os.preadv(descriptor, [target.data[found:]], offset + found)):
                found += more
        finally:
            os.close(descriptor)
    else:
        data = file_system(path).cat_file(path, start=offset, end=offset + len(target)) if len(target) else b""
        found = len(data)
        target[:found] = np.frombuffer(data, np.uint8)
    if found != len(target):
        raise InputError(f"{path} got shorter while it was being read. Run again once it is complete.")


@contextlib.contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    """A file to write, which appears whole or not at all. Its folder must exist."""
    if not is_local(path):
        upload = file_system(path).open(path, "wb")
        try:
            yield upload
        except BaseException:
            upload.closed = True  # Closing it, as collecting it would, publishes what was written.
            with contextlib.suppress(Exception):
                upload.discard()
            raise
        upload.close()
        return
    draft = os.path.join(os.path.dirname(path), f".draft-{uuid.uuid4().hex}")
    try:
        with open(draft, "wb") as file:
            yield file
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.remove(draft)
        raise


def write_file(path: str, buffers: Iterable[Any]) -> None:
    if not is_local(path):
        file_system(path).pipe_file(path, b"".join(buffers))
        return
    with create(path) as file:
        for buffer in buffers:
            file.write(buffer)


def stamp(path: str) -> str | None:
    return next((info.stamp for info in find(path) if info.path == path), None)


def write_if_unchanged(path: str, content: bytes, earlier: str | None) -> bool:
    """Write a file, unless its stamp is no longer `earlier`. An object store tests and writes in one step."""
    if stamp(path) != earlier:
        return False
    if is_local(path):
        write_file(path, [content])
        return True
    condition = {SCHEMES[path.partition("://")[0]].condition: earlier} if earlier else {"mode": "create"}
    try:
        file_system(path).pipe_file(path, content, **condition)
    except Exception:
        if stamp(path) == earlier:
            raise
        return False
    return True


def make_folder(path: str) -> None:
    """Make one folder inside an existing one. A worker therefore cannot revive a run whose folder was removed."""
    if is_local(path):
        with contextlib.suppress(FileExistsError):
            os.mkdir(path)


def make_folders(path: str) -> None:
    if is_local(path):
        os.makedirs(path, exist_ok=True)


def exists(path: str) -> bool:
    return os.path.exists(path) if is_local(path) else bool(file_system(path).exists(path))


def move(source: str, target: str) -> None:
    if is_local(source):
        os.replace(source, target)
    else:
        file_system(source).cp_file(source, target)
        file_system(source).rm_file(source)


def remove(path: str) -> None:
    """Remove a file or a folder with all it holds, if it is there."""
    if is_local(path) and os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(FileNotFoundError):
            os.remove(path) if is_local(path) else file_system(path).rm(path, recursive=True)


def find(path: str) -> list[FileInfo]:
    """The file at `path`, or all the files below it, sorted. Nothing if there is no such place."""
    if is_local(path):
        return sorted(_walk(path, frozenset(), [])) if os.path.lexists(path) else []
    scheme = path.partition("://")[0]
    try:
        found = file_system(path).find(path, detail=True)
    except FileNotFoundError:  # There is no such bucket.
        return []
    return sorted(
        FileInfo(f"{scheme}://{name}", info["size"], str(info.get("ETag") or info.get("generation")))
        for name, info in found.items()
        if not name.endswith("/")
    )


def children(folder: str) -> list[str]:
    """The names directly inside a folder, if it is there."""
    try:
        names = os.listdir(folder) if is_local(folder) else file_system(folder).ls(folder, detail=False)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(name.rstrip("/").rpartition("/")[2] for name in names)


def glob(pattern: str) -> list[str]:
    scheme = "" if is_local(pattern) else pattern.partition("://")[0] + "://"
    return sorted(scheme + name for name in file_system(pattern).glob(pattern))


def _walk(path: str, ancestors: frozenset[int], found: list[FileInfo]) -> list[FileInfo]:
    status = os.stat(path)
    if not stat.S_ISDIR(status.st_mode):
        # The change time catches an edit that restores the size and the modification time.
        found.append(FileInfo(path, status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}"))
    elif status.st_ino not in ancestors:
        ancestors |= {status.st_ino}
        for name in os.listdir(path):
            _walk(f"{path}/{name}", ancestors, found)
    return found
