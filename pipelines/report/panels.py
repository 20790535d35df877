"""What a section of the page is made of. Each `form` is drawn by the macro of that name in `panels.html`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

ROWS = 10


class Panel(NamedTuple):
    form: str
    title: str
    content: Any
    """A panel with none is left out."""
    note: str = ""
    wide: bool = False


class Chip(NamedTuple):
    """A token in a box, perhaps with a label below."""

    text: str
    label: str = ""
    wrong: bool = False


def listing(title: str, rows: pa.Table | Iterable[dict[str, Any]], bar: str = "", note: str = "") -> Panel:
    """A table. The column `bar` is also drawn as bars."""
    rows = rows.to_pylist() if isinstance(rows, pa.Table) else list(rows)
    largest = max((row[bar] or 0 for row in rows), default=0) if bar else 0
    content = {"rows": rows, "bar": bar if largest > 0 else "", "largest": largest}
    return Panel("listing", title, content if rows else None, note, wide=bool(rows) and len(rows[0]) > 4)


def chips(title: str, lines: Iterable[tuple[str, Sequence[Chip]]], note: str = "") -> Panel:
    """Lines of tokens, each under a caption."""
    return Panel("chips", title, [line for line in lines if line[1]], note, wide=True)
