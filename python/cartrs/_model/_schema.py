"""The fitted columns, and matching a new table's columns to them."""

from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._caching import cached_property
from cartrs._data import _numpy
from cartrs._data._column import (
    BOOLEAN,
    LABELLED,
    NUMBER,
    NUMERIC,
    TEMPORAL,
    Column,
    Kind,
)
from cartrs._data._conversion import Conversion, encode_alike
from cartrs._data._declared import Declared, read_declared
from cartrs._data._encoding import non_booleans
from cartrs._data._level_types import types_of_labels
from cartrs._data._levels import UNSEEN
from cartrs._data._libraries import Library, frame_library, open_table
from cartrs._data._matrix import (
    Floats,
    Matrix,
    as_floats,
    check_dtype,
    check_shape,
    readable,
)
from cartrs._data._names import Header, match_columns, match_needed, read_header, spell
from cartrs._data._objects import plain_floats, plain_table
from cartrs._data._records import is_series, open_rows
from cartrs._data._single_row import read_single_row
from cartrs._data._sparse import Sparse, compress, is_sparse_matrix

__all__ = ["Column", "Schema", "learn_schema"]

# Beyond this many columns, a frame's single row of numbers is quicker to read as a
# matrix than as a list of Python values.
_MOST_LISTED = 256
# About this many columns are read as part of a matrix in the time that one takes alone.
_BULK_SPEED_UP = 32
_SPARSE_CATEGORIES = "Categorical features not supported with sparse X. Make it dense."


@dataclass(frozen=True)
class Schema:
    """The columns that a tree was fitted on.

    Attributes
    ----------
    names : tuple of str, or None
        The columns' names, if they had any. A label such as 2023 is named by its text.
    columns : tuple of Column
        What each column holds.
    array_dtype : str or None
        The name of the NumPy dtype of an array or sparse matrix; None for a frame.
    has_nontext_labels : bool
        Whether a frame's columns had labels other than text. With no ``names``, those
        were the default 0, 1, 2 and so on.
    needed : tuple of int, or None
        If set, a table with names needs only these columns, and may have any others.
        `load` sets it, and it is not saved.
    """

    names: tuple[str, ...] | None
    columns: tuple[Column, ...]
    array_dtype: str | None = None
    has_nontext_labels: bool = False
    needed: tuple[int, ...] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def header(self) -> Header:
        """What the columns are called, as a new table's are matched to it."""
        return Header(self.names, self.has_nontext_labels)

    @cached_property
    def _non_numeric(self) -> dict[int, Column]:
        """The columns that are not plain numbers, by position."""
        if self.columns.count(NUMBER) == len(self.columns):
            return {}
        return {i: c for i, c in enumerate(self.columns) if c.kind != "number"}

    @cached_property
    def _kinds(self) -> list[Kind]:
        return [column.kind for column in self.columns]

    @cached_property
    def _is_numeric(self) -> bool:
        return NUMERIC.issuperset(c.kind for c in self._non_numeric.values())

    @cached_property
    def _has_labels(self) -> bool:
        return any(column.kind in LABELLED for column in self._non_numeric.values())

    @property
    def n_levels(self) -> list[int]:
        """Each "levels" column's count and 0 for the rest; empty if there are none."""
        if not self._non_numeric or "levels" not in self._kinds:
            return []
        return [len(c.levels) if c.kind == "levels" else 0 for c in self.columns]

    @property
    def is_categorical(self) -> NDArray[np.bool_] | None:
        """Whether each column holds labels, or None if none does."""
        if not (self._non_numeric and self._has_labels):
            return None
        return np.array([kind in LABELLED for kind in self._kinds])

    def read(self, X: Any, n_jobs: int | None = None) -> Matrix:
        """Convert new rows to the engine's table, with columns in fitted order."""
        return self.read_with_order(X, n_jobs)[0]

    def read_with_order(
        self, X: Any, n_jobs: int | None = None, asked: Set[int] | None = None
    ) -> tuple[Matrix, list[int] | None]:
        """Also give each fitted column's position in ``X``, if any has moved.

        If only some features are ``asked`` about, the others may be left missing.
        """
        container: type = type(X)
        library = _numpy if container is np.ndarray else frame_library(container)
        if library is None and is_sparse_matrix(X):
            return self._read_sparse(X), None
        table, library = (X, library) if library else self._open_to_read(X)
        shape = table.shape
        check_shape(shape)
        order = self.locate(library.names(table), shape[1])
        if order and self.needed is not None:
            return self._read_needed(table, library, order, n_jobs), order
        return self._convert(table, library, order, n_jobs, asked), order

    def _open_to_read(self, X: Any) -> tuple[Any, Library]:
        """Do as `open` does, but take lists of numbers straight to floats."""
        floats = plain_floats(X) if self._is_numeric else None
        return self.open(X) if floats is None else (floats, _numpy)

    def _convert(
        self,
        table: Any,
        library: Library,
        order: list[int] | None,
        n_jobs: int | None,
        asked: Set[int] | None = None,
    ) -> Matrix:
        """Take the quickest way: as one matrix, as one row, or column by column."""
        if library is _numpy and (whole := self._read_array(table, order)) is not None:
            return whole
        (n_rows, n_columns), given = table.shape, None
        if n_rows == 1 and (
            n_columns <= _MOST_LISTED
            or self._has_labels
            or None in (given := library.kinds(table))
        ):
            listed = read_single_row(library, table, order, self._non_numeric, asked)
            if listed is not None:
                row, features = listed
                if features:
                    rest = self._conversion(table, library, order, n_jobs, features)
                    row[0, features] = np.concatenate(rest.encode(self.columns))
                return row

        given = given or library.kinds(table)
        if self._is_numeric and not any(given) and _has_objects(table, library):
            whole = self._read_array(np.asarray(table), order)
            if whole is not None:
                return whole
        kinds = [given[position] for position in order] if order else given
        features = self._features_to_read(kinds, asked)
        if (
            len(features) * _BULK_SPEED_UP >= n_columns
            and self._is_numeric
            and NUMERIC.issuperset(given)
            and (matrix := library.matrix(table)) is not None
        ):
            floats = _as_table(matrix, order)
            if kinds == self._kinds or self._has_sound_booleans(floats):
                return floats
        conversion = self._conversion(table, library, order, n_jobs, features)
        return self._among_missing(features, conversion.encode(self.columns), n_rows)

    def _read_array(
        self, array: NDArray[Any], order: list[int] | None
    ) -> Floats | None:
        """Convert an array whole, unless a column needs its own way, or an error."""
        kind = array.dtype.kind
        if kind in "mMSTU":
            return None if order else encode_alike(array, self.columns)
        if self._non_numeric and not (self._is_numeric and kind in "biufO"):
            return None
        if (matrix := plain_floats(array) if kind == "O" else array) is None:
            return None
        floats = _as_table(matrix, order)
        return floats if kind == "b" or self._has_sound_booleans(floats) else None

    def _has_sound_booleans(self, floats: Floats) -> bool:
        """Check the booleans, if all other columns are numbers."""
        if 0 < len(self._non_numeric) < len(self.columns):
            floats = floats.take(list(self._non_numeric), axis=1)
        return not (self._non_numeric and non_booleans(floats).size)

    def _features_to_read(
        self, kinds: list[Kind | None], asked: Set[int] | None
    ) -> list[int]:
        """List the features that are asked about, and any that may be refused."""
        if asked is None:
            return list(range(len(kinds)))
        if kinds == self._kinds:
            return sorted(asked)
        return [
            feature
            for feature, (given, fitted) in enumerate(
                zip(kinds, self._kinds, strict=True)
            )
            if feature in asked or not _is_sure_to_fit(given, fitted)
        ]

    def _conversion(
        self,
        table: Any,
        library: Library,
        order: list[int] | None,
        n_jobs: int | None,
        features: Iterable[int],
    ) -> Conversion:
        sources = {i: library.column(table, order[i] if order else i) for i in features}
        names = self.names or (None if order else read_header(library.names(table))[0])
        return Conversion(library, sources, names, n_jobs)

    def _among_missing(
        self, features: Collection[int], values: list[Floats], n_rows: int
    ) -> list[Floats]:
        """Make a table that has these features' values, and no others."""
        if len(features) == len(self.columns):
            return values
        table: list[Floats] = [np.full(n_rows, np.nan, np.float32)] * len(self.columns)
        for feature, column in zip(features, values, strict=True):
            table[feature] = column
        return table

    def _read_needed(
        self, table: Any, library: Library, order: list[int], n_jobs: int | None
    ) -> Matrix:
        """Read the columns that are needed, and leave the others missing."""
        needed = sorted(self.needed or ())
        positions = [order[feature] for feature in needed]
        part: Any = needed and self._needed_part._convert(
            table, library, positions, n_jobs
        )
        values = part if isinstance(part, list) else list(map(np.array, part.T))
        return self._among_missing(needed, values, table.shape[0])

    @cached_property
    def _needed_part(self) -> "Schema":
        needed, names = (
            sorted(self.needed or ()),
            self.header.spelled(len(self.columns)),
        )
        return Schema(
            tuple(names[feature] for feature in needed) if names else None,
            tuple(self.columns[feature] for feature in needed),
        )

    def relearn(
        self, X: Any, asked: Collection[int], n_jobs: int | None
    ) -> tuple[Matrix, "Schema"]:
        """Convert rows to grow on, with every level that they or the model have.

        The columns that the model has ``asked`` about keep their meaning.
        """
        if is_sparse_matrix(X):
            self._read_sparse(X)
            return _compress(X, by_row=False), self
        if not self._non_numeric:
            return self.read(X, n_jobs), self
        table, library = self.open(X)
        check_shape(table.shape)
        order = self.locate(library.names(table), table.shape[1])
        features = range(len(self.columns))
        conversion = self._conversion(table, library, order, n_jobs, features)
        values, columns = conversion.relearn(self.columns, asked)
        return values, replace(self, columns=tuple(columns))

    def noting_unseen(self, table: Matrix, features: Collection[int]) -> "Schema":
        """Record which of these columns have unlisted labels in ``table``."""
        columns = list(self.columns)
        for feature in self._non_numeric.keys() & features:
            column = columns[feature]
            is_complete = column.kind == "levels" and not column.dropped
            if is_complete and (self.column_values(table, feature) == UNSEEN).any():
                dropped = tuple(sorted(types_of_labels(column.levels)))
                columns[feature] = replace(column, dropped=dropped)
        return replace(self, columns=tuple(columns))

    def open(self, X: Any) -> tuple[Any, Library]:
        """Give dense rows as a table, with its reader. A series may be one row."""
        if isinstance(X, np.ndarray) or hasattr(type(X), "columns"):
            return open_table(X, bool(self._non_numeric))
        if is_series(X):
            names = set(self.header.spelled(len(self.columns)))
            X = X if names.isdisjoint(map(spell, X.index[: len(names)])) else [X]
        return open_rows(X, bool(self._non_numeric))

    def locate(self, labels: list[Any], n_given: int) -> list[int] | None:
        """Find each fitted column among a table's, or give None if all are in place."""
        n_fitted = len(self.columns)
        is_same = not self.has_nontext_labels and tuple(labels) == (self.names or ())
        if is_same and n_given == n_fitted:
            return None
        given = read_header(labels)
        if self.needed is not None and given.names and self.names:
            return match_needed(given.names, self.names, self.needed)
        return match_columns(given, self.header, n_given, n_fitted)

    def _read_sparse(self, X: Any) -> Sparse:
        if self._has_labels:
            raise NotImplementedError(_SPARSE_CATEGORIES)
        if any(column.kind in TEMPORAL for column in self._non_numeric.values()):
            raise ValueError(
                "X is sparse, but the tree was fitted with dates or times."
            )
        table = _compress(X, by_row=True)
        self.locate([], table.shape[1])
        return table

    @staticmethod
    def column_values(table: Matrix, feature: int) -> NDArray[np.float64]:
        """Take one column of the engine's table."""
        if isinstance(table, Sparse):
            return table.column(feature)
        values = table[feature] if isinstance(table, list) else table[:, feature]
        return np.asarray(values, np.float64)


def learn_schema(
    X: Any, categorical_features: Any, n_jobs: int | None = None
) -> tuple[Matrix, Schema]:
    """Convert training rows to the engine's table, and describe their columns."""
    if is_sparse_matrix(X):
        return _learn_sparse(X, categorical_features)
    may_list = not isinstance(categorical_features, str | None)
    table, library = open_rows(X, has_labels=may_list)
    check_shape(table.shape)
    labels, n_features = library.names(table), table.shape[1]
    names, has_nontext_labels = read_header(labels)
    listed, others = read_declared(categorical_features, labels, n_features)
    dtype = dtype_name(table) if isinstance(table, np.ndarray) else None
    if not listed and (numbers := _learn_numbers(table, library)):
        matrix, fitted = numbers
        return matrix, Schema(names, fitted, dtype, has_nontext_labels)
    sources = {i: library.column(table, i) for i in range(n_features)}
    conversion = Conversion(library, sources, names, n_jobs)
    values, columns = conversion.learn(
        [Declared.CATEGORICAL if i in listed else others for i in range(n_features)]
    )
    return values, Schema(names, tuple(columns), dtype, has_nontext_labels)


def _learn_numbers(
    table: Any, library: Library
) -> tuple[Floats, tuple[Column, ...]] | None:
    """Read a table of numbers and booleans as one matrix, if that is quickest."""
    kinds: list[Kind | None] = []  # An array of booleans counts as numbers.
    if not isinstance(table, np.ndarray):
        kinds = library.kinds(table)
        matrix = library.matrix(table) if NUMERIC.issuperset(kinds) else None
    elif table.dtype.kind == "O":
        matrix, kinds = plain_table(table)
    else:
        matrix = library.matrix(table)
    if matrix is None:
        return None
    columns = tuple(BOOLEAN if kind == "boolean" else NUMBER for kind in kinds)
    return _as_table(matrix, None), columns or (NUMBER,) * table.shape[1]


def _has_objects(table: Any, library: Library) -> bool:
    """Whether it is a frame whose first column is an array of Python objects."""
    first = library.column(table, 0)
    return library is not _numpy and type(first) is np.ndarray and first.dtype == object


def _is_sure_to_fit(given: Kind | None, fitted: Kind) -> bool:
    """Whether no value of the given kind could be refused. Any can be a label."""
    is_number = fitted == "number" and given in NUMERIC
    return is_number or given == fitted or fitted in LABELLED


def _as_table(matrix: NDArray[Any], order: list[int] | None) -> Floats:
    return readable(as_floats(matrix[:, order] if order else matrix, "X"))


def _learn_sparse(X: Any, categorical_features: Any) -> tuple[Sparse, Schema]:
    table = _compress(X, by_row=False)
    n_features = table.shape[1]
    listed, _ = read_declared(categorical_features, [], n_features)
    if listed:
        raise NotImplementedError(_SPARSE_CATEGORIES)
    return table, Schema(None, (NUMBER,) * n_features, dtype_name(X))


def _compress(X: Any, by_row: bool) -> Sparse:
    check_dtype(X.dtype, "X")
    check_shape(X.shape)
    return compress(X, by_row)


def dtype_name(array: Any) -> str:
    """Name an array's dtype, without a string's length or a time's unit."""
    return _scalar_name(array.dtype.type)


@cache  # NumPy works a name out in Python.
def _scalar_name(scalar: type) -> str:
    return np.dtype(scalar).name
