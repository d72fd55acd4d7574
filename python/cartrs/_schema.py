"""The fitted columns, and matching a new table's columns to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cartrs._sparse import Sparse
from cartrs._table import Matrix, Table, read_table
from cartrs._tables._column import LABELLED, NUMBER, Column
from cartrs._tables._schema_state import read_schema, write_schema
from cartrs._warnings import warn

__all__ = ["Column", "Schema", "learn_schema"]

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Schema:
    """The columns that a tree was fitted on.

    Attributes
    ----------
    names : tuple of str, or None
        The columns' names, if they had any.
    columns : tuple of Column
        What each column holds.
    array_dtype : str or None
        The name of the NumPy dtype of an array or sparse matrix; None for a frame.
    """

    names: tuple[str, ...] | None
    columns: tuple[Column, ...]
    array_dtype: str | None = None

    @cached_property
    def _special(self) -> dict[int, Column]:
        """The columns that are not plain numbers, by position."""
        if self.columns.count(NUMBER) == len(self.columns):
            return {}
        return {i: c for i, c in enumerate(self.columns) if c.kind != "number"}

    @property
    def n_levels(self) -> list[int]:
        """Each "levels" column's count and 0 for the rest; empty if there are none."""
        if all(column.kind != "levels" for column in self._special.values()):
            return []
        return [len(c.levels) if c.kind == "levels" else 0 for c in self.columns]

    @property
    def is_categorical(self) -> NDArray[np.bool_] | None:
        """Whether each column holds labels, or None if none does."""
        if all(column.kind not in LABELLED for column in self._special.values()):
            return None
        return np.array([column.kind in LABELLED for column in self.columns])

    def read(self, X: Any) -> Matrix:
        """Convert new rows to the engine's table, with columns in fitted order."""
        return align(read_table(X, for_fit=False), self.names, len(self.columns))

    @staticmethod
    def column_values(table: Matrix, feature: int) -> NDArray[np.float64]:
        """Take one column of the engine's table."""
        if isinstance(table, Sparse):
            return table.column(feature)
        values = table[feature] if isinstance(table, list) else table[:, feature]
        return np.asarray(values, np.float64)

    def to_state(self) -> dict[str, Any]:
        """Describe the schema in data that strict JSON holds exactly."""
        n_features = len(self.columns)
        return write_schema(self.names, n_features, self._special, self.array_dtype)

    @classmethod
    def from_state(cls, state: Any) -> Self:
        """Rebuild a schema from `to_state`, raising ValueError if it is damaged."""
        return cls(*read_schema(state))


def learn_schema(X: Any, categorical_features: Any) -> tuple[Matrix, Schema]:
    """Convert training rows to the engine's table, and describe their columns."""
    values, names = read_table(X, for_fit=True)
    is_frame = hasattr(X, "columns")
    array_dtype = None if is_frame else getattr(X, "dtype", np.dtype(float)).name
    return values, Schema(names, (NUMBER,) * values.shape[1], array_dtype)


def align(table: Table, names: tuple[str, ...] | None, n_features: int) -> Matrix:
    """Put the columns in fitted order: by name if both sides have names."""
    values = table.values
    if names and table.names and not isinstance(values, Sparse):
        if table.names == names:
            return values
        return values[:, _positions(table.names, names)]
    if values.shape[1] != n_features:
        raise ValueError(
            f"X has {values.shape[1]} features, but cartrs is expecting {n_features} "
            "features as input."
        )
    if names is not None:
        _warn("X does not have valid feature names, but the tree was fitted with them")
    elif table.names is not None:
        _warn("X has feature names, but the tree was fitted without feature names")
    return values


def _positions(given: tuple[str, ...], fitted: tuple[str, ...]) -> list[int]:
    position = {name: index for index, name in enumerate(given)}
    unseen, missing = position.keys() - fitted, fitted - position.keys()
    if unseen or missing:
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            + _listed("Feature names unseen at fit time", unseen)
            + _listed("Feature names seen at fit time, yet now missing", missing)
        )
    return [position[name] for name in fitted]


def _listed(heading: str, names: set[str]) -> str:
    shown = sorted(names)[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
    return f"{heading}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""


def _warn(cause: str) -> None:
    warn(f"{cause}; columns are matched by position.")
