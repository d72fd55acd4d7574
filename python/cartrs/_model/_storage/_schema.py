"""A schema's parts as strict JSON data, and the checks that reading them back needs."""

from datetime import date, datetime, time, timedelta
from typing import Any, get_args

import numpy as np

from cartrs._data._column import LABELLED, NUMBER, TEMPORAL, Column, Kind
from cartrs._data._labels import family
from cartrs._data._level_types import PLACEHOLDERS
from cartrs._data._limits import MOST
from cartrs._model._schema import Schema
from cartrs._model._storage._labels import label_from_state, label_to_state

_LEVEL_TYPES = {str, bool, int, float, date, datetime, time, timedelta}
_FIELDS = {"n_features", "names", "array_dtype", "columns"}
_NONTEXT = "has_nontext_labels"  # Written only if it is true.
_DTYPE_NAMES = {np.dtype(code).name for code in np.typecodes["All"]}


def write_schema(schema: Schema) -> dict[str, Any]:
    """List only the columns that are not plain numbers, so wide tables stay small."""
    return {
        "n_features": len(schema.columns),
        "names": None if schema.names is None else list(schema.names),
        "array_dtype": schema.array_dtype,
        "columns": [_write_column(*item) for item in schema._non_numeric.items()],
    } | ({_NONTEXT: True} if schema.has_nontext_labels else {})


def _write_column(feature: int, column: Column) -> dict[str, Any]:
    state: dict[str, Any] = {"feature": feature, "kind": column.kind}
    if column.kind in LABELLED:
        state["levels"] = list(map(label_to_state, column.levels))
    if column.zone is not None:
        state["zone"] = column.zone
    if column.origin:
        state["origin"] = column.origin
    if column.dropped:
        state["dropped"] = list(column.dropped)
    return state


def read_schema(state: Any) -> Schema:
    """Read a schema's fields, or raise ValueError."""
    _require(
        isinstance(state, dict) and state.keys() - {_NONTEXT} == _FIELDS,
        f"its fields must be {sorted(_FIELDS)}",
    )
    n_features, names = state["n_features"], state["names"]
    _require(_is_within(n_features, 1, MOST["columns"]), "n_features is not a count")
    _require(
        names is None
        or (
            isinstance(names, list)
            and all(isinstance(name, str) for name in names)
            and len(names) == len(set(names)) == n_features
        ),
        "names must give each feature its own name",
    )
    _require(state.get(_NONTEXT, True) is True, f"{_NONTEXT} must be true or absent")
    _require(_is_dtype_name(state["array_dtype"]), "array_dtype names no dtype")
    _require(isinstance(state["columns"], list), "columns must be a list")
    columns, previous = [NUMBER] * n_features, -1
    for entry in state["columns"]:
        _require(
            isinstance(entry, dict)
            and _is_within(entry.get("feature"), previous + 1, n_features - 1),
            f"columns must list features below {n_features}, in increasing order",
        )
        previous = entry["feature"]
        columns[previous] = _read_column(entry)
    names = None if names is None else tuple(names)
    return Schema(names, tuple(columns), state["array_dtype"], _NONTEXT in state)


def _read_column(entry: dict[str, Any]) -> Column:
    kind, subject = entry.get("kind"), f"column {entry['feature']}"
    _require(kind in get_args(Kind), f"{subject} is of no known kind")
    applies = {
        "feature": True,
        "kind": True,
        "levels": kind in LABELLED,
        "dropped": kind in LABELLED,
        "zone": kind == "datetime",
        "origin": kind in TEMPORAL,
    }
    _require(all(map(applies.get, entry)), f"{subject} has a field that its kind lacks")
    zone, origin = entry.get("zone"), entry.get("origin", 0)
    _require(zone is None or isinstance(zone, str), f"{subject}'s zone is not text")
    _require(_is_within(origin, -(2**62), 2**62), f"{subject}'s origin is not valid")
    levels = _read_levels(entry.get("levels"), subject) if kind in LABELLED else ()
    dropped = entry.get("dropped", [])
    _require(
        isinstance(dropped, list)
        and all(name in list(PLACEHOLDERS) for name in dropped),
        f"{subject}'s dropped must be a list of types of label",
    )
    column = Column(entry["kind"], levels, zone, origin, tuple(dropped))
    # Only text can stand for other types as well as its own.
    is_text = "text" in dropped and all(isinstance(level, str) for level in levels[:1])
    _require(
        is_text or len(set(map(family, levels[:1] + column.placeholders))) <= 1,
        f"{subject}'s dropped labels are not of its levels' type",
    )
    return column


def _read_levels(labels: Any, subject: str) -> tuple[Any, ...]:
    _require(isinstance(labels, list), f"{subject} has no list of levels")
    levels = tuple(map(label_from_state, labels))
    _require(
        set(map(type, levels)) <= _LEVEL_TYPES and len(set(map(family, levels))) <= 1,
        f"{subject}'s levels are not of one type that a level can have",
    )
    _require(all(level == level for level in levels), f"{subject} has NaN as a level")
    _require(len(set(levels)) == len(levels), f"{subject} repeats a level")
    return levels


def _is_dtype_name(name: Any) -> bool:
    return name is None or (isinstance(name, str) and name in _DTYPE_NAMES)


def _is_within(number: Any, lowest: int, highest: int) -> bool:
    return type(number) is int and lowest <= number <= highest


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise ValueError(f"The saved schema is damaged: {complaint}.")
