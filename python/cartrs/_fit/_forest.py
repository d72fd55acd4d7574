"""Everything that the engine needs to grow a forest, and the model that comes of it."""

from contextlib import nullcontext
from typing import NamedTuple

from cartrs import _core
from cartrs._fit._problem import Problem, model_fields
from cartrs._fit._progress import progress_bar
from cartrs._fit._sampling import Sampling
from cartrs._model._forest import FittedForest


class ForestProblem(NamedTuple):
    """A tree's problem, and how the trees differ. Each has its own seed."""

    problem: Problem
    sampling: Sampling
    # Whether each bootstrap sample is weighted so that its classes weigh the same.
    balances_samples: bool

    def grow(
        self,
        n_jobs: int | None,
        tuning: _core.Tuning | None = None,
        verbose: bool = False,
    ) -> FittedForest:
        """Grow a tree for each seed. The model has yet to drop its unused labels."""
        n_trees = len(self.sampling.seeds)
        with progress_bar(n_trees) if verbose else nullcontext() as show:
            grown = _core.grow_forest(self, n_jobs, tuning, show)
        return as_forest_model(grown, self.problem, self.sampling.n_rows)


def as_forest_model(
    grown: "_core._GrownForest", problem: Problem, n_rows: int
) -> FittedForest:
    """Give the engine's trees their names, labels and settings."""
    growth = problem.growth
    fields = model_fields(grown, problem.schema, problem.target, problem.costs, growth)
    alpha = float(growth.ccp_alpha)
    return FittedForest(grown["forest"], n_rows=n_rows, ccp_alpha=alpha, **fields)
