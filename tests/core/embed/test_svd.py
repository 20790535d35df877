import numpy as np
import pytest
import scipy.sparse

from corpusmill.core.embed import sparse
from corpusmill.core.embed.svd import require_memory, truncated_svd
from corpusmill.core.errors import UsageError


@pytest.mark.parametrize("shape", [(90, 60), (60, 90), (70, 70)])
def test_it_agrees_with_the_exact_svd(shape):
    matrix = scipy.sparse.random_array(shape, density=0.2, dtype=np.float32, format="csr", rng=0)
    left, values = truncated_svd(matrix, 5, iterations=20, seed=1)
    exact_left, exact_values, _ = np.linalg.svd(matrix.toarray())
    assert values == pytest.approx(exact_values[:5], rel=1e-4)
    assert np.abs(left.T @ exact_left[:, :5]) == pytest.approx(np.eye(5), abs=1e-2)
    assert np.array_equal(left, truncated_svd(matrix, 5, iterations=20, seed=1)[0])


def test_rows_beyond_those_fitted_are_folded_in():
    matrix = scipy.sparse.random_array((80, 50), density=0.3, dtype=np.float32, format="csr", rng=1)
    left, values = truncated_svd(matrix, 4, iterations=20, seed=0, fit_rows=20)
    exact = matrix @ np.linalg.svd(matrix[:20].toarray())[2][:4].T
    assert np.abs(left * values) == pytest.approx(np.abs(exact), abs=1e-4)


def test_no_dimensions_beyond_the_rank():
    matrix = scipy.sparse.csr_array(np.array([[1, 2, 0], [2, 4, 0], [0, 0, 0], [0, 0, 3]], np.float32))
    left, values = truncated_svd(matrix, 300, iterations=5, seed=0)
    assert values == pytest.approx([5, 3])
    assert not left[2].any()


def test_a_matrix_too_large_is_refused():
    with pytest.raises(UsageError, match="--max-vocab"):
        require_memory((10**6, 10**10), 10**11, 300)


@pytest.mark.parametrize(("largest", "index"), [(4, np.int32), (3, np.int64)])
def test_indices_widen_with_the_number_of_cells(monkeypatch, largest, index):
    monkeypatch.setattr(sparse, "LARGEST_NARROW_INDEX", largest)
    parts = [([0, 2], [1, 1], [1, 2], [5, 6]), ([2], [2], [0, 1], [7, 0])]
    matrix = sparse.assemble(parts, (3, 3), 4)
    assert (matrix.indices.dtype, matrix.indptr.dtype, matrix.nnz) == (index, index, 3)
    assert matrix.toarray().tolist() == [[0, 5, 0], [0, 0, 0], [7, 0, 6]]
