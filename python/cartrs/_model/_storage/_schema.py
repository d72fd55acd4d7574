"""A schema's parts as strict JSON data, and the checks that reading them back needs."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from cartrs._data._column import LABELLED, NUMBER, TEMPORAL, Column, Kind
from cartrs._data._labels import family
from cartrs._data._level_types import PLACEHOLDERS
from cartrs._data._limits import MOST
from cartrs._model._schema import Schema
from cartrs._model._storage._labels import label_from_state, label_to_state
from cartrs._model._storage._types import Count, Saved, checked, require

_LEVEL_TYPES = {str, bool, int, float, date, datetime, time, timedelta}
_DTYPE_NAMES = {np.dtype(code).name for code in np.typecodes["All"]}


class _SavedColumn(Saved):
    feature: Count
    kind: Kind
    levels: list[Any] | None = None
    zone: str | None = None
    origin: Annotated[int, Meta(ge=-(2**62), le=2**62)] = 0
    dropped: tuple[str, ...] = ()


class _SavedSchema(Saved):
    n_features: Annotated[int, Meta(ge=1, le=MOST["columns"])]
    names: tuple[str, ...] | None
    array_dtype: str | None
    columns: list[_SavedColumn]
    has_nontext_labels: bool = False


def write_schema(schema: Schema) -> dict[str, Any]:
    """List only the columns that are not plain numbers, so wide tables stay small."""
    return {
        "n_features": len(schema.columns),
        "names": None if schema.names is None else list(schema.names),
        "array_dtype": schema.array_dtype,
        "columns": [_write_column(*item) for item in schema._non_numeric.items()],
    } | ({"has_nontext_labels": True} if schema.has_nontext_labels else {})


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
    """Read what `write_schema` wrote, or raise ValueError."""
    saved = checked(state, _SavedSchema, "schema")
    n_features, names = saved.n_features, saved.names
    require(
        names is None or len(names) == len(set(names)) == n_features,
        "schema.names must give each feature its own name",
    )
    require(saved.array_dtype in {None, *_DTYPE_NAMES}, "schema.array_dtype is unknown")
    columns, previous = [NUMBER] * n_features, -1
    for entry in saved.columns:
        require(
            previous < entry.feature < n_features,
            f"schema.columns must list rising features, below {n_features}",
        )
        columns[entry.feature], previous = _read_column(entry), entry.feature
    return Schema(names, tuple(columns), saved.array_dtype, saved.has_nontext_labels)


def _read_column(saved: _SavedColumn) -> Column:
    kind, subject = saved.kind, f"in the schema, column {saved.feature}"
    require(
        (saved.levels is not None) == (kind in LABELLED)
        and (not saved.dropped or kind in LABELLED)
        and (saved.zone is None or kind == "datetime")
        and (not saved.origin or kind in TEMPORAL),
        f"{subject} does not have the fields of its kind",
    )
    levels = tuple(map(label_from_state, saved.levels or ()))
    require(
        set(map(type, levels)) <= _LEVEL_TYPES and len(set(map(family, levels))) <= 1,
        f"{subject}'s levels are not of one type that a level can have",
    )
    require(all(level == level for level in levels), f"{subject} has NaN as a level")
    require(len(set(levels)) == len(levels), f"{subject} repeats a level")
    require(
        PLACEHOLDERS.keys() >= set(saved.dropped),
        f"{subject}'s dropped must be a list of types of label",
    )
    column = Column(kind, levels, saved.zone, saved.origin, saved.dropped)
    # Only text can stand for other types as well as its own.
    is_text = "text" in saved.dropped and all(type(one) is str for one in levels[:1])
    require(
        is_text or len(set(map(family, levels[:1] + column.placeholders))) <= 1,
        f"{subject}'s dropped labels are not of its levels' type",
    )
    return column
