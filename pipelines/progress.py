"""Progress, from the lines that workers append to a scratch file, as records of the `corpusmill.progress` logger."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator

LOGGER = logging.getLogger("corpusmill.progress")
_SECONDS_BETWEEN_REPORTS = 0.5


@contextlib.contextmanager
def showing_progress(path: str) -> Iterator[None]:
    finished = threading.Event()
    watcher = threading.Thread(target=_watch, args=(path, finished), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _watch(path: str, finished: threading.Event) -> None:
    started = time.monotonic()
    while not finished.wait(_SECONDS_BETWEEN_REPORTS):
        lines = []
        with contextlib.suppress(OSError), open(path) as file:
            lines = file.read().split("\n")[:-1]
        step, _, total = (lines or ["running\t0"])[-1].partition("\t")
        done = lines.count(lines[-1]) if lines else 0
        tally = f" {done}/{total}" if total != "0" else f" {done}" if done else ""
        LOGGER.info("%s%s, %d s", step, tally, time.monotonic() - started)
