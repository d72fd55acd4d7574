"""Converting a table column by column, on several threads if it is tall."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data import _numpy
from cartrs._data._cells import SHORT_COLUMN, Cells, Labels, Numbers
from cartrs._data._column import LABELLED, NUMERIC, Column
from cartrs._data._declared import Declared
from cartrs._data._encoding import describe_unknown_labels, encode
from cartrs._data._labels import plain_labels
from cartrs._data._learning import learn_column, relearn_column
from cartrs._data._libraries import Library
from cartrs._data._matrix import Floats
from cartrs._data._objects import plain_column
from cartrs._data._spelling import describe_look_alikes
from cartrs._data._text import refuse_unsplit_lines
from cartrs._warnings import warn

_Result = TypeVar("_Result")

# From this many rows, threads repay their start: the libraries release the GIL.
_THREADED_ROWS = 50_000
_MANY_COLUMNS = 256


class Conversion(NamedTuple):
    """Columns as their library holds them, keyed by their positions in the fit."""

    library: Library
    sources: dict[int, Any]
    names: tuple[str, ...] | None
    n_jobs: int | None

    def learn(self, declared: list[Declared]) -> tuple[list[Floats], list[Column]]:
        """Describe and encode each training column."""

        def learn_one(feature: int) -> tuple[Floats, Column]:
            is_listed = declared[feature] is Declared.CATEGORICAL
            cells = (
                self.read_cells(feature, True)
                if is_listed
                else self._read_numbers(feature)
            )
            column = learn_column(cells, declared[feature])
            if self.names and len(self.names) == 1 and not is_listed:
                refuse_unsplit_lines(self.names[0], column.levels)
            return encode(cells, column), column

        table, columns = zip(*self.map_columns(learn_one), strict=True)
        for feature, column in enumerate(columns):
            if (
                column.levels
                and column.holds_text
                and (alike := describe_look_alikes(column.levels))
            ):
                warn(f"{self._title(feature)} has the levels {alike}")
        return _detached(table), list(columns)

    def relearn(
        self, fitted: tuple[Column, ...], asked: Collection[int]
    ) -> tuple[list[Floats], list[Column]]:
        """Encode a model's columns, with the levels that it dropped or never met."""

        def relearn_one(feature: int) -> tuple[Floats, Column]:
            cells = self._read_as(feature, fitted[feature])
            column = relearn_column(cells, fitted[feature], feature in asked)
            return encode(cells, column), column

        table, columns = zip(*self.map_columns(relearn_one), strict=True)
        return _detached(table), list(columns)

    def encode(self, columns: tuple[Column, ...]) -> list[Floats]:
        """Encode each column as the fitted one was."""

        def encode_one(feature: int) -> Floats:
            column = columns[feature]
            cells = self._read_as(feature, column)
            floats = encode(cells, column)
            if column.expects_levels and isinstance(cells, Labels):
                messages[feature] = describe_unknown_labels(cells, floats, column)
            return floats

        messages: dict[int, str | None] = {}
        table = self.map_columns(encode_one)
        # Only here, on the caller's thread, can a warning point at the caller's line.
        for feature, message in sorted(messages.items()):
            if message:
                warn(f"{self._title(feature)} {message}")
        return _detached(table)

    def read_cells(self, feature: int, as_labels: bool) -> Cells:
        """Read one column, with any labels as plain Python values."""
        return _plain(self.library.read(self.sources[feature], as_labels))

    def _read_as(self, feature: int, column: Column) -> Cells:
        if column.kind in NUMERIC:
            return self._read_numbers(feature)
        return self.read_cells(feature, column.kind in LABELLED)

    def _read_numbers(self, feature: int) -> Cells:
        """Read a column, as numbers if its objects or its labels are plainly that."""
        source = self.sources[feature]
        cells = plain_column(source) or self.library.read(source, False)
        if not isinstance(cells, Labels):
            return cells
        if not cells.is_category and (numbers := plain_column(cells.labels)):
            return Numbers(cells.spread(numbers.values), numbers.is_boolean)
        return _plain(cells)

    def map_columns(self, task: Callable[[int], _Result]) -> list[_Result]:
        """Call ``task`` on each column's position, naming the column in any error."""

        def naming_errors(feature: int) -> _Result:
            try:
                return task(feature)
            except TypeError as error:
                raise TypeError(f"{self._title(feature)}: {error}") from None
            except (ArithmeticError, NotImplementedError, ValueError) as error:
                raise ValueError(f"{self._title(feature)}: {error}") from None

        n_threads = self._count_threads()
        if n_threads <= 1:
            return list(map(naming_errors, self.sources))
        from concurrent.futures import ThreadPoolExecutor  # Slow to import.

        with ThreadPoolExecutor(n_threads) as pool:
            return list(pool.map(naming_errors, self.sources))

    def _count_threads(self) -> int:
        sources = self.sources.values()
        if len(next(iter(sources), ())) < _THREADED_ROWS:
            return 1
        n_slow = sum(not self.library.holds_floats(source) for source in sources)
        return min(_core.count_threads(self.n_jobs), n_slow)

    def _title(self, feature: int) -> str:
        return f"Column {self.names[feature] if self.names else feature!r}"


def encode_alike(array: NDArray[Any], columns: tuple[Column, ...]) -> Floats | None:
    """Encode a short array as one long column, if its columns were all fitted alike."""
    first = columns[0]
    is_alike = first.kind not in LABELLED and columns.count(first) == len(columns)
    if len(array) > SHORT_COLUMN or not is_alike:
        return None
    try:
        (floats,) = Conversion(_numpy, {0: array.ravel()}, None, 1).encode(columns)
    except (TypeError, ValueError):  # Reading by column will name the one at fault.
        return None
    return floats.reshape(array.shape)


def _plain(cells: Cells) -> Cells:
    if isinstance(cells, Labels):
        labels = plain_labels(cells.labels)
        if labels is not cells.labels:
            return Labels(cells.codes, labels, *cells[2:])
    return cells


def _detached(table: Sequence[Floats]) -> list[Floats]:
    """Hide that many columns are views of one array, without copying them.

    The bindings check each pair of such views for overlap, which takes quadratic time.
    """
    if len(table) < _MANY_COLUMNS:
        return list(table)
    return [np.frombuffer(column.data, column.dtype) for column in table]
