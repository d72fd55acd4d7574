"""Where no cut gains anything, the most even one wins, so trees stay shallow."""

import numpy as np
import pytest

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from compare import assert_same_splits
from strategies import STRATEGIES, searching_by


@pytest.mark.parametrize("params", [{}, {"criterion": "quantile", "quantile": 0.3}])
def test_mostly_zero_amounts_grow_no_chain(params):
    rng = np.random.default_rng(0)
    X, y = (
        rng.random((20_000, 5)),
        rng.gamma(2, size=20_000) * (rng.random(20_000) > 0.9),
    )
    model = DecisionTreeRegressor(**{"criterion": "absolute_error"} | params).fit(X, y)
    assert model.get_depth() < 100
    assert model.score(X, y) == 1


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_pairs_that_cancel_are_halved(criterion, strategy):
    X, y = np.repeat(np.arange(256), 2)[:, None], np.tile([0, 1], 256)
    with searching_by(strategy):
        model = DecisionTreeClassifier(criterion=criterion).fit(X, y)
    assert (model.tree_.threshold[0], model.get_depth()) == (127.5, 8)


def test_evenness_is_by_weight():
    X, y = np.repeat(np.arange(6), 2)[:, None], np.tile([0, 1], 6)
    weights = np.repeat([5, 1, 1, 1, 1, 1], 2)
    model = DecisionTreeClassifier().fit(X, y, weights)
    assert model.tree_.threshold[0] == 0.5
    repeated = DecisionTreeClassifier().fit(X.repeat(weights, 0), y.repeat(weights))
    assert_same_splits(model, repeated)


def test_many_levels_that_gain_nothing_are_halved():
    X, y = np.repeat(np.arange(512), 2)[:, None], np.tile([0, 1], 512)
    model = DecisionTreeClassifier(categorical_features=[0], min_level_count=1)
    assert model.fit(X, y).get_depth() == 9
