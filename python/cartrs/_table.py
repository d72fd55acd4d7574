"""Arrays, sparse matrices and data frames as the table that the engine reads."""

from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from cartrs._sparse import Sparse, compress

Floats: TypeAlias = NDArray[np.float32 | np.float64]
Matrix: TypeAlias = Floats | Sparse

_EXACT_IN_FLOAT32 = {nw.Boolean, nw.Int8, nw.Int16, nw.UInt8, nw.UInt16, nw.Float32}
# These hold numbers only if their values convert. A column of nulls is `Unknown`.
_MAYBE_NUMBERS = (nw.Boolean, nw.String, nw.Object, nw.Unknown)


class Table(NamedTuple):
    """Features, sparse or contiguous in either order, with any names they have."""

    values: Matrix
    names: tuple[str, ...] | None


def read_table(X: Any, *, for_fit: bool) -> Table:
    """Read ``X``, without a copy if it already holds float32 or float64 values."""
    if not isinstance(X, np.ndarray):
        if hasattr(X, "tocsr"):
            _check_dtype(X.dtype, "X")
            _check_shape(X.shape)
            return Table(compress(X, by_row=not for_fit), None)
        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return Table(_as_matrix(_frame_values(frame)), _names(frame.columns))
        if isinstance(frame, nw.LazyFrame):
            raise TypeError("X is a lazy frame. Collect or compute it first.")
    return Table(_as_matrix(as_floats(X, "X")), None)


def table_shape(table: Matrix) -> tuple[int, int]:
    """Count the rows and columns of the engine's table."""
    if isinstance(table, list):
        return len(table[0]), len(table)
    return table.shape[0], table.shape[1]


def as_floats(values: Any, name: str) -> Floats:
    """Convert to the narrowest float type that holds the values. Masked means NaN."""
    array = np.asanyarray(values)
    _check_dtype(array.dtype, name)
    kind, size = array.dtype.kind, array.dtype.itemsize
    is_narrow = size <= 4 if kind == "f" else kind in "biu" and size <= 2
    try:
        floats = array.astype(np.float32 if is_narrow else np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers: {error}") from None
    return np.asarray(floats.filled(np.nan) if hasattr(floats, "filled") else floats)


def _check_dtype(dtype: np.dtype[Any], name: str) -> None:
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but {name} is {dtype}.")
    if dtype.kind in "mMV":
        raise TypeError(f"{name} must hold numbers, but its dtype is {dtype}.")


def _check_shape(shape: tuple[int, ...]) -> None:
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


def _as_matrix(values: Floats) -> Floats:
    _check_shape(values.shape)
    is_readable = values.flags.forc and values.flags.aligned
    return values if is_readable else values.copy(order="K")


def _frame_values(frame: nw.DataFrame[Any]) -> Floats:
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


def _column_values(column: nw.Series[Any]) -> Floats:
    dtype, name = column.dtype, f"Column {column.name!r}"
    if not (dtype.is_numeric() or dtype in _MAYBE_NUMBERS):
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
