"""Reading pandas frames."""

from typing import Any

import numpy as np
import pandas as pd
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
from cartrs._data._times import zone_name

_SAMPLED_ROWS = 2048


def names(frame: Any) -> list[Any]:
    """List the columns' names."""
    return list(frame.columns.tolist())


def matrix(frame: Any) -> NDArray[Any] | None:
    """Give a frame of plain numbers as one array, if that is a view or is small."""
    dtypes = set(frame.dtypes.tolist())
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
        return None
    if len(frame) <= SHORT_COLUMN or (len(dtypes) == 1 and _is_one_block(frame)):
        return np.asarray(frame.to_numpy())
    return None


def _is_one_block(frame: Any) -> bool:
    first, last = (frame.iloc[:, end].to_numpy().base for end in (0, -1))
    return first is not None and first is last


def first_row(frame: Any) -> list[Any]:
    """List the first row's values."""
    return list(frame.to_numpy(object)[0].tolist())


def columns(frame: Any) -> list[Any]:
    """Split into series."""
    return [column for _, column in frame.items()]


def holds_floats(column: Any) -> bool:
    """Whether a series is of NumPy's floats, and contiguous."""
    return isinstance(column.dtype, np.dtype) and _numpy.holds_floats(column.values)


def read(column: Any, as_labels: bool) -> Cells:
    """Read a series or array of any dtype."""
    array, dtype = getattr(column, "array", column), column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufmM" and not as_labels:
        return _numpy.read(np.asarray(array), as_labels)
    if isinstance(dtype, pd.CategoricalDtype):
        return _read_categories(array)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        from cartrs._data import _arrow  # Such a column proves pyarrow is installed.

        return _arrow.read(array.__arrow_array__(), as_labels)
    if isinstance(dtype, pd.PeriodDtype):
        return read(pd.Series(array.to_timestamp()), as_labels)
    if isinstance(dtype, pd.SparseDtype):
        return _numpy.read(np.asarray(array), as_labels)
    if dtype.kind not in "biufmM":
        return _read_objects(np.asarray(array, object), as_labels)
    if as_labels:
        codes, distinct = array.factorize()
        return Labels(codes, distinct.tolist())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Times(array.tz_convert(None).to_numpy(), "datetime", zone_name(dtype.tz))
    floats = np.result_type(dtype.numpy_dtype, np.float32)
    return Numbers(array.to_numpy(floats, na_value=np.nan), dtype.kind == "b")


def _read_categories(array: Any) -> Labels:
    categories = array.categories
    cells = Labels.from_dictionary(
        array.codes, len(categories), lambda used: categories.take(used).tolist()
    )
    return cells._replace(
        is_category=True, order=lambda: categories.tolist() if array.ordered else None
    )


def _read_objects(objects: NDArray[np.object_], as_labels: bool) -> Cells:
    if len(objects) <= FEW_ROWS or not _repeats_objects(objects):
        return _numpy.read_objects(objects.tolist(), as_labels)
    # File readers reuse one object for equal text, and addresses hash far faster.
    codes, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
    distinct = objects[representatives(codes, len(addresses))]
    cells = _numpy.read_objects(distinct.tolist(), as_labels)
    if isinstance(cells, Labels):
        return Labels(cells.codes.take(codes), cells.labels)
    return Numbers(cells.values.take(codes))


def _repeats_objects(objects: NDArray[np.object_]) -> bool:
    sample = objects[:_SAMPLED_ROWS]
    return len(set(map(id, sample))) < 0.9 * len(sample)
