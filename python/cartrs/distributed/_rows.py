"""Rows taken from partitions, and stacked into a table of their own."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._table import Floats
from cartrs._target import Target

Dense: TypeAlias = Floats | list[Floats]


class Rows(NamedTuple):
    """Some rows' features, targets and weights."""

    table: Dense
    target: Target

    def take(self, rows: NDArray[np.uint32] | slice) -> "Rows":
        """Select by position."""
        table, target = self
        return Rows(
            [c[rows] for c in table] if isinstance(table, list) else table[rows],
            target._replace(
                values=target.values[rows],
                weights=None if target.weights is None else target.weights[rows],
            ),
        )

    @classmethod
    def join(cls, pieces: "list[Rows]") -> "Rows":
        """Stack pieces, which may differ in their layout and their floats' width."""
        tables, targets = zip(*pieces, strict=True)
        table: Dense
        if list in map(type, tables):
            by_column = (t if isinstance(t, list) else t.T for t in tables)
            table = list(map(np.concatenate, zip(*by_column, strict=True)))
        else:
            table = np.concatenate(tables)
        target = targets[0]._replace(values=np.concatenate([t.values for t in targets]))
        if target.weights is not None:
            weights = np.concatenate([t.weights for t in targets])
            target = target._replace(weights=weights)
        return cls(table, target)
