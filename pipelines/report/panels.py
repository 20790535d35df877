"""What a section of the page is made of. Each `form` is drawn by the macro of that name in `panels.html`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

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


def listing(title: str, rows: Iterable[dict[str, Any]], bar: str = "", note: str = "", *, full: float = 0) -> Panel:
    """A table. The column `bar` is also drawn as bars, on a scale that reaches at least to `full`."""
    rows = list(rows)
    largest = max([full, *(row[bar] or 0 for row in rows if bar)])
    content = {"rows": rows, "bar": bar if largest > 0 else "", "largest": largest}
    return Panel("listing", title, content if rows else None, note, wide=bool(rows) and len(rows[0]) > 4)


def chips(title: str, lines: Iterable[tuple[str, Sequence[Chip]]], note: str = "") -> Panel:
    """Lines of tokens, each under a caption."""
    return Panel("chips", title, [line for line in lines if line[1]], note, wide=True)
