"""The table that the engine reads, and arrays of numbers as such a table."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._data._limits import MOST, check_count
from cartrs._data._sparse import Sparse

Floats: TypeAlias = NDArray[np.float32 | np.float64]
# A matrix that is contiguous in either order, a sparse one, or a list of columns.
Matrix: TypeAlias = Floats | Sparse | list[Floats]

_FLOATS = {np.dtype(np.float32), np.dtype(np.float64)}


def table_shape(table: Matrix) -> tuple[int, int]:
    """Count the rows and columns of the engine's table."""
    if isinstance(table, list):
        return len(table[0]), len(table)
    return table.shape[0], table.shape[1]


def as_floats(values: Any, name: str) -> Floats:
    """Convert to the narrowest float type that holds the values. Masked means NaN."""
    if type(values) is np.ndarray and values.dtype in _FLOATS:
        return values
    array = np.asanyarray(values)
    check_dtype(array.dtype, name)
    kind, size = array.dtype.kind, array.dtype.itemsize
    is_narrow = size <= 4 if kind == "f" else kind in "biu" and size <= 2
    try:
        floats = array.astype(np.float32 if is_narrow else np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers: {error}") from None
    return np.asarray(floats.filled(np.nan) if hasattr(floats, "filled") else floats)


def readable(values: Floats) -> Floats:
    """Copy an array only if the engine cannot read it where it lies."""
    flags = values.flags
    return values if flags.forc and flags.aligned else values.copy(order="K")


def check_dtype(dtype: np.dtype[Any], name: str) -> None:
    """Refuse a dtype that NumPy would turn into floats by losing its meaning."""
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but {name} is {dtype}.")
    if dtype.kind in "mMV":
        raise TypeError(f"{name} must hold numbers, but its dtype is {dtype}.")


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but rows and columns, and too few or too many of either."""
    if len(shape) != 2:
        raise ValueError(
            f"Expected 2D array, got {len(shape)}D array of shape {shape} for X. "
            "Reshape your data with X.reshape(-1, 1) if it has a single feature, or "
            "X.reshape(1, -1) if it is a single sample."
        )
    if 0 in shape:
        absent = "sample" if shape[0] == 0 else "feature"
        raise ValueError(
            f"Found array with 0 {absent}(s) (shape={shape}) while a minimum of 1 is "
            "required."
        )
    if shape[0] > MOST["rows"] or shape[1] > MOST["columns"]:
        check_count("X", shape[0], "rows")
        check_count("X", shape[1], "columns")
