"""Reading NumPy arrays, and the Python objects that any library's column may hold."""

from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._cells import FEW_ROWS, SHORT_COLUMN, Cells, Labels, Numbers, Times
from cartrs._data._column import Kind
from cartrs._data._factorize import factorize, factorize_objects
from cartrs._data._labels import FLOAT32_INTEGERS, unsupported
from cartrs._data._matrix import as_floats

# By NumPy's letter for a family of dtypes, which pandas' own dtypes have too.
KINDS: dict[str, Kind] = {
    "i": "number",
    "u": "number",
    "f": "number",
    "b": "boolean",
    "M": "datetime",
    "m": "duration",
}


def names(array: NDArray[Any]) -> list[Any]:
    """List no names, since an array has none."""
    return []


def kinds(array: NDArray[Any]) -> list[Kind | None]:
    """Give every column the kind of the array's dtype."""
    return [KINDS.get(array.dtype.kind)] * int(array.shape[1])


def matrix(array: NDArray[Any]) -> NDArray[Any] | None:
    """Give the array itself, unless its columns may differ in kind."""
    return None if array.dtype.kind in "mMOSTU" else array


def first_row(array: NDArray[Any]) -> list[Any] | None:
    """List the first row's values, if they are Python's already."""
    return array[0].tolist() if array.dtype.kind == "O" else None


def column(array: NDArray[Any], position: int) -> NDArray[Any]:
    """Take a view of one column."""
    return array[:, position]


def holds_floats(column: NDArray[Any]) -> bool:
    """Whether a column is of floats, and contiguous."""
    return column.dtype.kind == "f" and column.flags.c_contiguous


def read(column: NDArray[Any], as_labels: bool) -> Cells:
    """Read a 1-D array, in which masked means missing."""
    kind = column.dtype.kind
    if kind == "U" and len(column) > FEW_ROWS and not hasattr(column, "filled"):
        distinct, codes = factorize(column)
        return Labels(codes, distinct.tolist())
    if kind not in "biufmM":
        return read_objects(column.tolist(), as_labels)
    if not as_labels and kind not in "mM":
        if kind in "iu" and _is_long_and_narrow(column):
            column = column.astype(np.float32)
        return Numbers(as_floats(column, "X"), kind == "b")
    if hasattr(column, "filled"):
        if kind not in "mM":
            return read_objects(column.tolist(), as_labels)
        column = column.filled(np.array("NaT", column.dtype))
    if not as_labels:
        return Times(column, "datetime" if kind == "M" else "duration")
    if len(column) <= FEW_ROWS:
        return Labels.listed(list(column))
    distinct, codes = factorize(column)
    return Labels(codes, list(distinct))


def _is_long_and_narrow(integers: NDArray[Any]) -> bool:
    """Whether float32 is exact, in a column long enough for the check to pay."""
    if len(integers) <= SHORT_COLUMN:
        return False
    return bool(
        integers.min() >= -FLOAT32_INTEGERS and integers.max() <= FLOAT32_INTEGERS
    )


def read_objects(objects: list[Any], as_labels: bool) -> Cells:
    """Read Python objects, as numbers if they all are and labels are not asked for."""
    if not as_labels and _are_floats(objects):
        return Numbers(np.array(objects, np.float64))
    try:
        distinct, codes = factorize_objects(objects)
    except TypeError:
        raise unsupported(next(filter(_is_unhashable, objects))) from None
    return Labels(codes, distinct)


def _are_floats(objects: list[Any]) -> bool:
    """Whether they are all numbers or None, and not all missing."""
    if not {float, int, NoneType}.issuperset(map(type, objects)):
        return False
    return any(value is not None and value == value for value in objects)


def _is_unhashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return True
    return False
