"""Subsets of more levels than the exact reference can try."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import xlogy

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from large_problems import TARGETS
from problems import Problem

# For these, ordering the levels by their means is exact.
ORDERABLE = ["two_classes", "skewed_numbers", "counts"]
OTHERS = [target for target in TARGETS if target not in ORDERABLE]


def level_problem(target, n_levels, seed, has_missing=False, rows_per_level=6):
    rng = np.random.default_rng(seed)
    n_groups = n_levels + has_missing
    groups = rng.integers(n_groups, size=rows_per_level * n_groups)
    groups[:n_groups] = np.arange(n_groups)
    params, make_target = TARGETS[target]
    y = make_target(
        rng.normal(0, 0.7, n_groups)[groups] + rng.normal(0, 0.5, len(groups))
    )
    X = np.where(groups < n_levels, groups, np.nan)[:, None]
    stump = {"max_depth": 1, "categorical_features": [0], "min_level_count": 1}
    return Problem(X, y, rng.uniform(0.5, 2, len(y)), params | stump)


def output_losses(problem, y, total):
    """One output's loss in each subset; `total` sums columns over the subsets."""
    criterion, weight = problem.params["criterion"], total(np.ones((len(y), 1)))
    if problem.classifies:
        counts = total(y[:, None] == np.unique(y))
        if criterion == "gini":
            return (counts * (1 - counts / weight)).sum(axis=1)
        return -xlogy(counts, counts / weight).sum(axis=1)
    y = y[:, None]
    if criterion == "squared_error":
        centred = y - y.mean()
        return (total(centred**2) - total(centred) ** 2 / weight).ravel()
    if criterion == "poisson":
        losses = total(xlogy(y, y)) - xlogy(total(y), total(y) / weight)
        return np.where(total(y) > 0, losses, np.inf).ravel()
    errors, level = y - np.unique(y), problem.params.get("quantile", 0.5)
    return total(np.maximum(level * errors, (level - 1) * errors)).min(axis=1)


def groups_of(problem):
    return np.unique(problem.X[:, 0], return_inverse=True)[1]


def gains(problem, goes_left):
    """The gain of each row of `goes_left`, which has a column for each group."""
    membership = np.eye(goes_left.shape[1])[groups_of(problem)].T

    def losses(subsets):
        def total(columns):
            return subsets @ (membership * problem.sample_weight @ columns)

        outputs = problem.y.reshape(len(problem.y), -1).T
        loss = sum(output_losses(problem, y, total) for y in outputs)
        n_rows = subsets @ membership.sum(axis=1)
        return np.where(
            n_rows < problem.params.get("min_samples_leaf", 1), np.inf, loss
        )

    return losses(np.ones_like(goes_left[:1])) - losses(goes_left) - losses(~goes_left)


def gain_of_the_fit(problem):
    goes_left = np.zeros((1, groups_of(problem).max() + 1), bool)
    goes_left[0, groups_of(problem)] = problem.fit().apply(problem.X) == 1
    return gains(problem, goes_left).item()


def share_of_the_best_gain(problem):
    n_groups = groups_of(problem).max() + 1
    subsets = np.arange(1, 2 ** (n_groups - 1))[:, None] >> np.arange(n_groups) & 1
    return gain_of_the_fit(problem) / gains(problem, subsets == 1).max()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("min_samples_leaf", [1, 36])
def test_twelve_levels_and_missing_rows_are_exact(target, min_samples_leaf):
    for seed in range(3):
        problem = level_problem(target, 12, seed, has_missing=True)
        problem = problem.with_params(min_samples_leaf=min_samples_leaf)
        assert share_of_the_best_gain(problem) == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("target", ORDERABLE)
@pytest.mark.parametrize("has_missing", [False, True])
def test_ordering_is_exact_beyond_twelve_levels(target, has_missing):
    for seed in range(3):
        problem = level_problem(target, 14, seed, has_missing)
        assert share_of_the_best_gain(problem) == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("target", OTHERS)
def test_the_heuristic_comes_close_to_the_best_gain(target):
    problems = [level_problem(target, 13 + seed % 3, seed) for seed in range(6)]
    shares = list(map(share_of_the_best_gain, problems))
    assert min(shares) > 0.9
    assert np.mean(shares) > 0.98


@pytest.mark.parametrize("target", ORDERABLE)
def test_thousands_of_levels_split_as_their_means_would(target):
    problem = level_problem(target, 3_000, seed=0)
    groups, weights = groups_of(problem), problem.sample_weight
    means = np.bincount(groups, weights * problem.y) / np.bincount(groups, weights)
    encoded = problem.with_data(X=means[groups, None])
    expected = encoded.with_params(categorical_features=None).fit().predict(encoded.X)
    assert problem.fit().predict(problem.X) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("model", "n_values"),
    [
        (DecisionTreeClassifier(), 7),
        (DecisionTreeClassifier(criterion="entropy"), 3),
        (DecisionTreeRegressor(criterion="absolute_error"), 4),
    ],
    ids=str,
)
def test_thousands_of_pure_levels_need_one_leaf_for_each_value(model, n_values):
    rng = np.random.default_rng(0)
    levels = np.arange(5_000).repeat(2)
    X = pd.DataFrame({"code": [f"c{level}" for level in levels]})
    y = rng.integers(n_values, size=5_000)[levels]
    model.set_params(min_level_count=1).fit(X, y)
    assert_array_equal(model.predict(X), y)
    assert model.get_n_leaves() == n_values


def test_levels_beyond_sixteen_bits_are_told_apart():
    X = np.arange(70_000.0)[:, None]
    y = np.random.default_rng(0).integers(2, size=len(X))
    model = DecisionTreeClassifier(categorical_features=[0], min_level_count=1).fit(
        X, y
    )
    assert model.get_n_leaves() == 2
    assert_array_equal(model.predict(X), y)
