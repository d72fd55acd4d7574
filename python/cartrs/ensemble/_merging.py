"""One forest of trees that were fitted apart, and so number their levels differently.

``warm_start`` and assigning ``estimators_`` both come here.
"""

from collections.abc import Container, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._labels import family
from cartrs._data._matrix import Matrix
from cartrs._data._spelling import describe_look_alikes
from cartrs._fit._problem import Problem
from cartrs._model._fitted import FittedModel
from cartrs._model._forest import FittedForest
from cartrs._model._schema import Column, Schema
from cartrs._model._task import Task
from cartrs._model._tree import FittedTree
from cartrs._warnings import warn


class MismatchError(ValueError):
    """Trees cannot share a forest. The message is a clause that says why."""


class Terms(NamedTuple):
    """What some trees rely on, and a forest holds once for all of its own."""

    schema: Schema
    asked: Container[int]
    task: Task
    has_surrogates: bool
    losses: NDArray[np.float64] | None

    @classmethod
    def of_model(cls, model: FittedForest) -> Self:
        """Describe trees that are grown."""
        asked, has_surrogates = model._forest.usage(), model.missing == "surrogate"
        return cls(model.schema, asked, model.task, has_surrogates, model.loss_matrix)

    @classmethod
    def of_problem(cls, problem: Problem) -> Self:
        """Describe trees that are yet to grow, and so may ask about any column."""
        schema, task = problem.schema, problem.target.task
        asked = range(len(schema.columns))
        has_surrogates = problem.growth.max_surrogates is not None
        return cls(schema, asked, task, has_surrogates, problem.costs.losses)

    def settings(self) -> dict[str, Any]:
        """Give values to compare, by their parameters' names."""
        return {
            "criterion": self.task.criterion.replace("log_loss", "entropy"),
            "quantile": self.task.quantile,
            "the use of exposure": self.task.has_exposure,
            "missing": self.has_surrogates,
            "loss_matrix": self.losses is not None and self.losses.ravel().tolist(),
        }


def common_schema(parts: Sequence[Terms]) -> Schema:
    """Find columns that all the parts can read, or raise a `MismatchError`."""
    last = parts[-1]
    for part in parts[:-1]:
        _require_alike(part, last)
    names, columns = last.schema.names, list(last.schema.columns)
    for feature in sorted({i for part in parts for i in part.schema._non_numeric}):
        if asked := [p.schema.columns[feature] for p in parts if feature in p.asked]:
            name = names[feature] if names else feature
            columns[feature] = _common_column(asked, repr(name))
    return replace(last.schema, columns=tuple(columns))


def _require_alike(part: Terms, last: Terms) -> None:
    own, other = part.schema, last.schema
    if (own.names, len(own.columns)) != (other.names, len(other.columns)):
        raise MismatchError("all trees need the same columns, in the same order")
    if (part.task.name, part.task.widths) != (
        last.task.name,
        last.task.widths,
    ) or not all(map(np.array_equal, part.task.classes, last.task.classes)):
        raise MismatchError("all trees need the same outputs and classes")
    for name, value in part.settings().items():
        if value != last.settings()[name]:
            raise MismatchError(f"{name} cannot change from one tree to another")


def _common_column(columns: list[Column], name: str) -> Column:
    last = columns[-1]
    if any(column.kind != "levels" for column in columns):
        if len({replace(column, dropped=()) for column in columns}) > 1:
            raise MismatchError(
                f"column {name} must keep its type, and any order or time zone"
            )
        return last
    if len({family(label) for each in columns for label in each.levels[:1]}) > 1:
        raise MismatchError(f"column {name} must keep the type of its labels")
    levels = {label for column in columns for label in column.levels}
    for column in reversed(columns):
        if len(column.levels) == len(levels):
            return column
    had_look_alikes = any(describe_look_alikes(each.levels) for each in columns)
    if not had_look_alikes and (alike := describe_look_alikes(sorted(levels))):
        warn(f"Column {name} has the levels {alike}")
    dropped = sorted({kind for column in columns for kind in column.dropped})
    return Column("levels", tuple(sorted(levels)), dropped=tuple(dropped))


def as_forest(tree: FittedTree) -> FittedForest:
    """Make a forest of one tree."""
    shared = {each.name: getattr(tree, each.name) for each in fields(FittedModel)}
    return FittedForest(_core.Forest([tree._tree]), n_rows=tree._tree.n_rows, **shared)


def merge(parts: Sequence[FittedForest], schema: Schema) -> FittedForest:
    """Lay the parts' trees end to end, under the `schema` that they have in common."""
    trees = []
    for part in parts:
        moves = _moves(part.schema, schema, part._forest.usage())
        own = part._forest.renumbered(moves) if moves else part._forest
        trees += [own[position] for position in range(len(own))]

    def combined(combine: np.ufunc, name: str) -> Any:
        return combine.reduce([getattr(part, name) for part in parts])

    kept = [part.kept_targets for part in parts]
    return replace(
        parts[-1],
        _forest=_core.Forest(trees),
        schema=schema,
        had_missing=combined(np.logical_or, "had_missing"),
        whole_numbers=combined(np.logical_and, "whole_numbers"),
        feature_ranges=combined(np.maximum, "feature_ranges"),
        pooled_levels=combined(np.maximum, "pooled_levels"),
        ccp_alpha=min(part.ccp_alpha for part in parts),
        monotonic_cst=_common_constraints(parts),
        kept_targets=sum(filter(None, kept), ()) if all(kept) else None,
    )


def _common_constraints(parts: Sequence[FittedForest]) -> NDArray[np.int64] | None:
    signs = [part.monotonic_cst for part in parts if part.monotonic_cst is not None]
    if len(signs) < len(parts):
        return None
    return np.where(np.ptp(signs, axis=0) == 0, signs[0], 0)


def recode(table: Matrix, own: Schema, common: Schema) -> Matrix:
    """Give a training table's levels their positions in the ``common`` schema."""
    moves = _moves(own, common, range(len(own.columns)))
    if not moves:
        return table
    columns = list(table)
    for feature, positions in moves.items():
        codes = np.nan_to_num(own.column_values(table, feature), nan=len(positions))
        columns[feature] = np.array([*positions, np.nan])[codes.astype(np.intp)]
    return columns  # type: ignore[return-value]


def _moves(own: Schema, common: Schema, asked: Container[int]) -> dict[int, list[int]]:
    """Give the new position of each level, in the columns that have gained some."""
    moves = {}
    for feature, column in own._non_numeric.items():
        levels = common.columns[feature].levels
        if feature in asked and len(levels) > len(column.levels):
            position_of = {label: place for place, label in enumerate(levels)}
            moves[feature] = [position_of[label] for label in column.levels]
    return moves
