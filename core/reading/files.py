"""The files that input arguments stand for, with stable names, and their fingerprints."""

import collections
import os
import re
from collections.abc import Sequence

import xxhash
from msgspec import Struct
from msgspec.structs import replace

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import MANIFEST, Fingerprint, find_manifest
from corpusmill.core.errors import InputError

_WILDCARD = re.compile(r"[*?\[]")
_HIDDEN = re.compile(r"(^|/)(\.|_SUCCESS$|_(common_)?metadata$|_temporary/|__MACOSX/)")


class SourceFile(Struct, frozen=True):
    path: str
    name: str
    """What its documents' ids begin with: the path below the argument, so that ids survive a move to another disk."""
    size: int
    stamp: str


def list_files(inputs: Sequence[str]) -> list[SourceFile]:
    """Each file once, in the order of the arguments and then of the paths."""
    files = list({file.path: file for argument in inputs for file in _expand(argument)}.values())
    while clashes := {name for name, count in collections.Counter(file.name for file in files).items() if count > 1}:
        files = [_with_longer_name(file) if file.name in clashes else file for file in files]
    return [file if file.name.isascii() else replace(file, name=_as_text(file.name)) for file in files]


def fingerprint(argument: str) -> Fingerprint:
    """Of a file, folder, glob or artifact."""
    if manifest := find_manifest(argument):
        parts = manifest.files()
        return Fingerprint(argument, len(parts), sum(part.bytes for part in parts), manifest.run)
    files = _expand(argument)
    listing = "".join(f"{file.path}\0{file.size}\0{file.stamp}\0" for file in files)
    digest = xxhash.xxh3_128_hexdigest(os.fsencode(listing))
    return Fingerprint(argument, len(files), sum(file.size for file in files), digest)


def _expand(argument: str) -> list[SourceFile]:
    root, found = argument, storage.find(argument)
    if not found and (wildcard := _WILDCARD.search(argument)):
        root = argument[: argument.rindex("/", 0, wildcard.start())]
        found = sorted({info for match in storage.glob(argument) for info in storage.find(match)})
    elif len(found) == 1 and found[0].path == argument:
        if storage.is_local(argument) and not os.path.isfile(argument):
            raise InputError(f"{argument} is a pipe or a device, which workers cannot share. Save it as a file first.")
        return [SourceFile(argument, argument.rpartition("/")[2], found[0].size, found[0].stamp)]
    files = [SourceFile(info.path, info.path[len(root) + 1 :], info.size, info.stamp) for info in found]
    files = [file for file in files if not _HIDDEN.search(file.name)]
    if not files:
        raise InputError(f"No file is found at {argument}. Check the path.")
    for file in files:
        if file.path.endswith(f"/{MANIFEST}") and (manifest := find_manifest(folder := file.path.rpartition("/")[0])):
            raise InputError(
                f"{folder} is an artifact of kind {manifest.kind}, which cannot be read as text. "
                "Give the text files alone, and keep outputs outside the input folders."
            )
    return files


def _with_longer_name(file: SourceFile) -> SourceFile:
    return replace(file, name="/".join(file.path.split("/")[-file.name.count("/") - 2 :]))


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
