"""Turning an estimator's parameters and the caller's data into a `Problem`.

``settings`` is any object with a tree's parameters as attributes, already validated.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

from cartrs._data._matrix import table_shape
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._weights import Weights, read_weights, weigh_classes, weigh_rows
from cartrs._fit._costs import Costs
from cartrs._fit._folds import Rows, split_rows
from cartrs._fit._growth import (
    Growth,
    count_features,
    count_rows,
    limit,
    read_constraints,
    read_feature_costs,
)
from cartrs._fit._leakage import warn_of_target_in_table
from cartrs._fit._problem import Fold, Problem
from cartrs._model._exposure import as_rates
from cartrs._model._schema import Schema, learn_schema
from cartrs._model._survival import GrowingSurvival
from cartrs._model._task import Target

# Takes y, the sample weights and the number of rows.
TargetReader: TypeAlias = Callable[[Any, Weights | None, int], tuple[Target, Costs]]


def read_problem(
    settings: Any,
    read_target: TargetReader,
    X: Any,
    y: Any,
    sample_weight: Any,
    random_state: Any,
    exposure: Any = None,
) -> Problem:
    """Convert and check the data, and size the stopping rules to it."""
    table, schema = learn_schema(X, settings.categorical_features, settings.n_jobs)
    n_rows, n_features = table_shape(table)
    weights = read_weights(sample_weight, n_rows)
    target, costs = read_target(y, weights, n_rows)
    warn_of_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
    warn_of_target_in_table(X, y, table, schema, target)
    target = as_rates(target, exposure)
    growth = read_growth(
        settings, target.n_weighted_rows, n_features, random_state, schema
    )
    return Problem(table, schema, target, costs, growth, weights)


def read_growth(
    settings: Any,
    n_rows: int,
    n_features: int,
    random_state: Any,
    schema: Schema,
) -> Growth:
    """Read how a tree grows, on this many rows of positive weight."""
    max_features = count_features(settings.max_features, n_features)
    draws = settings.splitter == "random" or max_features < n_features
    is_auto = isinstance(settings.min_level_count, str)
    has_surrogates = settings.missing == "surrogate"
    return Growth(
        max_depth=limit(settings.max_depth),
        min_samples_split=count_rows(settings.min_samples_split, n_rows),
        min_samples_leaf=count_rows(settings.min_samples_leaf, n_rows),
        min_weight_fraction_leaf=settings.min_weight_fraction_leaf,
        min_impurity_decrease=settings.min_impurity_decrease,
        max_leaf_nodes=limit(settings.max_leaf_nodes),
        max_features=max_features,
        splitter=settings.splitter,
        monotonic_cst=read_constraints(settings.monotonic_cst, schema, n_features),
        seed=draw_seed(random_state) if draws else 0,
        min_level_count=None if is_auto else limit(settings.min_level_count),
        max_surrogates=limit(settings.max_surrogates) if has_surrogates else None,
        prune_on=settings.prune_on,
        ccp_alpha=0.0 if isinstance(settings.ccp_alpha, str) else settings.ccp_alpha,
        time_limit=settings.time_limit,
        feature_costs=read_feature_costs(
            settings.feature_costs, schema.header, n_features
        ),
    ).before_shrinking(settings.shrinkage)


def check_splitter(settings: Any) -> None:
    """Refuse settings that the splitter would ignore. The engine refuses the rest."""
    is_optimal = settings.splitter == "optimal"
    if settings.time_limit is not None and not is_optimal:
        raise ValueError(
            f"time_limit needs splitter='optimal', not splitter={settings.splitter!r}."
        )
    if is_optimal and isinstance(settings.ccp_alpha, str):
        raise ValueError(
            f"splitter='optimal' does not support ccp_alpha={settings.ccp_alpha!r}, "
            "since each alpha has its own optimal tree. Give a number, or try several "
            "with GridSearchCV."
        )


def with_folds(settings: Any, problem: Problem, data: tuple[Any, Any, Any]) -> Problem:
    """Add the folds of ``cv``. ``data`` is the caller's X, y and groups."""
    n_rows, _ = table_shape(problem.table)
    random = check_random_state(settings.random_state or 0)
    n_folds, pairs = split_rows(settings.cv, data, problem.target, n_rows, random)
    folds = (_fold(settings, problem, *pair) for pair in pairs)
    return problem._replace(
        folds=folds,
        n_folds=n_folds,
        chooses_alpha=isinstance(settings.ccp_alpha, str),
        shrinkages=_shrinkages_to_try(settings.shrinkage, problem),
    )


def _shrinkages_to_try(shrinkage: float | str, problem: Problem) -> tuple[float, ...]:
    """Double from where a split of two rows is trusted to where the root's is not.

    Zero is left out, so that no probability is ever zero.
    """
    if not isinstance(shrinkage, str):
        return (float(shrinkage),)
    n_rows = problem.target.n_weighted_rows
    return tuple(2.0**power for power in range(-6, n_rows.bit_length() + 4))


def _fold(settings: Any, problem: Problem, train: Rows, test: Rows) -> Fold:
    """Set up the fit that the ``train`` rows would get if they were all the data."""
    target, given, n_rows = problem.target, problem.given_weights, len(train)
    weights, overall = target.weights, target.task.class_weights
    if isinstance(target.task, GrowingSurvival) and not target.values[train].any():
        raise ValueError(
            "One fold of cv holds out every event, which leaves none to fit. Give "
            "folds that share the events, or numbers for ccp_alpha and shrinkage."
        )
    if overall is not None:  # "balanced" depends on which rows are in the fold.
        codes = target.by_output
        own = None if given is None else given[train]
        of_class = weigh_classes(
            settings.class_weight, target.task.classes, codes[:, train], own
        )
        if not all(map(np.array_equal, of_class, overall)):
            weights = weigh_rows(of_class, codes, given)
    if weights is not None:
        n_rows = int(np.count_nonzero(weights[train]))
    if (train[1:] == train[:-1]).any():  # A row that is listed twice weighs double.
        repeats = np.bincount(train, minlength=table_shape(problem.table)[0])
        weights = np.multiply(repeats, 1 if weights is None else weights, dtype=float)
        train = np.unique(train)
    growth = problem.growth._replace(
        min_samples_split=count_rows(settings.min_samples_split, n_rows),
        min_samples_leaf=count_rows(settings.min_samples_leaf, n_rows),
    )
    return Fold(train, test, None if weights is target.weights else weights, growth)


def draw_seed(random_state: Any) -> int:
    """Take the engine's seed from a ``random_state``."""
    return int(check_random_state(random_state).randint(2**63, dtype=np.uint64))
