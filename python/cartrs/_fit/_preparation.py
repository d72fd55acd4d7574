"""Turning an estimator's parameters and the caller's data into a `Problem`."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from cartrs import _sklearn
from cartrs._data._matrix import table_shape
from cartrs._data._targets import Target
from cartrs._data._weights import Weights, read_weights, weigh_classes, weigh_rows
from cartrs._fit._costs import Costs
from cartrs._fit._folds import Rows, split_rows
from cartrs._fit._growth import (
    Growth,
    count_features,
    count_rows,
    limit,
    read_constraints,
)
from cartrs._fit._problem import Fold, Problem
from cartrs._fit._slips import warn_of_row_order, warn_of_target_in_table
from cartrs._model._schema import learn_schema


class Preparation:
    """The part of an estimator that reads its parameters."""

    categorical_features: Any
    ccp_alpha: Any
    class_weight: Any
    cv: Any
    max_depth: int | None
    max_features: float | str | None
    max_leaf_nodes: int | None
    max_surrogates: int
    min_impurity_decrease: float
    min_level_count: Any
    min_samples_leaf: float
    min_samples_split: float
    min_weight_fraction_leaf: float
    missing: str
    monotonic_cst: Any
    n_jobs: int | None
    prune_on: str
    random_state: Any
    splitter: str
    verbose: bool

    @abstractmethod
    def _read_target(
        self, y: Any, weights: Weights | None, n_rows: int
    ) -> tuple[Target, Costs]: ...

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, random_state: Any
    ) -> Problem:
        _sklearn.validate_parameters(self)
        table, schema = learn_schema(X, self.categorical_features, self.n_jobs)
        n_rows, n_features = table_shape(table)
        weights = read_weights(sample_weight, n_rows)
        target, costs = self._read_target(y, weights, n_rows)
        warn_of_row_order(X, y=y, sample_weight=sample_weight)
        warn_of_target_in_table(X, y, table, schema, target)
        if target.weights is not None:
            n_rows = int(np.count_nonzero(target.weights))
        growth = self._growth(n_rows, n_features, random_state)
        return Problem(table, schema, target, costs, growth, weights)

    def _growth(self, n_rows: int, n_features: int, random_state: Any) -> Growth:
        max_features = count_features(self.max_features, n_features)
        is_random = self.splitter == "random"
        draws = is_random or max_features < n_features
        is_auto = isinstance(self.min_level_count, str)
        has_surrogates = self.missing == "surrogate"
        return Growth(
            max_depth=limit(self.max_depth),
            min_samples_split=count_rows(self.min_samples_split, n_rows),
            min_samples_leaf=count_rows(self.min_samples_leaf, n_rows),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            min_impurity_decrease=self.min_impurity_decrease,
            max_leaf_nodes=limit(self.max_leaf_nodes),
            max_features=max_features,
            is_random=is_random,
            monotonic_cst=read_constraints(self.monotonic_cst),
            seed=_draw_seed(random_state) if draws else 0,
            min_level_count=None if is_auto else limit(self.min_level_count),
            max_surrogates=limit(self.max_surrogates) if has_surrogates else None,
            prune_on=self.prune_on,
        )

    def _with_folds(self, problem: Problem, data: tuple[Any, Any, Any]) -> Problem:
        """Add the folds of ``cv``. ``data`` is the caller's X, y and groups."""
        n_rows, _ = table_shape(problem.table)
        random = check_random_state(self.random_state or 0)
        n_folds, pairs = split_rows(self.cv, data, problem.target, n_rows, random)
        folds = (self._fold(problem, *pair) for pair in pairs)
        return problem._replace(folds=folds, n_folds=n_folds)

    def _fold(self, problem: Problem, train: Rows, test: Rows) -> Fold:
        """Set up the fit that the ``train`` rows would get. A repeat is a weight."""
        target, given, n_rows = problem.target, problem.given_weights, len(train)
        weights, overall = target.weights, problem.costs.class_weights
        if target.classes is not None and overall is not None:
            codes: NDArray[Any] = target.values.reshape(len(target.classes), -1)
            own = None if given is None else given[train]
            of_class = weigh_classes(
                self.class_weight, target.classes, codes[:, train], own
            )
            if not all(map(np.array_equal, of_class, overall)):
                weights = weigh_rows(of_class, codes, given)
        if weights is not None:
            n_rows = int(np.count_nonzero(weights[train]))
        if (train[1:] == train[:-1]).any():
            repeats = np.bincount(train, minlength=table_shape(problem.table)[0])
            weights = np.multiply(
                repeats, 1 if weights is None else weights, dtype=float
            )
            train = np.unique(train)
        growth = problem.growth._replace(
            min_samples_split=count_rows(self.min_samples_split, n_rows),
            min_samples_leaf=count_rows(self.min_samples_leaf, n_rows),
        )
        return Fold(train, test, None if weights is target.weights else weights, growth)


def _draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**63, dtype=np.uint64))
