"""What a person sees: progress and errors on stderr, and the summary on stdout."""

import contextlib
import datetime
import json
import logging
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

_LOGGER = logging.getLogger("corpusmill")
_SECONDS_BETWEEN_LOG_LINES = 10
_SECRETS = re.compile(
    r"(?<=://)[^/\s]*(?=@)|(?<=[?&])[\w-]*(signature|credential|token|key|keyid)=[^&\s]+", re.IGNORECASE
)
_CONTROLS = {point: f"\\x{point:02x}" for point in (*range(32), *range(127, 160)) if point != 10}
_CELL_WIDTH = 100


def fail(message: str, exit_code: int) -> int:
    _LOGGER.error("%s", message, extra={"fields": {"exit_code": exit_code}})
    return exit_code


def print_summary(summary: dict[str, Any], *, as_json: bool) -> None:
    _clear_progress()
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
    return f"{value:,}" if isinstance(value, int) else format(value, ",.0f" if 1e5 <= abs(value) < 1e15 else ".6g")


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

    def __init__(self, *, as_json: bool) -> None:
        super().__init__(logging.DEBUG if as_json else logging.INFO)
        self._as_json, self._last_line = as_json, time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        is_progress, message = record.name == "corpusmill.progress", _SECRETS.sub("***", record.getMessage())
        if self._as_json:
            moment = datetime.datetime.fromtimestamp(record.created, datetime.UTC).isoformat(timespec="milliseconds")
            fields = getattr(record, "fields", {})
            line = json.dumps({"time": moment, "severity": record.levelname, "message": message, **fields})
        else:
            line = ("corpusmill: " if record.levelno >= logging.ERROR else "") + message.translate(_CONTROLS)
        if sys.stderr.isatty() and not self._as_json:
            print(f"\r\033[K{line}", end="" if is_progress else "\n", file=sys.stderr, flush=True)
        elif not is_progress or time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LOG_LINES:
            self._last_line = time.monotonic()
            print(line, file=sys.stderr, flush=True)


@contextlib.contextmanager
def logging_to_stderr(*, as_json: bool = False) -> Iterator[None]:
    """Show corpusmill's own log. Beam's is dropped: it repeats each failure with tracebacks."""
    handler, silence = _StderrHandler(as_json=as_json), logging.NullHandler()
    _LOGGER.setLevel(logging.DEBUG)
    _LOGGER.addHandler(handler)
    logging.getLogger().addHandler(silence)
    try:
        yield
    finally:
        _LOGGER.removeHandler(handler)
        _LOGGER.setLevel(logging.NOTSET)
        logging.getLogger().removeHandler(silence)


def _clear_progress() -> None:
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)
