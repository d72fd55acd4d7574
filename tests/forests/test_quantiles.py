"""Quantiles at prediction time are Meinshausen's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from quantile_forest import RandomForestQuantileRegressor
from scipy import sparse

from cartrs import RandomForestRegressor
from sample_forests import REGRESSORS, numbers, raw_table

QUANTILES = [0.503, 0, 0.051, 0.949, 1]


def row_weights(forest, X, new_X, weights):
    """Each training row's share in each new row's prediction."""
    total = 0
    for tree, drawn in zip(forest, forest.estimators_samples_, strict=True):
        own = np.bincount(drawn, minlength=len(X)) if forest.bootstrap else weights
        shared = (tree.apply(new_X)[:, None] == tree.apply(X)) * own
        total = total + shared / shared.sum(axis=1, keepdims=True)
    return total / len(forest)


@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("kind", REGRESSORS)
def test_quantiles_are_those_of_the_weights_that_give_the_mean(kind, n_outputs):
    X, y = raw_table()
    y = np.column_stack([y, -(y**2)])[:, :n_outputs].squeeze()
    (X, new_X), y, weights = (X[:350], X[350:]), y[:350], np.arange(350) % 4 / 3
    forest = kind(12, min_samples_leaf=5, keep_targets=True, random_state=0)
    shares = row_weights(forest.fit(X, y, weights), X, new_X, weights)
    assert_allclose(shares @ y, forest.predict(new_X))
    expected = [
        np.quantile(y[w > 0], QUANTILES, 0, method="inverted_cdf", weights=w[w > 0]).T
        for w in shares
    ]
    assert_array_equal(forest.predict_quantiles(new_X, QUANTILES), expected)


def test_against_the_quantile_forest_package():
    """With whole-number steps and no bootstrap, both grow the same trees."""
    random = np.random.default_rng(0)
    X = random.integers(0, 3, (2000, 2))
    y = X @ [5, 1] + random.exponential(size=len(X))
    y = y.astype(np.float32)  # The package keeps no more.
    settings = {"n_estimators": 3, "bootstrap": False, "random_state": 0}
    ours = RandomForestRegressor(keep_targets=True, **settings).fit(X, y)
    theirs = RandomForestQuantileRegressor(max_samples_leaf=None, **settings).fit(X, y)
    lower, higher = (
        theirs.predict(
            X[:50], QUANTILES, interpolation=way, aggregate_leaves_first=False
        )
        for way in ("lower", "higher")
    )
    found = ours.predict_quantiles(X[:50], QUANTILES)
    assert ((found == lower) | (found == higher)).all()


def test_bootstrapped_intervals_are_like_the_packages_and_cover_new_rows():
    random = np.random.default_rng(0)
    X = random.random((3000, 3))
    y = 3 * X[:, 0] + (0.2 + X[:, 1]) * random.standard_normal(len(X))
    settings = {"n_estimators": 60, "min_samples_leaf": 15}
    ours = RandomForestRegressor(keep_targets=True, random_state=0, **settings)
    found = ours.fit(X[:2000], y[:2000]).predict_quantiles(X[2000:], [0.05, 0.95])
    expected, reseeded = (
        RandomForestQuantileRegressor(
            max_samples_leaf=None, random_state=seed, **settings
        )
        .fit(X[:2000], y[:2000])
        .predict(X[2000:], [0.05, 0.95], weighted_leaves=True)
        for seed in (0, 1)
    )
    # Ours are about as near to the package's as its own are, under another seed.
    assert abs(found - expected).mean() < 1.25 * abs(reseeded - expected).mean()
    assert 0.86 < np.mean((found[:, 0] <= y[2000:]) & (y[2000:] <= found[:, 1])) < 0.94


def test_quantiles_survive_warm_start_pickling_sparse_rows_and_edits_to_y():
    X, y = numbers()
    settings = {"keep_targets": True, "random_state": 0}
    expected = RandomForestRegressor(9, **settings).fit(X, y).predict_quantiles(X, 0.3)
    forest = RandomForestRegressor(4, warm_start=True, **settings).fit(X, y)
    forest.set_params(n_estimators=9).fit(sparse.csc_array(X), y)
    y[:] = 0
    copied = pickle.loads(pickle.dumps(forest))
    assert expected.shape == (len(X), 1)
    assert_array_equal(copied.predict_quantiles(sparse.csr_array(X), [0.3]), expected)


def test_quantiles_need_the_targets():
    X, y = numbers()
    forest = RandomForestRegressor(2, warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="keep_targets=True"):
        forest.predict_quantiles(X, [0.5])
    with pytest.raises(ValueError, match="keep_targets cannot be switched on"):
        forest.set_params(n_estimators=3, keep_targets=True).fit(X, y)


@pytest.mark.parametrize("quantiles", [[5, 95], [-0.1], [np.nan], [], [[0.5]], "mean"])
def test_bad_quantiles_are_refused_by_name(quantiles):
    X, y = numbers()
    forest = RandomForestRegressor(2, keep_targets=True).fit(X, y)
    with pytest.raises(ValueError, match="quantiles must"):
        forest.predict_quantiles(X, quantiles)


def test_the_target_of_a_row_of_no_weight_is_not_kept():
    X, y = numbers()
    forest = RandomForestRegressor(2, keep_targets=True).fit(X, y, np.arange(len(y)))
    pickled = pickle.dumps(forest)
    assert y[0].tobytes() not in pickled
    assert y[1].tobytes() in pickled


def test_keep_targets_is_heeded_by_a_warm_start_that_adds_no_trees():
    X, y = numbers()
    forest = RandomForestRegressor(2, max_depth=2, keep_targets=True, warm_start=True)
    forest.fit(X, y).set_params(keep_targets=False)
    with pytest.warns(UserWarning, match="does not fit new trees"):
        forest.fit(X, y)
    assert y.tobytes() not in pickle.dumps(forest)
    with pytest.raises(ValueError, match="keep_targets cannot be switched on"):
        forest.set_params(keep_targets=True).fit(X, y)
