"""The one way to compile a kernel: cached on disk, and free of the GIL."""

import functools
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first call. Division follows NumPy: it raises nothing, so loops vectorise."""
    return _compile(function, inline="never")


def inline(function: Function) -> Function:
    """Like `kernel`, for a small helper in a hot loop: its body is pasted into the kernels that call it."""
    return _compile(function, inline="always")


def bare_kernel(function: Function) -> Function:
    """Like `kernel`, for one that allocates nothing: it counts no references, which inlined calls do at every turn."""
    return _compile(function, inline="never", _nrt=False)


def _compile(function: Function, **options: Any) -> Function:
    # Numba checks only the kernel's own file for changes. It names cache files by `__qualname__`,
    # so a digest there makes a change to a helper in another file recompile the kernel too.
    function.__qualname__ += f"_{_imported_kernels_digest(function.__module__):x}"
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, without first importing its whole compiler and SciPy, which would be a quarter of a small job."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None


@functools.cache
def _imported_kernels_digest(module: str) -> int:
    compiled = (value for value in vars(sys.modules[module]).values() if type(value).__module__.startswith("numba."))
    digest = 0
    for home in sorted({getattr(value, "__module__", "") for value in compiled} - {module}):
        if home.startswith("corpusmill."):
            source = Path(str(sys.modules[home].__file__)).read_bytes()
            digest = zlib.crc32(source, digest ^ _imported_kernels_digest(home))
    return digest
