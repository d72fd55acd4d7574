"""A table's only row as Python values, since splitting it into columns costs more."""

from types import NoneType
from typing import Any

import numpy as np

from cartrs._data._column import LABELLED, Column
from cartrs._data._labels import plain_labels
from cartrs._data._libraries import Library
from cartrs._data._matrix import Floats

_NUMBERS = {float, int, bool, NoneType}
_LABELS = {str, *_NUMBERS}


def read_single_row(
    library: Library,
    table: Any,
    order: list[int] | None,
    non_numeric: dict[int, Column],
) -> Floats | None:
    """Take a row's numbers and look up its labels, or give None if it needs more.

    The caller then reads it by column, which parses text and reports any error.
    """
    try:
        if (values := library.first_row(table)) is None:
            return None
        if order:
            values = [values[position] for position in order]
        for feature, column in non_numeric.items():
            value = values[feature]
            if column.kind in LABELLED and type(value) in _LABELS:
                found = column.level_index.positions(plain_labels([value]))
                values[feature] = found.item()
            elif column.kind != "boolean" or type(value) is not bool:
                return None
        if _NUMBERS.issuperset(map(type, values)):
            return np.array(values, np.float64)[None]
    except (ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError):
        pass
    return None
