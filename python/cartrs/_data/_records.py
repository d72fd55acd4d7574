"""Rows that are keyed by name without being a frame: dicts, and pandas series."""

from collections.abc import Mapping, Sequence, Sized
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from cartrs._data import _numpy
from cartrs._data._cells import Cells
from cartrs._data._column import Kind
from cartrs._data._libraries import Library, library_of, open_table
from cartrs._data._single_row import PLAIN_VALUES


class _Records(NamedTuple):
    """Columns of one length. Each is a list, an array, or any library's series."""

    labels: list[Any]
    columns: list[Any]

    @property
    def shape(self) -> tuple[int, int]:
        return max(map(len, self.columns), default=0), len(self.columns)


class _Reader:
    """The `Library` for records, which leaves each column to its own library."""

    def names(self, table: _Records) -> list[Any]:
        return table.labels

    def kinds(self, table: _Records) -> list[Kind | None]:
        return [None] * len(table.columns)

    def matrix(self, table: _Records) -> None:
        return None

    def first_row(self, table: _Records) -> list[Any] | None:
        if set(map(type, table.columns)) != {list}:
            return None
        return [column[0] for column in table.columns]

    def column(self, table: _Records, position: int) -> Any:
        return table.columns[position]

    def holds_floats(self, column: Any) -> bool:
        return isinstance(column, np.ndarray) and _numpy.holds_floats(column)

    def read(self, column: Any, as_labels: bool) -> Cells:
        if isinstance(column, np.ndarray) and column.ndim == 1:
            return _numpy.read(column, as_labels)
        container: type = type(column)
        if library := library_of(container):
            return library.read(column, as_labels)
        return _numpy.read_objects(list(column), as_labels)


def open_rows(X: Any, has_labels: bool) -> tuple[Any, Library]:
    """Do as `open_table` does, and also read a dict, or a list of dicts or series."""
    if isinstance(X, Mapping):
        return _from_mapping(X), _Reader()
    if isinstance(X, list | tuple) and X and _is_keyed(X[0]):
        return _from_rows(X), _Reader()
    return open_table(X, has_labels)


def is_series(values: Any) -> bool:
    """Whether this is a pandas series, and so has a label for each value."""
    return hasattr(type(values), "iloc") and values.ndim == 1


def _is_keyed(row: Any) -> bool:
    return isinstance(row, Mapping) or is_series(row)


def _is_column(value: Any) -> bool:
    return isinstance(value, Sized) and not (
        isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) == 0
    )


def _from_mapping(X: Mapping[Any, Any]) -> _Records:
    """Read a dict of one row's values, or of columns."""
    is_plain = PLAIN_VALUES.issuperset(map(type, X.values()))  # The quicker test.
    if is_plain or not any(map(_is_column, X.values())):
        return _Records(list(X), [[value] for value in X.values()])
    lengths = {len(value) if _is_column(value) else None for value in X.values()}
    if len(lengths) > 1:
        raise ValueError(
            "X is a dict, so its values must all be single values, or all be columns "
            "of one length."
        )
    indexes = [column.index for column in X.values() if is_series(column)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError("X's series have different indexes. Join them in a frame.")
    return _Records(list(X), list(X.values()))


def _from_rows(X: Sequence[Any]) -> _Records:
    """Take a key that only some rows have as missing in the others, as pandas does."""
    if not all(map(_is_keyed, X)):
        raise TypeError("Some of X's rows are keyed by name, and some are not.")
    rows = [row if isinstance(row, Mapping) else _as_dict(row) for row in X]
    labels = list(dict.fromkeys(chain.from_iterable(rows)))
    return _Records(labels, [[row.get(label) for row in rows] for label in labels])


def _as_dict(series: Any) -> dict[Any, Any]:
    row = dict(series.items())
    if len(row) < len(series):
        raise ValueError("Expected unique column names, but a row of X repeats one.")
    return row
