"""Turning a column's cells into the floats that the engine compares."""

import math
from typing import Any

import numpy as np

from cartrs._data._cells import Cells, Labels, Numbers, Times
from cartrs._data._column import LABELLED, TEMPORAL, Column
from cartrs._data._labels import family
from cartrs._data._matrix import Floats, readable
from cartrs._data._text import is_marker, quantity
from cartrs._data._times import label_microseconds, microseconds, start_of_day

_FAMILIES = {
    "number": "numbers",
    "boolean": "numbers",
    "date": "dates with no zone",
    "datetime": "dates with no zone",
    "time": "times of day",
    "duration": "durations",
}
# Fewer rows than this may all have new labels by chance.
_MIN_ROWS_TO_WARN = 20
# Training rows of only "0" and "1" are read as numbers, and a later "2+" then fails.
_DECLARE = " If its values are labels, name it in categorical_features and fit again."


def encode(cells: Cells, column: Column) -> Floats:
    """Convert cells, which for a categorical column must be plain labels."""
    if isinstance(cells, Labels):
        floats = cells.spread(_encode_labels(cells.labels, column))
    elif isinstance(cells, Numbers):
        floats = readable(cells.values)
        if column.kind in TEMPORAL:
            _refuse_unless_missing(floats, "numbers", column)
    else:
        floats = microseconds(cells.values, column.origin)
        if _family(cells) != _family(column):
            _refuse_unless_missing(floats, _family(cells), column)
    if column.kind == "boolean" and not getattr(cells, "is_boolean", False):
        _check_booleans(floats)
    if column.kind == "date":
        return start_of_day(floats)  # A cut between two days must not divide either.
    return floats


def describe_unknown_labels(
    cells: Labels, floats: Floats, column: Column
) -> str | None:
    """Point out a batch whose labels are all unknown, as after a change of coding."""
    if len(floats) < _MIN_ROWS_TO_WARN or floats[0] >= 0 or (floats >= 0).any():
        return None
    labels = [label for label in dict.fromkeys(cells.labels) if label is not None]
    # A batch for one group may well hold a single label that the model has dropped.
    if len(labels) <= bool(column.dropped):
        return None
    return (
        f"has none of the levels that the tree splits on, such as "
        f"{column.levels[0]!r:.60}, in {len(floats):,} rows. It holds labels such as "
        f"{labels[0]!r:.60}, which are treated as unseen."
    )


def _family(holder: Column | Times) -> str:
    return "datetimes with a zone" if holder.zone else _FAMILIES[holder.kind]


def _encode_labels(labels: list[Any], column: Column) -> Floats:
    if column.kind in LABELLED:
        if str in map(type, labels) and not column.holds_text:
            labels = [
                None if isinstance(x, str) and is_marker(x) else x for x in labels
            ]
        return column.level_index.positions(labels)
    floats = [_encode_quantity(label, column) for label in labels]
    return np.array(floats, np.float32 if column.kind == "boolean" else np.float64)


def _encode_quantity(label: Any, column: Column) -> float:
    value = quantity(label)
    if value is None or value != value:
        return math.nan
    if family(value) != _family(column):
        cure = _DECLARE if isinstance(value, str) else ""
        raise _retyped(f"{family(value)}, such as {label!r:.60}", column, cure)
    if column.kind in TEMPORAL:
        return label_microseconds(value, column.origin)
    return float(value)


def _refuse_unless_missing(floats: Floats, found: str, column: Column) -> None:
    """Let a batch with no values through, since its type is only a reader's guess."""
    if not np.isnan(floats).all():
        raise _retyped(found, column)


def non_booleans(floats: Floats) -> Floats:
    """Pick out the values that a column of booleans refuses."""
    return floats[(floats < 0) | (floats > 1)]


def _check_booleans(floats: Floats) -> None:
    if len(outside := non_booleans(floats)):
        raise ValueError(f"it was fitted with booleans, but holds {outside[0]:g}.")


def _retyped(found: str, column: Column, cure: str = "") -> ValueError:
    fitted = "booleans" if column.kind == "boolean" else _family(column)
    return ValueError(f"it was fitted with {fitted}, but holds {found}.{cure}")
