"""SciPy's sparse matrices as the arrays that the engine reads."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_LINES = 2**31 - 1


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


def compress(matrix: Any, by_row: bool) -> Sparse:
    """Sort the indices and sum duplicates, in a copy if there is anything to change."""
    if max(matrix.shape) > _MOST_LINES:
        raise ValueError(
            f"X has shape {matrix.shape}, but each side's limit is {_MOST_LINES}."
        )
    if hasattr(matrix, "check_format"):
        # SciPy trusts the indices when it converts. Its check may replace attributes.
        matrix = copy(matrix)
        matrix.check_format()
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
