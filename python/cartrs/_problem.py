"""Everything that the engine needs for one fit, and the model that comes of it."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._costs import Costs
from cartrs._growth import Growth
from cartrs._model import Model
from cartrs._progress import progress_bar
from cartrs._pruning import tabulate
from cartrs._schema import Schema
from cartrs._table import Matrix
from cartrs._target import Target


class Fold(NamedTuple):
    """The rows to fit and to test, with the weights and limits of that fit."""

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
    folds: list[Fold]
    # As given, whereas the target's weights include those of the classes.
    given_weights: NDArray[np.float64] | None

    @property
    def n_levels(self) -> list[int]:
        """Each column's number of levels, as `Schema.n_levels`."""
        return self.schema.n_levels

    def grow(
        self,
        n_jobs: int | None,
        tuning: _core.Tuning | None = None,
        verbose: bool = False,
    ) -> Model:
        """Grow the whole tree, and cross-validate it if there are folds."""
        with progress_bar(1 + len(self.folds)) if verbose else nullcontext() as show:
            grown = _core.grow(self, n_jobs, tuning, show)
        return as_model(grown, self.schema, self.target, self.costs, self.growth)


def as_model(
    grown: "_core._Grown", schema: Schema, target: Target, costs: Costs, growth: Growth
) -> Model:
    """Give the engine's tree its names, labels and settings."""
    tree, cv_table, class_weights = grown["tree"], None, costs.class_weights
    if grown["scores"] is not None:
        path, errors, spread = grown["scores"]
        cv_table = tabulate(path, tree.root_risk, cv_error=errors, cv_std=spread)
    if costs.priors is not None:
        class_weights = (grown["prior_factors"],)
    return Model(
        tree,
        schema=schema,
        criterion=target.criterion,
        quantile=target.quantile,
        classes=target.classes,
        class_weights=class_weights,
        missing="learn" if growth.max_surrogates is None else "surrogate",
        had_missing=grown["had_missing"],
        feature_ranges=grown["feature_ranges"],
        cv_table=cv_table,
    )
