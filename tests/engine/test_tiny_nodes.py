"""Nodes of up to 32 rows are searched all columns at once, and as a scan would."""

import numpy as np
import pytest

from budget import combinations
from compare import assert_identical
from problems import Problem
from strategies import searching_by

N_ROWS = 400


def continuous(rng, n_columns):
    return rng.normal(size=(N_ROWS, n_columns))


def few_values(rng, n_columns):
    return rng.integers(4, size=(N_ROWS, n_columns)).astype(float)


def repeated_columns(rng, n_columns):
    X = continuous(rng, n_columns).round(1)
    return X[:, rng.integers(3, size=n_columns)] * rng.choice([-1, 2], n_columns)


def gaps_and_infinities(rng, n_columns):
    X = continuous(rng, n_columns).round(1)
    X[np.abs(X) > 3] *= np.inf
    return np.where(rng.random(X.shape) < rng.random(n_columns) ** 3, np.nan, X)


def alike_in_float32(rng, n_columns):
    return 1e9 + continuous(rng, n_columns)


TABLES = [
    continuous,
    few_values,
    repeated_columns,
    gaps_and_infinities,
    alike_in_float32,
]
TARGETS = {
    "two classes": ("gini", lambda noise: noise > 0),
    "three classes": ("gini", lambda noise: np.digitize(noise, [-0.5, 0.5])),
    "many classes": ("gini", lambda noise: np.floor(4 * noise).astype(int)),
    "numbers": ("squared_error", lambda noise: noise),
    "whole numbers": ("squared_error", np.round),
    "numbers of all sizes": ("squared_error", lambda noise: np.exp(20 * noise)),
}
WEIGHTS = {
    "none": lambda rng: None,
    "whole": lambda rng: rng.integers(1, 5, N_ROWS),
    "whole and uneven": lambda rng: rng.choice([1, 3000], N_ROWS),
    "real": lambda rng: rng.uniform(0.5, 2, N_ROWS),
    "real and uneven": lambda rng: 10 ** rng.uniform(0, 4, N_ROWS),
}
GROWTH = [
    {},
    {"min_samples_leaf": 3},
    {"min_impurity_decrease": 1e-3},
    {"max_features": 0.6, "random_state": 0},
    {"max_leaf_nodes": 120},
]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("n_columns", "growth"), combinations([16, 3, 37], GROWTH))
def test_the_tree_is_that_of_a_scan(table, target, weights, n_columns, growth):
    rng = np.random.default_rng(0)
    criterion, make_target = TARGETS[target]
    problem = Problem(
        table(rng, n_columns),
        make_target(rng.normal(size=N_ROWS)),
        WEIGHTS[weights](rng),
        {"criterion": criterion, **growth},
    )
    with searching_by("presorted"):
        scanned = problem.fit()
    with searching_by("default") as search:
        assert_identical(problem.fit(), scanned)
    # Many classes are screened only if their weights can be counted.
    if not (target == "many classes" and weights.startswith("real")):
        assert search.effort()["columns_ruled_out_by_bipartitions"] > 0
