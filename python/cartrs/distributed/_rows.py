"""Rows taken from partitions, and stacked into a table of their own."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._data._matrix import Floats
from cartrs._model._task import Target

Dense: TypeAlias = Floats | list[Floats]


class Rows(NamedTuple):
    """Some rows' features, targets and weights."""

    table: Dense
    target: Target

    def take(self, positions: NDArray[np.uint32]) -> "Rows":
        """Copy the rows at these positions."""
        indices = positions.astype(np.intp)
        return self._map(lambda array: array.take(indices, axis=0))

    def between(self, start: int, stop: int) -> "Rows":
        """View a run of rows."""
        return self._map(lambda array: array[start:stop])

    def _map(self, select: Callable[[NDArray[Any]], NDArray[Any]]) -> "Rows":
        table, target = self
        # Given any other layout, `take` would first copy the whole matrix.
        is_by_row = not isinstance(table, list) and table.flags.c_contiguous
        return Rows(
            select(np.asarray(table)) if is_by_row else [*map(select, _columns(table))],
            target._replace(
                values=select(target.values),
                weights=None if target.weights is None else select(target.weights),
            ),
        )


class Piece(NamedTuple):
    """Several runs of one partition's rows, such as a node's or a tree's."""

    rows: Rows
    # Where each run starts, and then where the last one ends.
    bounds: list[int]

    @classmethod
    def of(cls, partition: Rows, runs: Sequence[NDArray[Any]]) -> "Piece":
        """Copy the rows at each list of positions."""
        bounds = [0, *accumulate(map(len, runs))]
        return cls(partition.take(np.concatenate(runs)), bounds)


def stack_run(pieces: Sequence[Piece], position: int) -> Rows:
    """Join the run in this position from every piece."""
    return _stack([rows.between(*at[position : position + 2]) for rows, at in pieces])


def _stack(pieces: Sequence[Rows]) -> Rows:
    """Join pieces, which may differ in their layout and in their floats' width."""
    tables, targets = zip(*pieces, strict=True)
    table: Dense
    if list in map(type, tables):
        table = list(map(np.concatenate, zip(*map(_columns, tables), strict=True)))
    else:
        table = np.concatenate(tables)
    target = targets[0]._replace(values=np.concatenate([t.values for t in targets]))
    if target.weights is not None:
        target = target._replace(weights=np.concatenate([t.weights for t in targets]))
    return Rows(table, target)


def _columns(table: Dense) -> list[Floats]:
    return table if isinstance(table, list) else list(table.T)
