"""Truncated SVD, by scikit-learn's randomised method. Its products with the sparse matrix run on all cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from corpusmill.core.arrays import Floats, Ints
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.intrinsics import prefetch
from corpusmill.core.jit import kernel
from corpusmill.core.machine import usable_cores

_OVERSAMPLES = 20
_TASKS = 64


def require_memory(shape: tuple[int, int], nonzeros: int, dimensions: int) -> None:
    width = min(dimensions + _OVERSAMPLES, *shape)
    needed = 16 * nonzeros + 4 * width * (4 * max(shape) + 2 * min(shape))
    present = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed > present:
        raise UsageError(
            f"The SVD of {shape[0]:,} by {shape[1]:,} needs about {needed / 1e9:.0f} GB, and this worker has "
            f"{present / 1e9:.0f} GB. Lower --dimensions, or make the matrix with a smaller --max-vocab."
        )


def truncated_svd(
    matrix: Any, dimensions: int, *, iterations: int, seed: int, fit_rows: int | None = None
) -> tuple[Floats, Floats]:
    """U and Σ of a float32 CSR array, with no more dimensions than its rank.

    Σ and V come from the first `fit_rows` rows. Every row is then folded in: U = matrix V / Σ.
    """
    fitted = matrix[:fit_rows] if fit_rows and fit_rows < matrix.shape[0] else matrix
    if not fitted.nnz:
        raise InputError("Every weight of the matrix is 0. Make it with another formula, or a lower --shift.")
    # With more threads, BLAS adds in an order that depends on the number of cores.
    with threadpool_limits(1, "blas"):
        values, right = randomized_svd(
            _Threaded.pair(fitted),
            min(dimensions, *fitted.shape),
            n_oversamples=_OVERSAMPLES,
            n_iter=iterations,
            power_iteration_normalizer="LU",
            random_state=seed,
        )[1:]
    rank = int((values > values[0] * 1e-5).sum())
    return _Threaded(matrix) @ (right[:rank].T / values[:rank]), values[:rank]


class _Threaded(csr_array):  # type: ignore[misc]
    """A CSR array that keeps its transpose as another, so that both multiply row by row."""

    @classmethod
    def pair(cls, matrix: Any) -> "_Threaded":
        forward, backward = cls(matrix), cls(matrix.T.tocsr())
        forward.partner, backward.partner = backward, forward
        return forward

    def transpose(self, axes: None = None, copy: bool = False) -> Any:
        return self.partner

    def __rmatmul__(self, dense: Floats) -> Any:
        return (self.partner @ dense.T).T

    def __matmul__(self, dense: Floats) -> Floats:
        dense, product = np.ascontiguousarray(dense), np.zeros((self.shape[0], dense.shape[1]), np.float32)
        cuts = [0, *np.searchsorted(self.indptr, np.arange(1, _TASKS) * self.nnz // _TASKS).tolist(), self.shape[0]]

        def multiply(rows: tuple[int, int]) -> None:
            _multiply(self.indptr[rows[0] : rows[1] + 1], self.indices, self.data, dense, product[rows[0] : rows[1]])

        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(multiply, pairwise(cuts)))
        return product


@kernel
def _multiply(offsets: Ints, columns: Ints, values: Floats, dense: Floats, product: Floats) -> None:
    """Four cells of a row at a time, while the rows of `dense` for the next four are fetched."""
    width = dense.shape[1]
    for row in range(len(product)):
        cell, end = int(offsets[row]), int(offsets[row + 1])
        while cell + 4 <= end:
            for coming in range(cell + 4, min(cell + 8, len(columns))):
                for place in range(0, width, 16):
                    prefetch(dense, columns[coming] * width + place)
            a, b, c, d = columns[cell], columns[cell + 1], columns[cell + 2], columns[cell + 3]
            p, q, r, s = values[cell], values[cell + 1], values[cell + 2], values[cell + 3]
            for place in range(width):
                product[row, place] += (
                    p * dense[a, place] + q * dense[b, place] + r * dense[c, place] + s * dense[d, place]
                )
            cell += 4
        for last in range(cell, end):
            a, p = columns[last], values[last]
            for place in range(width):
                product[row, place] += p * dense[a, place]
