"""`manifest.json`: what an artifact is, how it was made, and exactly which files belong to it."""

import json
from typing import Any

import msgspec

from corpusmill.core import storage
from corpusmill.core.errors import InputError

MANIFEST = "manifest.json"
FORMAT_VERSION = 1


class File(msgspec.Struct, frozen=True):
    path: str
    """Relative to the artifact."""
    rows: int
    bytes: int
    xxh3: str


class Table(msgspec.Struct):
    rows: int
    files: list[File]


class Fingerprint(msgspec.Struct, frozen=True):
    """One input argument. The digest changes when a file under it is changed, added or removed."""

    path: str
    files: int
    bytes: int
    digest: str


class Manifest(msgspec.Struct, kw_only=True):
    corpusmill: str = ""
    """The release that wrote it."""
    format_version: int = FORMAT_VERSION
    kind: str
    command: str = ""
    run: str = ""
    seconds: float = 0
    settings: dict[str, Any] = {}
    given: list[str] = []
    """The settings that were given rather than left out. Some of those are then taken from an input."""
    text: dict[str, Any] | None = None
    """How text was tokenised, which a model repeats on new text."""
    inputs: list[Fingerprint] = []
    summary: dict[str, Any] = {}
    details: dict[str, Any] = {}
    """What the loaded artifact needs beside its tables."""
    tables: dict[str, Table] = {}
    attachments: list[File] = []

    def files(self) -> list[File]:
        return [*(file for table in self.tables.values() for file in table.files), *self.attachments]

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self, enc_hook=lambda value: value.tolist())) + b"\n"


def find_manifest(folder: str) -> Manifest | None:
    """The folder's manifest, or None if it has none of ours."""
    path = f"{folder}/{MANIFEST}"
    try:
        content = storage.read_bytes(path)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    if b'"corpusmill":' not in content[:64]:
        return None
    try:
        fields = json.loads(content)
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {fields['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade to corpusmill {fields['corpusmill']} or later."
            )
        return msgspec.convert(fields, Manifest)
    except (json.JSONDecodeError, UnicodeDecodeError, msgspec.ValidationError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it, or remove the folder and run again.") from None


def read_manifest(folder: str) -> Manifest:
    manifest = find_manifest(folder)
    if manifest is None:
        problem = f"has no corpusmill {MANIFEST}" if storage.exists(folder) else "does not exist"
        raise InputError(f"{folder} {problem}. Give the folder that a job wrote with -o.")
    return manifest
