"""Hypothesis strategies that add levels, surrogates or costs to a problem."""

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

import reference
from problems import (
    PLAIN_WEIGHTS,
    WHOLE_TARGETS,
    arrays,
    or_missing,
    plain_features,
    problems,
    seeds,
    steps,
)

UNCONSTRAINED = ("plain", "several_outputs")
# No row is so light, or target so remote, that its side changes no gain noticeably.
MODERATE = {
    "weights": [*PLAIN_WEIGHTS, st.just(0.3), steps(8, 0.1), st.floats(0.01, 100)],
    "targets": [*WHOLE_TARGETS, steps(12, 0.1), steps(5, 1.0, 1e8), steps(6, 1e-100)],
}
# Labels that are not their own positions.
LEVELS = or_missing([steps(count, 3.0, 2.0) for count in (5, 6, 3, 2)])


def with_column(problem, column, position, is_levels):
    X = np.insert(problem.X, position, column, axis=1)
    level_columns = problem.params.get("categorical_features", [])
    level_columns = [c + (c >= position) for c in level_columns]
    params = {"categorical_features": level_columns + [position] * is_levels}
    if directions := problem.params.get("monotonic_cst"):
        params["monotonic_cst"] = np.insert(directions, position, 0).tolist()
    return problem.with_data(X=X).with_params(**params)


@st.composite
def with_levels(draw, plain_problems):
    problem = draw(plain_problems)
    for _ in range(draw(st.integers(1, 2))):
        column = draw(arrays(LEVELS, len(problem.y)))
        position = draw(st.integers(0, problem.X.shape[1]))
        problem = with_column(problem, column, position, is_levels=True)
    # Without rivals, the levels are split at every node.
    if draw(st.booleans()):
        problem.X[:, number_columns(problem)] = 0
    return problem.with_params(min_level_count=draw(st.sampled_from([1, "auto", 3, 5])))


def number_columns(problem):
    level_columns = problem.params.get("categorical_features", [])
    return [c for c in range(problem.X.shape[1]) if c not in level_columns]


@st.composite
def with_surrogates(draw, other_problems):
    """Flawed copies of columns make good surrogates, and gaps give them work."""
    problem = draw(other_problems)
    rng = np.random.default_rng(draw(seeds))
    for _ in range(draw(st.integers(1, 2))):
        source = draw(st.integers(0, problem.X.shape[1] - 1))
        column = problem.X[:, source] * draw(st.sampled_from([1, -1]))
        flawed = np.where(
            rng.random(len(column)) < 0.2, rng.permutation(column), column
        )
        position = draw(st.integers(0, problem.X.shape[1]))
        is_levels = source not in number_columns(problem)
        problem = with_column(problem, flawed, position, is_levels)
    problem.X[rng.random(problem.X.shape) < draw(st.sampled_from([0.15, 0]))] = np.nan
    max_surrogates = draw(st.sampled_from([5, 2, 1, 0]))
    return problem.with_params(missing="surrogate", max_surrogates=max_surrogates)


@st.composite
def with_costs(draw, other_problems):
    """Priors, losses or both, for a classifier with one output."""
    problem = draw(other_problems)
    n_classes = len(np.unique(problem.y))
    assume(n_classes > 1)
    rng = np.random.default_rng(draw(seeds))
    odds = rng.integers(1, 6, n_classes)
    losses = rng.choice([0, 0.3, 1, 1, 2, 5], (n_classes, n_classes))
    np.fill_diagonal(losses, 0)
    assume(losses.any(axis=1).all())
    priors = {"priors": (odds / odds.sum()).tolist()}
    loss_matrix = {"loss_matrix": losses.tolist()}
    costs = draw(st.sampled_from([priors | loss_matrix, priors, loss_matrix]))
    assume(not ("priors" in costs and "class_weight" in problem.params))
    return problem.with_params(**costs)


@st.composite
def with_feature_costs(draw, other_problems):
    """Few distinct costs, so that columns share them, and gains over them often tie."""
    problem = draw(other_problems)
    costs = draw(arrays([steps(2, 1.0, 1.0), steps(6, 0.5, 0.5)], problem.X.shape[1]))
    return problem.with_params(feature_costs=costs.tolist())


def moderate_problems(**parts):
    return problems(**MODERATE | {"variants": UNCONSTRAINED} | parts)


def tables_of_any_kind(**parts):
    """With or without levels, and with or without surrogates."""
    numbers = moderate_problems(features=plain_features, **parts)
    either = numbers | with_levels(numbers)
    return either | with_surrogates(either)


def costly_problems(**parts):
    classes = {"criteria": reference.CLASSIFICATION[:2], "variants": ["plain"]}
    return with_costs(tables_of_any_kind(**classes | parts))


@st.composite
def prunable_problems(draw, **parts):
    problem = draw(tables_of_any_kind(**parts) | costly_problems(**parts))
    return problem.with_params(prune_on=draw(st.sampled_from(["error", "impurity"])))
