"""Moving between Arrow and NumPy without copies, and ragged arrays: flat values with `offsets` of length n + 1."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from corpusmill.core.intrinsics import copy_bytes
from corpusmill.core.jit import kernel

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]


def view(buffer: Any, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    """Any buffer as a flat array, which must only be read.

    It is flagged writable all the same: Numba would compile each kernel once more for read-only arguments.
    """
    array = np.frombuffer(buffer, dtype)
    interface = dict(array.__array_interface__, data=(array.ctypes.data, False))
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


def numbers(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A numeric Arrow column without nulls, as `view` gives it."""
    values = whole(column).to_numpy()
    return view(values, values.dtype)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as one array, copied only if it has several chunks."""
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def arrow(values: NDArray[Any]) -> pa.Array:
    """A flat numeric array as Arrow. Unlike `pa.array`, this never imports pandas."""
    values = np.ascontiguousarray(values)
    if values.dtype == np.bool_:
        return arrow(values.view(np.uint8)).cast(pa.bool_())
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def string_buffers(strings: pa.Array | pa.ChunkedArray) -> tuple[Bytes, Longs]:
    """The bytes and offsets of a string or binary column. A slice's offsets do not start at 0."""
    array = whole(strings).cast(pa.large_binary())
    _, offsets, data = array.buffers()
    if not len(array):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    return view(data or b""), view(offsets, np.int64)[array.offset : array.offset + len(array) + 1]


def strings_from(data: Bytes, offsets: Longs) -> pa.LargeStringArray:
    """The inverse of `string_buffers`. The bytes are not checked to be UTF-8."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def offsets_of(lengths: NDArray[Any]) -> Longs:
    """The offsets of rows with these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def gather_rows(values: NDArray[Any], starts: Longs, ends: Longs) -> tuple[NDArray[Any], Longs]:
    """The rows `values[starts[i] : ends[i]]` laid end to end, and their offsets."""
    offsets = offsets_of(ends - starts)
    gathered = np.empty(offsets[-1], values.dtype)
    _copy_rows(np.ascontiguousarray(values).view(np.uint8), starts, offsets, values.itemsize, gathered.view(np.uint8))
    return gathered, offsets


def gather_strings(data: Bytes, starts: Longs, ends: Longs) -> pa.LargeStringArray:
    """The spans `data[starts[i] : ends[i]]` as strings."""
    return strings_from(*gather_rows(data, starts, ends))


def count_values(values: Ints, size: int) -> Longs:
    """`np.bincount`, without its copy to int64 and free of the GIL."""
    counts = np.zeros(size, np.int64)
    _count(values, counts)
    return counts


def look_up(table: Ints, positions: Ints) -> Ints:
    """`table[positions]`, without NumPy's copy of the positions to int64."""
    found = np.empty(len(positions), np.int32)
    _look_up(table, positions, found)
    return found


@kernel
def _copy_rows(source: Bytes, starts: Longs, offsets: Longs, width: int, target: Bytes) -> None:
    for row in range(len(starts)):
        copy_bytes(target, offsets[row] * width, source, starts[row] * width, (offsets[row + 1] - offsets[row]) * width)


@kernel
def _count(values: Ints, counts: Longs) -> None:
    for value in values:
        counts[np.uint32(value)] += 1


@kernel
def _look_up(table: Ints, positions: Ints, found: Ints) -> None:
    for index in range(len(positions)):
        found[index] = table[np.uint32(positions[index])]
