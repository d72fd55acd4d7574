"""Reading pyarrow tables and record batches."""

from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cartrs._data import _numpy
from cartrs._data._cells import FEW_ROWS, SHORT_COLUMN, Cells, Labels, Numbers, Times
from cartrs._data._column import Kind

_TEXT = {pa.string(), pa.large_string(), pa.string_view()}
_NUMBERS = map(pa.from_numpy_dtype, map(np.dtype, np.typecodes["AllInteger"] + "fd"))
_KINDS: dict[int, Kind] = {dtype.id: "number" for dtype in _NUMBERS}
_KINDS |= {pa.bool_().id: "boolean", pa.timestamp("s").id: "datetime"}
_KINDS |= {pa.date32().id: "date"}


def names(table: Any) -> list[Any]:
    """List the columns' names."""
    return list(table.schema.names)


def kinds(table: Any) -> list[Kind | None]:
    """Say what each column's type holds."""
    return [_KINDS.get(dtype.id) for dtype in table.schema.types]


def matrix(table: Any) -> NDArray[Any] | None:
    """Give a short table as one array, if it is in one piece and has only numbers."""
    if len(table) > SHORT_COLUMN:
        return None
    batches = table.to_batches() if isinstance(table, pa.Table) else [table]
    if len(batches) != 1:
        return None
    try:
        tensor = batches[0].to_tensor(null_to_nan=True, row_major=False)
    except (NotImplementedError, TypeError):  # Asking each column's type takes longer.
        return None
    return np.asarray(tensor.to_numpy())


def first_row(table: Any) -> list[Any]:
    """List the first row's values."""
    if (numbers := matrix(table)) is not None:
        return list(numbers[0].tolist())
    return [column[0].as_py() for column in table.columns]


def column(table: Any, position: int) -> Any:
    """Take one array, which may be chunked."""
    return table.column(position)


def holds_floats(column: Any) -> bool:
    """Whether an array is of floats, in one piece."""
    return pa.types.is_floating(column.type) and len(_chunks(column)) == 1


def read(column: Any, as_labels: bool) -> Cells:
    """Read an array of any type."""
    dtype, types = column.type, pa.types
    is_flag = types.is_boolean(dtype) and not column.null_count
    if types.is_integer(dtype) or types.is_floating(dtype) or is_flag:
        if as_labels:
            return _factorize(column)
        return _numpy.read(_to_numpy(column), as_labels)
    if dtype in _TEXT:
        return _factorize(column)
    if types.is_dictionary(dtype):
        return _read_dictionary(column)
    is_time = types.is_temporal(dtype) and not types.is_interval(dtype)
    if not (is_time or types.is_boolean(dtype) or types.is_decimal(dtype)):
        return _numpy.read_objects(column.to_pylist(), as_labels)
    if as_labels:
        return _factorize(column)
    if is_time:
        return _read_times(column)
    if types.is_boolean(dtype):
        return Numbers(_to_numpy(column.cast(pa.float32())), is_boolean=True)
    # Parsing a decimal's digits gives the nearest float, which a direct cast does not.
    return Numbers(_to_numpy(column.cast(pa.string()).cast(pa.float64())))


def _to_numpy(column: Any) -> Any:
    return column.to_numpy(zero_copy_only=False)


def _chunks(column: Any) -> list[Any]:
    return list(column.chunks) if isinstance(column, pa.ChunkedArray) else [column]


def _read_times(column: Any) -> Times:
    dtype = column.type
    if pa.types.is_timestamp(dtype):
        return Times(_to_numpy(column), "datetime", dtype.tz)
    if pa.types.is_time(dtype):
        ticks = column.cast(pa.time64("ns")).cast(pa.int64())
        return Times(_to_numpy(ticks.cast(pa.duration("ns"))), "time")
    return Times(_to_numpy(column), "date" if pa.types.is_date(dtype) else "duration")


def _factorize(column: Any) -> Labels:
    if len(column) <= FEW_ROWS:
        return Labels.listed(column.to_pylist())
    chunks = _chunks(column.dictionary_encode(null_encoding="encode"))
    codes = np.concatenate([_to_numpy(c.indices) for c in chunks], dtype=np.intp)
    return Labels(codes, chunks[-1].dictionary.to_pylist())


def _read_dictionary(column: Any) -> Labels:
    chunks = _chunks(column)
    dictionaries = [chunk.dictionary for chunk in chunks]
    if len(column) <= FEW_ROWS:
        cells = Labels.listed(column.to_pylist())
    else:
        # Chunks may each have their own dictionary, so lay those end to end.
        starts = np.cumsum([0, *map(len, dictionaries)])
        codes = np.concatenate(list(map(_shifted_codes, chunks, starts)))
        entries = pa.chunked_array(dictionaries)
        if entries.type == pa.string_view():
            entries = entries.cast(pa.large_string())  # Views have no `take`.
        cells = Labels.from_dictionary(
            codes, len(entries), lambda used: entries.take(used).to_pylist()
        )
    return cells._replace(
        is_category=True,
        order=lambda: _common_order(dictionaries) if column.type.ordered else None,
    )


def _shifted_codes(chunk: Any, start: int) -> Any:
    return _to_numpy(chunk.indices.cast(pa.int64()).fill_null(-1 - start)) + start


def _common_order(dictionaries: list[Any]) -> list[Any]:
    """Find the one order that agrees with every chunk's."""
    orders = {tuple(dictionary.to_pylist()) for dictionary in dictionaries}
    if len(orders) == 1:
        return list(*orders)
    sorter = TopologicalSorter[Any]({label: () for order in orders for label in order})
    steps = {step for order in orders for step in pairwise(order)}
    for lower, higher in steps:
        sorter.add(higher, lower)
    try:
        merged = list(sorter.static_order())
        if steps.issuperset(pairwise(merged)):
            return merged
    except ValueError:  # A cycle.
        pass
    raise ValueError(
        "its chunks' dictionaries do not settle one order for its categories. Give "
        "every chunk the same dictionary."
    )
