"""Reading polars frames."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cartrs._data import _numpy
from cartrs._data._cells import (
    FEW_ROWS,
    SHORT_COLUMN,
    Cells,
    Labels,
    Numbers,
    Times,
    representatives,
)
from cartrs._data._column import Kind
from cartrs._data._factorize import factorize_objects

_NUMPY_NUMBERS = {
    *(pl.Float32, pl.Float64),
    *(pl.Int8, pl.Int16, pl.Int32, pl.Int64),
    *(pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
}
_KINDS: dict[type, Kind] = dict.fromkeys(_NUMPY_NUMBERS, "number")
_KINDS |= {pl.Boolean: "boolean", pl.Datetime: "datetime", pl.Date: "date"}


def names(frame: Any) -> list[Any]:
    """List the columns' names."""
    return list(frame.columns)


def kinds(frame: Any) -> list[Kind | None]:
    """Say what each column's type holds."""
    return list(map(_KINDS.get, map(type, frame.dtypes)))


def matrix(frame: Any) -> NDArray[Any] | None:
    """Give a short frame as one array."""
    return np.asarray(frame.to_numpy()) if len(frame) <= SHORT_COLUMN else None


def first_row(frame: Any) -> list[Any] | None:
    """List the first row's values, unless one is a time that Python cannot hold."""
    try:
        return list(frame.row(0))
    except pl.exceptions.PanicException:
        return None


def column(frame: Any, position: int) -> Any:
    """Take one series."""
    return frame.to_series(position)


def holds_floats(column: Any) -> bool:
    """Whether a series is of floats, in one piece."""
    return bool(column.dtype.is_float() and column.n_chunks() == 1)


def read(column: Any, as_labels: bool) -> Cells:
    """Read a series of any type."""
    if as_labels and len(column) <= FEW_ROWS:
        # Asking for an Enum's type would copy all of its categories.
        return Labels.listed(column.to_list())._replace(order=lambda: _order(column))
    dtype = column.dtype
    base = type(dtype)
    is_flag = base is pl.Boolean and not column.null_count()
    if (base in _NUMPY_NUMBERS or is_flag) and not as_labels:
        return _numpy.read(column.to_numpy(), as_labels)
    if base in (pl.Categorical, pl.Enum):
        return _read_text(column)._replace(
            is_category=True, order=lambda: _order(column)
        )
    if base is pl.String:
        return _read_text(column)
    is_time = dtype.is_temporal()
    is_quantity = is_time or dtype.is_numeric() or base is pl.Boolean
    if not is_quantity:
        return _numpy.read_objects(column.to_list(), as_labels)
    if as_labels:
        return _factorize(column)
    if is_time:
        return _read_times(column, dtype)
    if base is pl.Decimal:
        column = column.cast(pl.String)  # Parsing gives the nearest float.
    floats = column.cast(pl.Float32 if base is pl.Boolean else pl.Float64)
    return Numbers(floats.to_numpy(), base is pl.Boolean)


def _read_times(column: Any, dtype: Any) -> Times:
    base = type(dtype)
    if base is pl.Time:
        return Times(column.to_physical().cast(pl.Duration("ns")).to_numpy(), "time")
    if base is pl.Datetime:
        return Times(column.to_numpy(), "datetime", dtype.time_zone)
    return Times(column.to_numpy(), "date" if base is pl.Date else "duration")


def _order(column: Any) -> list[Any] | None:
    dtype = column.dtype
    return dtype.categories.to_list() if dtype == pl.Enum else None


def _read_text(column: Any) -> Labels:
    """Read text or categories. A short column is quicker to read in Python."""
    if len(column) <= SHORT_COLUMN:
        labels, codes = factorize_objects(column.to_list())
        return Labels(codes, labels)
    if column.dtype == pl.String:
        # Categories of its own, so that the process-wide ones do not grow.
        column = column.cast(pl.Categorical(pl.Categories.random()))
    codes = _codes(column)
    size = int(codes.max()) + 1
    rows = representatives(codes, size + 1)
    return Labels.from_dictionary(
        codes, size, lambda used: column.gather(rows[used]).to_list()
    )


def _codes(column: Any) -> Any:
    if column.null_count():
        return column.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return column.to_physical().to_numpy().astype(np.intp)


def _factorize(column: Any) -> Labels:
    distinct = column.unique().drop_nulls()
    codes = column.to_physical().replace_strict(
        distinct.to_physical(), np.arange(len(distinct)), default=None
    )
    return Labels(_codes(codes), distinct.to_list())
