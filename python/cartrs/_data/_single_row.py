"""A table's only row as Python values, since splitting it into columns costs more."""

import math
from collections.abc import Container
from types import NoneType
from typing import Any

import numpy as np

from cartrs._data._column import LABELLED, Column
from cartrs._data._libraries import Library
from cartrs._data._matrix import Floats
from cartrs._data._objects import plain_floats

_NUMBERS = {float, int, bool, NoneType, np.float64, np.float32, np.int64}
PLAIN_VALUES = {str, float, int, bool, NoneType}


def read_single_row(
    library: Library,
    table: Any,
    order: list[int] | None,
    non_numeric: dict[int, Column],
    asked: Container[int] | None,
) -> tuple[Floats, list[int]] | None:
    """Take a row's numbers and look up its labels, and list the features that remain.

    The caller reads those by column, which parses text and reports any error. It reads
    them all if this gives None.
    """
    remaining = []
    try:
        if (values := library.first_row(table)) is None:
            return None
        if order:
            values = [values[position] for position in order]
        for feature, column in non_numeric.items():
            value, is_labelled = values[feature], column.kind in LABELLED
            if is_labelled and asked is not None and feature not in asked:
                values[feature] = math.nan
            elif is_labelled and type(value) in PLAIN_VALUES:
                values[feature] = column.level_index.position(value)
            elif column.kind != "boolean" or type(value) is not bool:
                values[feature] = math.nan
                remaining.append(feature)
        if (row := plain_floats([values])) is not None:
            return row, remaining
        for feature, value in enumerate(values):
            if type(value) not in _NUMBERS:
                values[feature] = math.nan
                remaining.append(feature)
        return np.fromiter(values, np.float64, len(values))[None], remaining
    except (ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError):
        return None
