"""Which files and fields hold the hypotheses and the references, checked before any work starts."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from corpusmill.core.errors import UsageError
from corpusmill.core.metrics.alignment import TEXT
from corpusmill.core.reading.files import list_files

Unit = Literal["line", "row", "sentence", "word"]
_COLUMN_FILE = re.compile(r"\.(conll\w*|bio|bioes|iob2?|iobes)(\.\w+)?$", re.IGNORECASE)
_TAG = re.compile(r"O|[BIESLU](-.*)?")


class Side(NamedTuple):
    """One system's output or one set of references. `flag` is how the user names its field."""

    path: str
    field: str | None = None
    flag: str = "a field"


class Source(NamedTuple):
    """A file, folder or glob that is read once, for all the `fields` wanted of it.

    A segment is a line, a table's row, or else a sentence or a word of a column file, whose one field names its tags.
    """

    path: str
    unit: Unit
    fields: tuple[str, ...]


class Layout(NamedTuple):
    """Each system and each set of references is a place among the `sources`, and a column of its rows."""

    sources: Sequence[Source]
    systems: Sequence[tuple[int, str]]
    references: Sequence[tuple[int, str]]
    id_field: str | None

    @property
    def names(self) -> list[str]:
        return [source.path for source in self.sources]


def lay_out(
    systems: Sequence[Side],
    references: Sequence[Side],
    id_field: str | None = None,
    text_unit: Callable[[str], Unit] = lambda path: "line",
) -> Layout:
    """Paths are absolute. `text_unit` says what a segment is in an input that is not a table."""
    sides, sources, columns = [*systems, *references], list[Source](), []
    for path, field, flag in sides:
        unit = "row" if _is_table(path) else text_unit(path)
        if unit == "row" and not field:
            raise UsageError(f"{path} is a table. Give {flag}, to say which of its fields to read.")
        if unit == "line" and field:
            raise UsageError(f"{path} is read as lines of text, which have no field {field!r}. Omit {flag}.")
        if unit != "row" and id_field:
            raise UsageError(f"{path} is not a table, so it has no ids. Omit --id-field to align by position.")
        fields = [side.field for side in sides if side.path == path] if unit == "row" else [field]
        source = Source(path, unit, tuple(dict.fromkeys(filter(None, fields))))
        sources += [source] * (source not in sources)
        columns.append((sources.index(source), field if field and unit == "row" else TEXT))
    return Layout(sources, columns[: len(systems)], columns[len(systems) :], id_field)


def is_column_file(path: str, *, spans: bool) -> bool:
    """The other form that spans take is a sentence a line, whose lines begin with a tag rather than a word."""
    from corpusmill.core.treebank.columns import HEAD_LINES
    from corpusmill.core.treebank.files import stream_lines

    file = max(list_files([path]), key=lambda file: file.size)
    if (named := bool(_COLUMN_FILE.search(file.path))) or not spans:
        return named
    rows = [row for line in islice(stream_lines(file.path), HEAD_LINES) if len(row := line.split()) > 1]
    return 2 * sum(bool(_TAG.fullmatch(row[0])) for row in rows) <= len(rows)


def _is_table(path: str) -> bool:
    return False
