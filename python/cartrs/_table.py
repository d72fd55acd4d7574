"""Arrays and data frames as the matrix that the engine reads."""

from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[np.float32 | np.float64]

_EXACT_IN_FLOAT32 = {nw.Boolean, nw.Int8, nw.Int16, nw.UInt8, nw.UInt16, nw.Float32}


class Table(NamedTuple):
    """Features, contiguous in either order, with their names if they have any."""

    values: Matrix
    names: tuple[str, ...] | None


def read_table(X: Any) -> Table:
    """Read ``X``, without a copy if it already holds float32 or float64 values."""
    if not isinstance(X, np.ndarray):
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return Table(_as_matrix(_frame_values(frame)), _names(frame.columns))
        if hasattr(X, "toarray"):
            raise TypeError("Sparse data is not supported. Pass X.toarray() instead.")
    return Table(_as_matrix(as_floats(X, "X")), None)


def as_floats(values: Any, name: str) -> Matrix:
    """Convert to the narrowest float type that holds the values. Masked means NaN."""
    array = np.asanyarray(values)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "c":
        raise ValueError(f"Complex data not supported, but {name} is {array.dtype}.")
    if kind in "mMV":
        raise TypeError(f"{name} must hold numbers, but its dtype is {array.dtype}.")
    is_narrow = size <= 4 if kind == "f" else kind in "biu" and size <= 2
    try:
        floats = array.astype(np.float32 if is_narrow else np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers: {error}") from None
    return np.asarray(floats.filled(np.nan) if hasattr(floats, "filled") else floats)


def _as_matrix(values: Matrix) -> Matrix:
    if values.ndim != 2:
        raise ValueError(
            f"Expected 2D array, got {values.ndim}D array of shape {values.shape} for "
            "X. Reshape your data with X.reshape(-1, 1) if it has a single feature, or "
            "X.reshape(1, -1) if it is a single sample."
        )
    if values.size == 0:
        absent = "sample" if len(values) == 0 else "feature"
        raise ValueError(
            f"Found array with 0 {absent}(s) (shape={values.shape}) while a minimum of "
            "1 is required."
        )
    is_readable = values.flags.forc and values.flags.aligned
    return values if is_readable else values.copy(order="K")


def _frame_values(frame: nw.DataFrame[Any]) -> Matrix:
    schema = frame.schema
    types = {dtype.base_type() for dtype in schema.values()}
    if types in ({nw.Float32}, {nw.Float64}):
        block = frame.to_numpy()  # A view, if the frame is held in one block.
        if block.dtype != object:
            return as_floats(block, "X")
    dtype = np.float32 if types <= _EXACT_IN_FLOAT32 else np.float64
    values = np.empty(frame.shape, dtype, order="F")
    for position, name in enumerate(schema):
        values[:, position] = _column_values(frame.get_column(name))
    return values


def _column_values(column: nw.Series[Any]) -> Matrix:
    dtype, name = column.dtype, f"Column {column.name!r}"
    if not (dtype.is_numeric() or dtype in (nw.Boolean, nw.String, nw.Object)):
        raise ValueError(f"{name} must hold numbers, but its type is {dtype}.")
    values = column.to_numpy()
    if values.dtype == object:
        values = np.where(column.is_null().to_numpy(), np.nan, values)
    return as_floats(values, name)


def _names(columns: list[Any]) -> tuple[str, ...] | None:
    are_text = [isinstance(column, str) for column in columns]
    if any(are_text) and not all(are_text):
        raise TypeError(
            "Feature names are only supported if all input features have string names, "
            f"but one is named {columns[are_text.index(False)]!r}. Convert them with "
            "X.columns = X.columns.astype(str)."
        )
    return tuple(map(str, columns)) if all(are_text) else None
