"""The values in a caller's table, as the engine has them and as they were given."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from cartrs._data._cells import Cells, Labels, Numbers
from cartrs._data._column import LABELLED
from cartrs._data._labels import plain_labels
from cartrs._data._sparse import Sparse
from cartrs._model._schema import Column, Schema
from cartrs.export._wording._values import label_text, number_text, value_text


class Entry(NamedTuple):
    """A row's value in one column."""

    number: float  # as the engine has it
    text: str | None  # None if missing


def entry_reader(schema: Schema, X: Any) -> Callable[[int, int], Entry]:
    """Make a function of a row and a feature. It opens only the columns asked for."""
    table, order = schema.read_with_order(X)
    given = None if isinstance(table, Sparse) else _given_columns(schema, X, order)

    @cache
    def open_column(feature: int) -> Callable[[int], Entry]:
        column = schema.columns[feature]
        numbers = schema.column_values(table, feature)
        cells = given(feature) if given else None
        if column.kind in LABELLED and isinstance(cells, Labels):
            # The engine's table has lost the labels that the model does not list.
            texts = [
                None if label is None else label_text(label)
                for label in [*plain_labels(cells.labels), None]
            ]
            return lambda row: Entry(numbers.item(row), texts[cells.codes[row]])
        if isinstance(cells, Numbers):
            is_single = cells.values.dtype == np.float32
        else:
            is_single = cells is None and X.dtype == np.float32
        describe = cache(partial(_quantity, column, is_single))
        return lambda row: describe(numbers.item(row))

    return lambda row, feature: open_column(feature)(row)


def _given_columns(
    schema: Schema, X: Any, order: list[int] | None
) -> Callable[[int], Cells]:
    table, library = schema.open(X)
    return lambda feature: library.read(
        library.column(table, order[feature] if order else feature),
        schema.columns[feature].kind in LABELLED,
    )


def _quantity(column: Column, is_single: bool, number: float) -> Entry:
    if math.isnan(number):
        return Entry(number, None)
    if column.kind == "number" or (column.kind == "boolean" and number not in (0, 1)):
        # In single precision, 5.1 is 5.099999904632568.
        shortest = float(str(np.float32(number))) if is_single else number
        return Entry(number, number_text(shortest))
    return Entry(number, value_text(column, number))
