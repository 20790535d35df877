"""Decompression by the file's name, with libraries that notice a missing end. Concatenated members are all read."""

import codecs
import contextlib
import lzma
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.errors import InputError

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".gzip": "gzip", ".zstd": "zstd"}
EXPANSION = 4
"""About how much text a compressed byte holds. It only sizes blocks."""


def codec_of(path: str) -> str | None:
    return _CODECS.get(path[path.rfind(".") :].lower())


def stream(path: str, piece_bytes: int = 1 << 22) -> Iterator[bytes]:
    """A file's content, decompressed if its name says so, in pieces of at most `piece_bytes`."""
    codec = codec_of(path)
    with storage.open_file(path) as raw, contextlib.ExitStack() as stack:
        file: BinaryIO = raw
        if not raw.read(1):
            return
        raw.seek(0)
        if codec == "xz":
            file = stack.enter_context(lzma.open(raw))  # type: ignore[assignment]
        elif codec:
            file = stack.enter_context(pa.CompressedInputStream(raw, codec))
        try:
            while piece := file.read(piece_bytes):
                yield piece
        except (OSError, EOFError, lzma.LZMAError) as error:
            if getattr(error, "errno", None):
                raise
            raise damaged(path, codec, error) from None


def damaged(path: str, codec: str | None, detail: object) -> InputError:
    return InputError(f"{path} is cut short, damaged, or not {codec} data ({detail}). Copy or download it again.")


def as_utf8(pieces: Iterator[bytes], encoding: str, path: str) -> Iterator[bytes]:
    """Text in any encoding, as UTF-8. A byte that cannot be decoded stays bad, so that just its record is refused."""
    if encoding == "utf-8":
        yield from pieces
        return
    codecs.register_error("corpusmill", lambda error: ("\udcff", error.end))
    try:
        for text in codecs.iterdecode(pieces, encoding, "corpusmill"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise InputError(f"{path} is not in {encoding} ({error}). Give another --encoding.") from None
