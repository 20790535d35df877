"""A treebank file as a stream of lines."""

from collections.abc import Iterator
from itertools import chain

from corpusmill.core.errors import InputError
from corpusmill.core.reading import compression


def stream_lines(path: str) -> Iterator[str]:
    """Each line without its end or a byte order mark. Only LF ends a line."""
    pending: list[bytes] = []
    number = 1
    for piece in chain(compression.stream(path), [b"\n"]):
        whole, newline, rest = piece.rpartition(b"\n")
        if newline:
            data, pending = b"".join([*pending, whole]), []
            try:
                lines = data.decode().split("\n")
            except UnicodeDecodeError as error:
                number += data.count(b"\n", 0, error.start)
                raise InputError(f"{path}, line {number}: the text is not UTF-8. Convert the file to UTF-8.") from None
            if number == 1 and piece == b"\n" and "\r" in lines[0].rstrip("\r"):
                raise InputError(f"{path} ends its lines with CR alone. Save it with LF or CRLF line ends.")
            number += len(lines)
            yield from (line.removeprefix("\ufeff").removesuffix("\r") for line in lines)
        pending.append(rest)
