"""Each quick way to search or to predict gives what the plain way does."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from budget import combinations
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from compare import assert_as_a_full_scan, assert_same_splits
from large_problems import BINNED_TARGETS, SINGLE_NUMBER_TARGETS, TARGETS, problem_on
from problems import Problem
from strategies import searching_by

SHAPE = (400, 19)


def smooth(rng):
    return rng.normal(size=SHAPE).astype(np.float32)


def tied(rng):
    """Many columns make each bipartition, and by equal margins."""
    return rng.integers(4, size=SHAPE).astype(float)


def gappy(rng):
    X = rng.normal(size=SHAPE)
    X[np.abs(X) > 2] *= np.inf
    return np.where(rng.random(SHAPE) < np.linspace(0, 0.3, SHAPE[1]), np.nan, X)


def sparse_flags(rng):
    """Cuts that set missing rows apart tie with those between values."""
    return rng.choice([0.0, 1.0, np.nan], SHAPE)


def extreme(rng):
    """Margins that underflow, and ranges that overflow."""
    return rng.uniform(-1, 1, SHAPE) * rng.choice([1e-320, 1e-10, 1.7e308], SHAPE)


TABLES = [smooth, tied, gappy, sparse_flags, extreme]
LIMITS = [{}, {"min_samples_leaf": 2}, {"missing": "surrogate"}, {"max_features": 7}]


@pytest.mark.parametrize(
    ("table", "target", "limits", "is_weighted"),
    combinations(TABLES, TARGETS, LIMITS, [False, False, True]),
)
def test_full_trees_of_many_columns(table, target, limits, is_weighted):
    problem = problem_on(table, target).with_params(random_state=0, **limits)
    weights = np.resize([1.0, 2.0, 0.5], SHAPE[0]) if is_weighted else None
    assert_as_a_full_scan(problem.with_data(sample_weight=weights))


@pytest.mark.parametrize(
    ("table", "target"), combinations(TABLES, SINGLE_NUMBER_TARGETS)
)
def test_full_trees_with_some_columns_constrained(table, target):
    directions = np.resize([1, 0, 0, -1, 0], SHAPE[1])
    assert_as_a_full_scan(
        problem_on(table, target).with_params(monotonic_cst=directions)
    )


@pytest.mark.parametrize(
    ("target", "options"),
    combinations(
        BINNED_TARGETS, [{}, {"missing": "surrogate"}, {"min_samples_leaf": 900}]
    ),
)
def test_refining_a_weak_signal(target, options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120_000, 3))
    params, make_target = TARGETS[target]
    y = make_target(0.01 * X[:, 0] + 0.5 * rng.normal(size=len(X)))
    X[rng.random(len(X)) < 0.1, 1] = np.nan
    problem = Problem(X, y, params=params | options | {"max_depth": 2})
    with searching_by("default") as search:
        problem.fit()
    assert search.effort()["refined_columns"] > 0
    assert_as_a_full_scan(problem)


@pytest.mark.parametrize(
    ("target", "limits", "min_level_count"), combinations(TARGETS, LIMITS, [1, "auto"])
)
def test_the_screen_for_levels(target, limits, min_level_count):
    def levels(rng):
        """Up to the most that are screened, and more."""
        X = rng.integers([2, 5, 13, 17, 63, 90, 500], size=(700, 7))
        return np.where(rng.random(X.shape) < np.resize([0, 0.1], 7), np.nan, X)

    problem = problem_on(levels, target).with_params(
        categorical_features=list(range(6)), min_level_count=min_level_count, **limits
    )
    assert_as_a_full_scan(problem.with_params(random_state=0))


@pytest.mark.parametrize(
    ("target", "limits", "is_weighted"),
    combinations(["two_labels", "two_means", "two_rates"], LIMITS, [False, True]),
)
def test_the_screen_for_sparse_columns(target, limits, is_weighted):
    def mostly_zeros(rng):
        X = rng.normal(size=(300, 40)).round(1) * (rng.random((300, 40)) < 0.1)
        X[::50, 3] = np.nan
        return X

    weights = np.resize([1.0, 0.01, 7.3], 300) if is_weighted else None
    dense = problem_on(mostly_zeros, target).with_data(sample_weight=weights)
    dense = dense.with_params(random_state=0, **limits)
    assert_same_splits(dense.with_data(X=sparse.csc_array(dense.X)).fit(), dense.fit())


def test_counting_classes_in_the_largest_presorted_node():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2**16 - 1, 3))
    y = np.where(X[:, 1] > 3.5, rng.integers(1, 6, len(X)), 0)
    problem = Problem(X, y, params={"criterion": "gini", "max_depth": 2})
    with searching_by("screened"):
        assert_as_a_full_scan(problem)


@pytest.mark.parametrize("n_levels", [300, 70_000])
def test_levels_too_many_for_bins_or_for_ranks(n_levels):
    rng = np.random.default_rng(0)
    levels = rng.permutation(np.arange(80_000) % n_levels)
    X = np.column_stack([levels, rng.normal(size=len(levels))])
    y = np.sin(levels) + X[:, 1] + rng.normal(size=len(levels))
    tree = DecisionTreeRegressor(
        max_depth=7, categorical_features=[0], min_level_count=1
    )
    with searching_by("on_demand"):
        read_from_the_table = tree.fit(X, y).apply(X)
    assert np.array_equal(tree.fit(X, y).apply(X), read_from_the_table)


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("layout", ["C", "F", "float32", "frame"])
def test_a_batch_reaches_the_leaves_that_its_rows_do_singly(layout, missing):
    rng = np.random.default_rng(0)

    def draw(n_rows, n_unseen):
        X = rng.normal(size=(n_rows, 1)) + rng.normal(size=(n_rows, 4))
        X[:, 2:] = np.floor((np.tanh(X[:, 2:]) + 1) * (np.array([3, 400]) + n_unseen))
        X[rng.random(X.shape) < 0.15] = np.nan
        if layout == "frame":
            return pd.DataFrame(X).add_prefix("x")
        return np.asfortranarray(X) if layout == "F" else X.astype(dtype)

    dtype = np.float32 if layout == "float32" else np.float64
    X, new = draw(3000, n_unseen=0), draw(600, n_unseen=1)
    tree = DecisionTreeClassifier(
        missing=missing, categorical_features=[2, 3], min_level_count=1
    ).fit(X, rng.integers(2, size=len(X)))
    singly = [tree.apply(new[row : row + 1])[0] for row in range(len(new))]
    assert tree.apply(new).tolist() == singly
