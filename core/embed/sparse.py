"""SciPy matrices from the parts of a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from corpusmill.core import storage
from corpusmill.core.arrays import Floats, Ints, Longs, offsets_of

LARGEST_NARROW_INDEX = 2**31 - 1


def assemble(parts: Iterable[tuple[Ints | Longs, Longs, Ints, Floats]], shape: tuple[int, int], room: int) -> Any:
    """A CSR array of at most `room` cells, without its zeros. A part is (rows, their lengths, columns, values).

    Rows ascend from part to part, and one may go on in the next. Indices are int64 when int32 would wrap.
    """
    from scipy.sparse import csr_array

    index = np.int64 if max(room, *shape) > LARGEST_NARROW_INDEX else np.int32
    lengths, columns, values = np.zeros(shape[0], np.int64), np.empty(room, index), np.empty(room, np.float32)
    filled = 0
    for rows, row_lengths, part_columns, part_values in parts:
        lengths[rows] += row_lengths
        cells = slice(filled, filled := filled + len(part_values))
        columns[cells], values[cells] = part_columns, part_values
    matrix = csr_array((values[:filled], columns[:filled], offsets_of(lengths).astype(index)), shape)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def save_npz(path: str, matrix: Any) -> None:
    import scipy.sparse

    with storage.create(path) as file:
        scipy.sparse.save_npz(file, matrix, compressed=False)
