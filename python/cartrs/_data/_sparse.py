"""SciPy's sparse matrices as the arrays that the engine reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Sparse(NamedTuple):
    """A matrix in canonical CSR or CSC form."""

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    data: NDArray[np.float64]
    shape: tuple[int, int]
    is_by_row: bool

    def column(self, feature: int) -> NDArray[np.float64]:
        """Write out one column, with its zeros."""
        values = np.zeros(self.shape[0])
        if self.is_by_row:
            stored = np.flatnonzero(self.indices == feature)
            values[self.indptr.searchsorted(stored, "right") - 1] = self.data[stored]
        else:
            span = slice(*self.indptr[feature : feature + 2])
            values[self.indices[span]] = self.data[span]
        return values

    def by_row(self) -> "Sparse":
        """Give the same matrix in CSR form."""
        from scipy.sparse import csc_array  # Slow to import, and needed only here.

        if self.is_by_row:
            return self
        arrays = self.data, self.indices, self.indptr
        return compress(csc_array(arrays, self.shape), by_row=True)


def is_sparse_matrix(X: Any) -> bool:
    """Recognise SciPy's matrices, without importing it."""
    return not isinstance(X, np.ndarray) and hasattr(type(X), "tocsr")


def compress(matrix: Any, by_row: bool) -> Sparse:
    """Sort the indices and sum duplicates, in a copy if there is anything to change."""
    try:
        matrix = _checked(matrix)
    except ValueError as error:
        raise ValueError(f"X is a malformed sparse matrix: {error}") from None
    compressed = matrix.tocsr() if by_row else matrix.tocsc()
    if not compressed.has_canonical_format:
        compressed = compressed.copy()
        compressed.sum_duplicates()
    return Sparse(
        np.require(compressed.indptr, np.int64, ["C", "A"]),
        np.require(compressed.indices, np.int32, ["C", "A"]),
        np.require(compressed.data, np.float64, ["C", "A"]),
        compressed.shape,
        by_row,
    )


def _checked(matrix: Any) -> Any:
    """Wrap the same arrays anew, and check them.

    SciPy's conversions trust the indices, and crash on bad ones. A matrix also caches
    that its indices are sorted, which is stale if they have been edited since.
    """
    from scipy import sparse  # Slow to import, and dense tables do without it.

    if sparse.issparse(matrix) and matrix.format == "coo":
        return sparse.coo_array((matrix.data, matrix.coords), matrix.shape)
    if not hasattr(matrix, "check_format"):
        matrix = matrix.tocsr()
    # SciPy skips this check when the last entry of indptr is zero.
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("indptr must not decrease")
    fresh = type(matrix)((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
    fresh.check_format()
    return fresh
