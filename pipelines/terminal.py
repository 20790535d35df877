"""What a person sees: progress and errors on stderr, and the summary on stdout."""

import contextlib
import json
import logging
import sys
import time
from collections.abc import Iterator
from typing import Any

_SECONDS_BETWEEN_LOG_LINES = 10
_CONTROLS = {point: f"\\x{point:02x}" for point in (*range(32), *range(127, 160)) if point != 10}
_CELL_WIDTH = 100


def print_error(message: str) -> None:
    print(f"corpusmill: {message.translate(_CONTROLS)}", file=sys.stderr)


def print_summary(summary: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary, default=lambda value: value.to_pylist() if _is_table(value) else value.tolist()))
        return
    figures = {name: value for name, value in summary.items() if not _is_table(value) and "\n" not in _format(value)}
    for name, value in figures.items():
        print(f"{name:<{max(map(len, figures))}}  {_format(value)}")
    for name, value in summary.items():
        if name not in figures:
            print(f"\n{name}")
            _print_table(value) if _is_table(value) else print(_format(value))


def _is_table(value: Any) -> bool:
    return hasattr(value, "column_names")


def _format(value: Any) -> str:
    """Corpus text is shown, never obeyed: control characters are spelt out."""
    if isinstance(value, list | tuple):
        return ("; " if value and isinstance(value[0], list | dict) else "  ").join(map(_format, value))
    if isinstance(value, dict):
        separator = "\n" if all(isinstance(inner, dict) for inner in value.values()) else ", "
        return separator.join(f"{name} {_format(inner)}" for name, inner in value.items())
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).translate(_CONTROLS)
    return f"{value:,}" if isinstance(value, int) else f"{value:.6g}"


def _print_table(table: Any) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    shown = Table(*(Column(Text(name)) for name in table.column_names), box=box.SIMPLE_HEAD, show_edge=False)
    for row in table.to_pylist():
        cells = (_format(value[:_CELL_WIDTH] if isinstance(value, list) else value) for value in row.values())
        shown.add_row(*(Text(cell if len(cell) <= _CELL_WIDTH else cell[:_CELL_WIDTH] + "…") for cell in cells))
    Console(width=None if sys.stdout.isatty() else 200).print(shown)


class _StderrHandler(logging.Handler):
    """Progress rewrites one line of a terminal. In a log file it adds a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._last_progress = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        is_progress = record.name == "corpusmill.progress"
        if sys.stderr.isatty():
            print(f"\r\033[K{record.getMessage()}", end="" if is_progress else "\n", file=sys.stderr, flush=True)
        elif not is_progress or time.monotonic() - self._last_progress >= _SECONDS_BETWEEN_LOG_LINES:
            self._last_progress = time.monotonic()
            print(record.getMessage(), file=sys.stderr, flush=True)


@contextlib.contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Show corpusmill's own log. Beam's is dropped: it repeats each failure with tracebacks."""
    logger, handler, silence = logging.getLogger("corpusmill"), _StderrHandler(), logging.NullHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    logging.getLogger().addHandler(silence)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logging.getLogger().removeHandler(silence)
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr)
