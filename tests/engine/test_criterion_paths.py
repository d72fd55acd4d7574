"""Each criterion's special ways of summing and bounding give the exact tree."""

import numpy as np
import pytest
from scipy import sparse

from budget import combinations
from compare import (
    assert_as_a_full_scan,
    assert_equivalent,
    assert_identical,
    assert_matches_reference,
)
from problems import Problem

WEIGHTS = {
    "none": lambda rng, n: None,
    "counts": lambda rng, n: rng.integers(1, 5, n).astype(float),
    "largest_counts": lambda rng, n: rng.choice([1.0, 65_535.0], n),
    "past_counts": lambda rng, n: rng.choice([1.0, 65_536.0], n),
    "fractions": lambda rng, n: rng.uniform(0.1, 2, n),
    "wide": lambda rng, n: 2.0 ** rng.integers(-40, 40, n),
}
QUANTILES = [
    {"criterion": "absolute_error"},
    {"criterion": "quantile", "quantile": 0.9},
]


def assert_is_the_reference(problem):
    assert_matches_reference(problem.fit(), problem.reference_grower().grow())


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_many_classes(criterion, weights):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(45, 2))
    y = rng.permutation(np.arange(45) % 14)
    params = {"criterion": criterion, "max_depth": 2}
    assert_is_the_reference(Problem(X, y, WEIGHTS[weights](rng, 45), params))


@pytest.mark.parametrize("n_classes", [2, 3, 12, None])
@pytest.mark.parametrize("weights", ["counts", "largest_counts"])
def test_whole_weights_act_as_any_others(n_classes, weights):
    """The largest counts of 70,000 rows sum to more than 32 bits."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_000, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(size=len(X))
    criterion = "gini" if n_classes else "squared_error"
    y = np.floor(y).astype(int) % n_classes if n_classes else y
    params = {"criterion": criterion, "max_depth": 7}
    whole = Problem(X, y, WEIGHTS[weights](rng, len(X)), params)
    model = whole.fit()
    eighths = whole.with_data(sample_weight=whole.sample_weight / 8).fit()
    np.testing.assert_array_equal(model.tree_.threshold, eighths.tree_.threshold)
    assert model.tree_.value == pytest.approx(eighths.tree_.value, rel=1e-12)


def many_outputs(rng, n_rows, criterion):
    """More outputs than a vector holds, unlike in size, with a constant one."""
    if criterion in ("gini", "entropy"):
        y = rng.integers(rng.integers(2, 4, 19), size=(n_rows, 19))
        y[:, 3] = 1
        return y
    y = rng.normal(size=(n_rows, 19)) * 2.0 ** rng.integers(-2, 2, 19)
    if criterion == "poisson":
        y = np.where(rng.random(y.shape) < 0.1, 0, abs(y))
    y[:, 3] = 1e300
    y[:, 17] += 1e9
    return y


SUMMED = ["squared_error", "poisson", "gini", "entropy"]


@pytest.mark.parametrize("criterion", SUMMED)
@pytest.mark.parametrize(
    ("weights", "options"),
    combinations(
        WEIGHTS,
        [
            {},
            {"missing": "surrogate"},
            {"categorical_features": [0], "min_level_count": 1},
        ],
    ),
)
def test_many_outputs(weights, options, criterion):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(4, size=16), rng.normal(size=16)])
    X[rng.random(X.shape) < 0.2] = np.nan
    params = {"criterion": criterion, "max_depth": 2} | options
    y = many_outputs(rng, 16, criterion)
    assert_is_the_reference(Problem(X, y, WEIGHTS[weights](rng, 16), params))


@pytest.mark.parametrize("criterion", SUMMED)
def test_many_outputs_in_any_order_and_layout(criterion):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((500, 4)) < 0.6, 0, rng.normal(size=(500, 4)))
    y, weights = many_outputs(rng, 500, criterion), rng.uniform(0.1, 2, 500)
    problem = Problem(X, y, weights, {"criterion": criterion})
    model = problem.fit()
    assert_identical(problem.with_rows(rng.permutation(500)).fit(), model)
    assert_identical(problem.with_data(y=np.asfortranarray(problem.y)).fit(), model)
    assert_equivalent(problem.with_data(X=sparse.csc_array(X)).fit(), model)


@pytest.mark.parametrize(
    ("criterion", "n_outputs", "weights", "min_samples_leaf"),
    combinations(SUMMED, [1, 3], WEIGHTS, [1, 9]),
)
def test_estimating_every_subset_at_once(
    criterion, n_outputs, weights, min_samples_leaf
):
    rng = np.random.default_rng(0)
    X, y = (np.arange(32.0) % 7)[:, None], rng.integers(4, size=(32, n_outputs))
    params = {"criterion": criterion, "max_depth": 1, "min_level_count": 1}
    params |= {"categorical_features": [0], "min_samples_leaf": min_samples_leaf}
    assert_is_the_reference(Problem(X, y.squeeze(), WEIGHTS[weights](rng, 32), params))


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_outputs_of_more_classes_than_lanes_hold(criterion):
    rng = np.random.default_rng(0)
    y = np.column_stack([np.arange(40) % 34, rng.integers(3, size=40)])
    params = {"criterion": criterion, "max_depth": 2}
    assert_is_the_reference(Problem(rng.normal(size=(40, 2)), y, None, params))


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("criterion", ["entropy", "poisson", "absolute_error"])
def test_flags_whose_zeros_are_skipped(criterion, missing):
    rng = np.random.default_rng(0)
    X = rng.choice([0, 1, 2, np.nan], size=(60, 4), p=[0.88, 0.05, 0.02, 0.05])
    y = rng.integers(6, size=60)
    params = {"criterion": criterion, "missing": missing}
    assert_is_the_reference(Problem(X, y, rng.uniform(0.1, 2, 60), params))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_gap_in_a_later_output_is_reported_by_its_row(order):
    y = np.zeros((5, 3), order=order)
    y[4, 1] = np.nan
    with pytest.raises(ValueError, match="NaN in row 4"):
        Problem(np.eye(5), y, params={"criterion": "squared_error"}).fit()


@pytest.mark.parametrize(
    ("params", "weights", "n_values"), combinations(QUANTILES, WEIGHTS, [2, 4, 1000])
)
def test_quantiles_choose_among_subsets(params, weights, n_values):
    """Few values give many ties, and nodes in which no subset gains."""
    rng = np.random.default_rng(n_values)
    X = (np.arange(24) % 7)[:, None].astype(float)
    y = np.floor(rng.random(24) ** 2 * n_values)
    params = params | {"categorical_features": [0], "min_level_count": 1}
    assert_is_the_reference(Problem(X, y, WEIGHTS[weights](rng, 24), params))


@pytest.mark.parametrize("criterion", ["gini", "absolute_error"])
def test_the_most_even_subset_is_chosen_when_none_gains(criterion):
    sizes = [3, 1, 2, 1, 5, 2, 1]
    X = np.arange(7.0).repeat(np.multiply(sizes, 2))[:, None]
    params = {"criterion": criterion, "categorical_features": [0], "min_level_count": 1}
    assert_is_the_reference(Problem(X, np.arange(len(X)) % 2, params=params))


@pytest.mark.parametrize(
    ("params", "weights", "power"), combinations(QUANTILES, WEIGHTS, [1, 9])
)
def test_the_screen_for_quantiles(params, weights, power):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_500, 8))
    y = (0.3 * X[:, 0] + rng.normal(size=len(X))) ** power
    X[rng.random(X.shape) < np.linspace(0, 0.2, 8)] = np.nan
    assert_as_a_full_scan(Problem(X, y, WEIGHTS[weights](rng, len(X)), params))
