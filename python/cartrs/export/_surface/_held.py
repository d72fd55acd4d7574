"""The values that the features off the axes are held at."""

import math
from typing import Any

import numpy as np

from cartrs._model._schema import Schema
from cartrs.export._surface._labelling import OTHER_LEVELS, shortened
from cartrs.export._wording._values import value_text

_MOST_NAMED = 6


class HeldValues:
    """Each feature's typical value in `table`, found when the tree first asks for it.

    That is the commonest level or the lower median, so always a value that occurs.
    The labels that the model does not list count as one level, as they do in the tree.
    """

    def __init__(self, schema: Schema, table: Any) -> None:
        self._schema = schema
        self._table = table
        self._asked: dict[int, float] = {}

    def __call__(self, feature: int) -> float:
        if feature not in self._asked:
            self._asked[feature] = self._typical(feature)
        return self._asked[feature]

    def caption(self, names: list[str]) -> str:
        """Name the values that the tree asked for, if it asked for any."""
        parts = [
            f"{shortened(names[feature])} {self._state(feature)}"
            for feature in list(self._asked)[:_MOST_NAMED]
        ]
        if len(self._asked) > _MOST_NAMED:
            parts.append(f"and {len(self._asked) - _MOST_NAMED} more")
        return f"Held at {', '.join(parts)}." if parts else ""

    def _typical(self, feature: int) -> float:
        values = self._schema.column_values(self._table, feature)
        present = values[~np.isnan(values)]
        if not present.size:
            return math.nan
        if self._schema.columns[feature].kind == "levels":
            levels, counts = np.unique(present, return_counts=True)
            return float(levels[counts.argmax()])
        middle = (present.size - 1) // 2
        return float(np.partition(present, middle)[middle])

    def _state(self, feature: int) -> str:
        value, column = self._asked[feature], self._schema.columns[feature]
        if math.isnan(value):
            return "missing"
        if column.kind == "number":
            return f"= {value:.7g}"
        if column.kind == "levels" and value < 0:
            return f"= {OTHER_LEVELS}"
        return f"= {shortened(value_text(column, value), 40)}"
