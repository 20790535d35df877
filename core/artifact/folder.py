"""An output folder: which of its files are corpusmill's, and keeping other runs out of it."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import Manifest, find_manifest
from corpusmill.core.errors import RunError, UsageError
from corpusmill.core.scratch import lock_folder

STAGING = ".staging-"
_RUN = "[0-9a-f]{12}"
_UNFINISHED = re.compile(rf"\.staging-{_RUN}(/|$)|\.draft-[0-9a-f]{{32}}$")
_OF_A_RUN = re.compile(rf"(?P<table>[^/]+)/part-\d+-{_RUN}\.parquet$|[a-z]+-{_RUN}(/|\.model$)")


def names_in(path: str) -> list[str]:
    return [info.path[len(path) + 1 :] for info in storage.find(path)]


def is_unfinished(name: str) -> bool:
    return bool(_UNFINISHED.match(name))


def strays(names: Iterable[str], manifest: Manifest | None) -> list[str]:
    """The files of other runs among the artifact's own, where `table/*.parquet` would pick them up."""
    own = {file.path for file in manifest.files()} if manifest else set()
    found = filter(None, (_OF_A_RUN.match(name) for name in names if name not in own))
    return [match.string for match in found if not manifest or match["table"] in (None, *manifest.tables)]


def beside(path: str) -> str:
    """What the name of a staged folder begins with, in the moment that it stands next to the output."""
    folder, name = os.path.split(path)
    return f"{folder}/.{name}{STAGING}"


def abandoned_folders(path: str) -> list[str]:
    """The staging folders in and beside a local output."""
    places = (os.path.split(prefix) for prefix in (f"{path}/{STAGING}", beside(path)))
    return [
        f"{folder}/{name}"
        for folder, start in places
        for name in storage.children(folder)
        if re.fullmatch(re.escape(start) + _RUN, name)
    ]


def refuse_foreign(path: str) -> None:
    """Refuse a place that holds anything but an artifact, or what a killed first run left."""
    if not storage.is_local(path) and re.search(r"[*?\[]", storage.file_system(path)._strip_protocol(path)):
        raise UsageError(f"The output {path} holds a wildcard. Give a plain name.")
    if find_manifest(path) is None and not all(is_unfinished(name) or _OF_A_RUN.match(name) for name in names_in(path)):
        raise UsageError(f"{path} exists and is not a corpusmill artifact. Give a new or empty folder as the output.")


@contextlib.contextmanager
def hold_output(path: str | None) -> Iterator[None]:
    """Keep other runs out of a local output folder, and clear what killed ones left there."""
    if path is None or not storage.is_local(path):
        yield
        return
    path = os.path.realpath(path)
    if is_new := not os.path.isdir(path):
        refuse_foreign(path)
        os.makedirs(path, exist_ok=True)
    lock = lock_folder(path)
    if lock is None:
        raise RunError(f"Another run is writing {path}. Wait for it to end, or give another output.")
    try:
        refuse_foreign(path)
        for name in strays(names_in(path), find_manifest(path)):
            storage.remove(f"{path}/{name}")
        for folder in abandoned_folders(path):
            storage.remove(folder)
        yield
    finally:
        if is_new:
            with contextlib.suppress(OSError):
                os.rmdir(path)
        os.close(lock)
