"""Warning of target leakage in its plainest form: y left in X as a column."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._matrix import Matrix, table_shape
from cartrs._data._names import spell
from cartrs._data._text import meaning
from cartrs._model._schema import Schema
from cartrs._model._task import Target
from cartrs._warnings import warn

# In fewer rows, a column may well equal the target by chance.
_MIN_ROWS_TO_WARN = 20
# All columns are compared in this many rows at once.
_FIRST_ROWS = 8
# Most columns that agree in those rows differ within this many.
_PROBED_ROWS = 256
_NO_CLASSES = np.empty(0)


def warn_of_target_in_table(
    X: Any, y: Any, table: Matrix, schema: Schema, target: Target
) -> None:
    """Warn of a column that equals an output, which a tree would do nothing but copy.

    Made-up data often has one on purpose. So in an array, ``y`` must be a view of it,
    and in a frame of few rows or one column, ``y`` must have its name.
    """
    is_frame = schema.array_dtype is None
    are_arrays = isinstance(X, np.ndarray) and isinstance(y, np.ndarray)
    if not (is_frame or (are_arrays and np.may_share_memory(X, y))):
        return
    n_rows, n_features = table_shape(table)
    is_toy = n_rows < _MIN_ROWS_TO_WARN or n_features == 1
    name = getattr(y, "name", None)
    if is_toy and (name is None or not schema.names):
        return
    for values, classes in zip_longest(
        target.by_output, target.task.classes, fillvalue=_NO_CLASSES
    ):
        for feature in _equal_columns(table, schema, values, classes.tolist()):
            if not is_toy or (schema.names or ())[feature] == spell(name):
                warn_of_target_column(
                    schema.names[feature] if schema.names else feature
                )
                return


def warn_of_target_column(name: Any) -> None:
    """Say that this column of X is y."""
    warn(
        f"y is also the column {name!r} of X, so the tree will predict y from itself. "
        "Drop that column from X."
    )


def _equal_columns(
    table: Any, schema: Schema, values: NDArray[Any], labels: list[Any]
) -> Iterator[int]:
    """Find the columns that equal an output that varies. A few rows rule most out."""
    lowest, highest = values.argmin(), values.argmax()
    if lowest == highest:
        return
    numbers = list(map(meaning, labels))
    columns = table if isinstance(table, list) else table.T

    def equals(feature: int, by_class: list[Any]) -> bool:
        return all(
            np.array_equal(
                columns[feature][rows],
                np.take(by_class, values[rows]) if by_class else values[rows],
            )
            for rows in (slice(_PROBED_ROWS), slice(None))
        )

    if all(isinstance(number, int | float) for number in numbers):
        rows = np.array([lowest, highest, *range(min(len(values), _FIRST_ROWS))])
        probe = [c[rows] for c in table] if isinstance(table, list) else table[rows].T
        wanted = np.take(numbers, values[rows]) if numbers else values[rows]
        for feature in np.flatnonzero(np.equal(probe, wanted).all(axis=1)).tolist():
            if not schema.columns[feature].levels and equals(feature, numbers):
                yield feature
    for feature, column in schema._non_numeric.items() if labels else ():
        if len(column.levels) == len(labels) and set(column.levels) == set(labels):
            code_of = {level: code for code, level in enumerate(column.levels)}
            if equals(feature, [code_of[label] for label in labels]):
                yield feature
