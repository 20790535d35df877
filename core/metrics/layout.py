"""Which files and fields hold the hypotheses and the references, checked before any work starts."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from corpusmill.core.errors import UsageError
from corpusmill.core.metrics.alignment import TEXT
from corpusmill.core.reading.files import list_files
from corpusmill.core.reading.settings import Reading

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
    reading: Reading

    @property
    def wanted(self) -> list[str]:
        """The fields, and the id's."""
        return list(dict.fromkeys(filter(None, (*self.fields, self.reading.id_field))))


class Layout(NamedTuple):
    """Each system and each set of references is a place among the `sources`, and a column of its rows."""

    sources: Sequence[Source]
    systems: Sequence[tuple[int, str]]
    references: Sequence[tuple[int, str]]

    @property
    def names(self) -> list[str]:
        return [source.path for source in self.sources]


def lay_out(
    systems: Sequence[Side],
    references: Sequence[Side],
    settings: Reading | None = None,
    text_unit: Callable[[str], Unit] = lambda path: "line",
) -> Layout:
    """Paths are absolute. `text_unit` says what a segment is in an input that is not a table."""
    sides, sources, columns = [*systems, *references], list[Source](), []
    for path, field, flag in sides:
        is_table, reading = _reading(path, settings or Reading())
        unit = "row" if is_table else text_unit(path)
        if unit in ("sentence", "word") and reading.encoding != "utf-8":
            raise UsageError(f"{path} is a column file, which must be UTF-8. Convert it, and omit --encoding.")
        if unit == "row" and not field:
            raise UsageError(f"{path} is a table. Give {flag}, to say which field to read, or --format text.")
        if unit == "line" and field:
            raise UsageError(f"{path} is read as lines of text, which have no fields. Omit {flag}, or give --format.")
        if unit != "row" and reading.id_field:
            raise UsageError(f"{path} is not a table, so it has no ids. Omit --id-field to align by position.")
        fields = [side.field for side in sides if side.path == path] if unit == "row" else [field]
        source = Source(path, unit, tuple(dict.fromkeys(filter(None, fields))), reading)
        sources += [source] * (source not in sources)
        columns.append((sources.index(source), field if field and unit == "row" else TEXT))
    return Layout(sources, columns[: len(systems)], columns[len(systems) :])


def is_column_file(path: str, *, spans: bool) -> bool:
    """The other form that spans take is a sentence a line, whose lines begin with a tag rather than a word."""
    from corpusmill.core.treebank.columns import HEAD_LINES
    from corpusmill.core.treebank.files import stream_lines

    file = max(list_files([path]), key=lambda file: file.size)
    if (named := bool(_COLUMN_FILE.search(file.path))) or not spans:
        return named
    rows = [row for line in islice(stream_lines(file.path), HEAD_LINES) if len(row := line.split()) > 1]
    return 2 * sum(bool(_TAG.fullmatch(row[0])) for row in rows) <= len(rows)


def _reading(path: str, given: Reading) -> tuple[bool, Reading]:
    """Whether the input is a table, and those of the settings that apply to it."""
    formats = {given.format_of(file.path) for file in list_files([path])}
    if "wiki" in formats:
        raise UsageError(f"{path} is XML, which is not read as segments. Extract the text, or give --format text.")
    if "text" in formats and len(formats) > 1:
        raise UsageError(f"{path} holds both tables and other files. Give a glob in quotes that matches one sort.")
    unused = {"separator": None, "quotes": None} if formats.isdisjoint({"csv", "tsv"}) else {}
    return "text" not in formats, given.model_copy(update=unused)
