"""CoNLL-U (and CoNLL-X), read and written."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.treebank.sentences import Sentence

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_BREAKS = str.maketrans("\t\r\n", "   ")


def read_conllu(lines: Iterable[str], source: str, tags: str | None = None) -> Iterator[Sentence]:
    """The syntactic words of each sentence: range lines (`1-2`) and empty nodes (`8.1`) are not among them.

    `tags` is a column's name or number, and `upos` by default.
    """
    column = _column(tags or "upos", source)
    rows: list[list[str]] = []
    start = 0
    for number, line in enumerate(chain(lines, [""]), 1):
        row = line.split("\t")
        is_word = row[0].isdecimal()
        blank = not is_word and not line.strip()
        if rows and (blank or row[0] == "1"):
            fields = list(zip(*rows, strict=False))
            heads = list(map(int, fields[6])) if all(map(str.isdecimal, fields[6])) else None
            yield Sentence(start, fields[1], list(map(str.strip, fields[column])), heads)
            rows = []
        if is_word and len(row) >= len(COLUMNS) and row[1] and row[column].strip():
            if row[0] != str(len(rows) + 1):
                raise InputError(
                    f"{source}, line {number}: word {row[0]} stands where word {len(rows) + 1} should. "
                    "Number each sentence's words from 1, with no blank line among them."
                )
            start = start if rows else number
            rows.append(row)
        elif not (blank or line.startswith("#") or _RANGE_OR_EMPTY_NODE.fullmatch(row[0])):
            raise InputError(
                f"{source}, line {number}: {line.strip()[:60]!r} is not a CoNLL-U line. A word needs its number and "
                "nine more tab-separated fields, with _ for an empty one; a comment begins with #."
            )


def _column(tags: str, source: str) -> int:
    if tags in COLUMNS:
        return COLUMNS.index(tags)
    if tags.isdecimal() and 1 <= int(tags) <= len(COLUMNS):
        return int(tags) - 1
    raise UsageError(f"{source} is CoNLL-U, which has no column {tags!r}. Give --tags upos, xpos or 1 to 10.")


def format_conllu(words: Sequence[str], comments: Mapping[str, object], **columns: Sequence[object]) -> str:
    """One sentence and the blank line after it. `columns` are named as in `COLUMNS`; the others hold `_`."""
    given = {"id": range(1, len(words) + 1), "form": words, **columns}
    rows = zip(*(given.get(name, "_" * len(words)) for name in COLUMNS), strict=True)
    lines = [f"# {key} = {value}".translate(_BREAKS) for key, value in comments.items()]
    lines += ["\t".join(str(field).translate(_BREAKS) for field in row) for row in rows]
    return "\n".join(lines) + "\n\n"
