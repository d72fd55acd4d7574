"""Everything that the engine needs for one fit, and the model that comes of it."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._matrix import Matrix
from cartrs._fit._costs import Costs
from cartrs._fit._growth import Growth
from cartrs._fit._lost_columns import warn_of_lost_columns
from cartrs._fit._progress import progress_bar
from cartrs._model._pruning import tabulate
from cartrs._model._schema import Schema
from cartrs._model._task import Target
from cartrs._model._tree import FittedTree


class Fold(NamedTuple):
    """The rows to fit and to test, that fit's limits, and any weights of its own."""

    train: NDArray[np.uint32]
    test: NDArray[np.uint32]
    weights: NDArray[np.float64] | None
    growth: Growth


class Problem(NamedTuple):
    """A table, a target and settings, converted and checked."""

    table: Matrix
    schema: Schema
    target: Target
    costs: Costs
    growth: Growth
    # As given, whereas the target's weights include the classes', or exposure.
    given_weights: NDArray[np.float64] | None
    # Each is made when the engine asks for it, since there may be one for every row.
    folds: Iterator[Fold] | None = None
    n_folds: int = 0
    # What the folds are to compare. They leave the tree shrunk, but not yet pruned.
    chooses_alpha: bool = False
    shrinkages: tuple[float, ...] = (0.0,)

    @property
    def n_levels(self) -> list[int]:
        """Each column's number of levels, as `Schema.n_levels`."""
        return self.schema.n_levels

    @property
    def has_exposure(self) -> bool:
        """Whether the target's weights are exposures, which shrinkage then goes by."""
        return self.target.task.shrinks_by_exposure

    def grow(self, n_jobs: int | None, verbose: bool = False) -> FittedTree:
        """Grow the whole tree, and cross-validate it if there are folds."""
        return self.solve(n_jobs, verbose=verbose)[0]

    def solve(
        self,
        n_jobs: int | None,
        tuning: _core.Tuning | None = None,
        verbose: bool = False,
    ) -> tuple[FittedTree, bool]:
        """Do as `grow` does, and also say whether the tree was proved optimal."""
        with progress_bar(1 + self.n_folds) if verbose else nullcontext() as show:
            grown = _core.grow(self, n_jobs, tuning, show)
        model = as_model(grown, self.schema, self.target, self.costs, self.growth)
        return model._with_leaves_of(self.table, n_jobs), grown["is_optimal"]


def as_model(
    grown: "_core._Grown", schema: Schema, target: Target, costs: Costs, growth: Growth
) -> FittedTree:
    """Describe a newly fitted tree, and warn of columns that it could not use."""
    model = describe_model(grown, schema, target, costs, growth)
    warn_of_lost_columns(model, model._tree.n_rows, growth)
    return model


def describe_model(
    grown: "_core._Grown", schema: Schema, target: Target, costs: Costs, growth: Growth
) -> FittedTree:
    """Give the engine's tree its names, labels and settings."""
    tree, cv_table = grown["tree"], None
    if grown["scores"] is not None:
        path, errors, spread = grown["scores"]
        cv_table = tabulate(path, tree.root_risk, cv_error=errors, cv_std=spread)
    fields = model_fields(grown, schema, target, costs, growth)
    return FittedTree(tree, cv_table=cv_table, **fields)


def model_fields(
    facts: "_core._Facts", schema: Schema, target: Target, costs: Costs, growth: Growth
) -> dict[str, Any]:
    """Give the fields that a fitted tree and a fitted forest both have."""
    pooled_levels = facts["pooled_levels"] or np.zeros(len(schema.columns), np.int64)
    return {
        "schema": schema,
        "task": target.task.under_priors(facts["prior_factors"]),
        "missing": "learn" if growth.max_surrogates is None else "surrogate",
        "had_missing": facts["had_missing"],
        "whole_numbers": facts["whole_numbers"],
        "feature_ranges": facts["feature_ranges"],
        "pooled_levels": np.asarray(pooled_levels, np.int64),
        "monotonic_cst": np.array(growth.monotonic_cst)
        if growth.monotonic_cst
        else None,
        "priors": None if costs.priors is None else costs.priors.copy(),
    }
