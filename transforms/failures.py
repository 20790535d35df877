"""Carrying a user's error from a worker to the driver. Most runners pass on nothing but its text."""

import contextlib
import errno
import re
from collections.abc import Iterator

from corpusmill.core.errors import CorpusmillError, InputError, RunError, UsageError

_KINDS = {kind.exit_code: kind for kind in (RunError, UsageError, InputError)}
_CLOUD_CLIENTS = ("aiobotocore", "aiohttp", "botocore", "fsspec", "gcsfs", "google.api_core", "google.auth")
_MARK = re.compile(r"\[corpusmill (\d) ([0-9a-f]*)\]")


def explain(error: BaseException) -> CorpusmillError | None:
    """The message that a user should get for an error, or None if it is a fault of the program."""
    if found := _MARK.search(str(error)):
        return _KINDS[int(found[1])](bytes.fromhex(found[2]).decode())
    if isinstance(error, CorpusmillError):
        return error
    if isinstance(error, MemoryError):
        return RunError("A worker ran out of memory. Use fewer workers (--direct_num_workers) or a larger machine.")
    if not isinstance(error, OSError):
        if type(error).__module__.startswith(_CLOUD_CLIENTS):
            return RunError(f"Storage failed: {error}. Check the URL, the credentials and the network, and run again.")
        return None
    place = f" at {error.filename}" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return RunError(
            f"The disk is full{place}. Free some space, or move the output (-o) or scratch (--temp_location)."
        )
    return RunError(
        f"Storage failed{place}: {error.strerror or error}. Check the path and its permissions, and run again."
    )


@contextlib.contextmanager
def explaining() -> Iterator[None]:
    """In the driver: raise a user's error in place of whatever carried it."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause := cause and cause.__context__:
            if isinstance(cause, KeyboardInterrupt):  # Beam turns one that arrives inside a step into a RuntimeError.
                raise cause from None
        if (known := explain(error)) is None or known is error:
            raise
        raise known from None


@contextlib.contextmanager
def marking_failures() -> Iterator[None]:
    """In a worker: add to a user's error a mark that survives any runner's quoting."""
    try:
        yield
    except Exception as error:
        known = None if _MARK.search(str(error)) else explain(error)
        if known is None:
            raise
        encoded = str(known).encode(errors="replace").hex()
        raise type(known)(f"{known} [corpusmill {known.exit_code} {encoded}]") from error
