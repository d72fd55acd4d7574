"""Reading pandas frames."""

from functools import partial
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
from cartrs._data._column import Kind
from cartrs._data._times import zone_name

_SAMPLED_ROWS = 2048
# pandas keeps a frame in blocks, each of one dtype, and shows them only by private
# names. Its public way to a column builds a series, which takes twenty times as long.
_SHOWS_BLOCKS = all(
    hasattr(getattr(pd.DataFrame(), "_mgr", None), name)
    for name in ("nblocks", "get_dtypes", "iget_values")
)
_PLAIN_DTYPES = {type(np.dtype(code)) for code in np.typecodes["AllInteger"] + "?efd"}


def names(frame: Any) -> list[Any]:
    """List the columns' names."""
    index = frame.columns
    if isinstance(index.dtype, pd.StringDtype) and index.dtype.storage == "pyarrow":
        labels: list[Any] = index.array.__arrow_array__().to_pylist()  # Much quicker.
        if None not in labels:
            return labels
    return list(index.tolist())


def kinds(frame: Any) -> list[Kind | None]:
    """Say what each column's dtype holds."""
    return [_numpy.KINDS.get(dtype.kind) for dtype in _dtypes(frame)]


def matrix(frame: Any) -> NDArray[Any] | None:
    """Give the frame as one array, if that is a view or is small."""
    if _count_blocks(frame) == 1 and isinstance(column(frame, 0), np.ndarray):
        return np.asarray(frame.to_numpy())
    if len(frame) > SHORT_COLUMN:
        return None
    dtypes = _dtypes(frame)
    if _PLAIN_DTYPES.issuperset(map(type, dtypes)):
        return np.asarray(frame.to_numpy(np.result_type(np.float32, *set(dtypes))))
    return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))


def first_row(frame: Any) -> list[Any]:
    """List the first row's values."""
    n_blocks, n_columns = _count_blocks(frame), len(frame.columns)
    if n_blocks == 1 or 4 * n_blocks <= n_columns:  # Then by block is quicker.
        return list(frame.to_numpy(object)[0].tolist())
    take = frame._mgr.iget_values if _SHOWS_BLOCKS else partial(column, frame)
    arrays = map(take, range(n_columns))
    return [each.item(0) if type(each) is np.ndarray else each[0] for each in arrays]


def _dtypes(frame: Any) -> list[Any]:
    return list((frame._mgr.get_dtypes() if _SHOWS_BLOCKS else frame.dtypes).tolist())


def _count_blocks(frame: Any) -> int:
    return int(frame._mgr.nblocks if _SHOWS_BLOCKS else frame.shape[1])


def column(frame: Any, position: int) -> Any:
    """Take one column's values, as a NumPy array or one of pandas' own."""
    if _SHOWS_BLOCKS:
        return frame._mgr.iget_values(position)
    series = frame.iloc[:, position]
    is_plain = isinstance(series.array, pd.arrays.NumpyExtensionArray)
    return series.to_numpy() if is_plain else series.array


def holds_floats(column: Any) -> bool:
    """Whether a column is of NumPy's floats, and contiguous."""
    return isinstance(column, np.ndarray) and _numpy.holds_floats(column)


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
        codes, distinct = pd.factorize(array)
        return Labels(codes, distinct.tolist())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Times(array.tz_convert(None).to_numpy(), "datetime", zone_name(dtype.tz))
    floats = np.result_type(dtype.numpy_dtype, np.float32)
    return Numbers(array.to_numpy(floats, na_value=np.nan), dtype.kind == "b")


def _read_categories(array: Any) -> Labels:
    categories = array.categories

    def take(used: NDArray[np.intp]) -> list[Any]:
        is_all = len(used) == len(categories)
        return list((categories if is_all else categories.take(used)).tolist())

    codes, labels, *_ = Labels.from_dictionary(array.codes, len(categories), take)
    return Labels(
        codes, labels, True, lambda: categories.tolist() if array.ordered else None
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
