"""How files become documents and sentences."""

import codecs
import re
from collections.abc import Sequence
from typing import Any, Literal, cast

import pydantic

from corpusmill.core.errors import UsageError
from corpusmill.core.settings import Settings

Format = Literal["text", "jsonl", "csv", "tsv", "parquet", "wiki"]
_ENDINGS = {"json": "jsonl", "ndjson": "jsonl", "js": "jsonl", "tab": "tsv", "pq": "parquet", "xml": "wiki"}
_TABLES = ("jsonl", "csv", "tsv", "parquet", "wiki")
_TAKEN_BY = {
    "text_field": _TABLES,
    "id_field": _TABLES,
    "document": ("text",),
    "separator": ("csv", "tsv"),
    "quotes": ("csv", "tsv"),
}
_ENDING = re.compile(
    r"\.(jsonl|json|ndjson|js|csv|tsv|tab|parquet|pq|xml)(-p\d+p\d+|-\d+-of-\d+)?(\.(gz|gzip|bz2|xz|zst|zstd))?$"
)


def format_of(path: str) -> Format:
    """The format that a file's name stands for, whatever its compression."""
    found = _ENDING.search(path.lower())
    return cast(Format, _ENDINGS.get(found[1], found[1]) if found else "text")


class Reading(Settings):
    """By default, each line of a UTF-8 text file is a document of one sentence."""

    format: Format | None = None
    """By default, each file's name decides."""
    text_field: str = "text"
    """The column or JSON field that holds the text. Dots lead into nested fields."""
    id_field: str | None = None
    """The column or JSON field that names a document. By default an id is file:line, or a wiki page's title."""
    document: Literal["line", "paragraph", "file"] = "line"
    """What a document is in plain text."""
    sentences: Literal["line", "prose", "document"] | None = None
    """What a sentence is. prose splits at punctuation, and is the default for wiki pages; otherwise it is line."""
    encoding: str = "utf-8"
    """Such as cp1252, utf-16 or shift-jis."""
    separator: str | None = None
    """The character between the cells of a CSV file. By default, the header shows it."""
    quotes: bool | None = None
    """Whether double quotes enclose cells. They do in CSV, and in TSV that uses them in no other way."""
    dedupe: bool = False
    """Keep one of the documents that have exactly the same text."""
    max_bad_records: pydantic.NonNegativeInt = 0
    """Set aside up to this many unreadable records, in the table rejects."""

    def format_of(self, path: str) -> Format:
        return self.format or format_of(path)

    def check_formats(self, paths: Sequence[str]) -> None:
        """Refuse a setting that no input has a use for: it shows that a file will not be read as its user expects."""
        formats = {self.format_of(path) for path in paths}
        for name, takers in _TAKEN_BY.items():
            if getattr(self, name) != Reading.model_fields[name].default and formats.isdisjoint(takers):
                raise UsageError(
                    f"--{name.replace('_', '-')} is for {', '.join(takers)}, and {paths[0]} is read as "
                    f"{self.format_of(paths[0])}. Leave it out, or give --format."
                )

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.text_field, self.id_field) if self.id_field else (self.text_field,)

    @pydantic.field_validator("format", mode="before")
    @classmethod
    def _by_ending(cls, value: Any) -> Any:
        return _ENDINGS.get(value, value) if isinstance(value, str) else value

    @pydantic.field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, UnicodeError):
            raise ValueError("it is not a text encoding that Python knows, such as cp1252 or utf-16") from None
        return codecs.lookup(name).name.removesuffix("-sig")

    @pydantic.field_validator("separator")
    @classmethod
    def _is_one_byte(cls, separator: str | None) -> str | None:
        separator = "\t" if separator in ("tab", r"\t") else separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
            raise ValueError("give one ASCII character, or the word tab")
        return separator
