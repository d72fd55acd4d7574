"""Figures that are in print."""

import numpy as np
import pytest

from cartrs import DecisionTreeRegressor
from rpart_cases import CASES, load


def printed(figures, decimals=6):
    return pytest.approx(figures, abs=0.5 * 10**-decimals)


def test_kyphosis_with_the_defaults_of_rpart():
    model = CASES["kyphosis"].fit().prune(cp=0.01)
    table = model.pruning_table_
    assert table["cp"] == printed([0.176471, 0.019608, 0.01])
    assert table["n_leaves"].tolist() == [1, 2, 5]
    assert table["rel_error"] == printed([1, 0.823529, 0.764706])

    _, surrogate = model.model_.questions(0)
    assert model.feature_names_in_[surrogate.feature] == "Number"
    assert surrogate.threshold == 6.5
    assert (surrogate.agreement, surrogate.adjusted) == printed((0.802469, 0.157895))


def test_log_salaries_of_hitters_in_three_leaves():
    X, salary, _ = load("hitters")
    model = DecisionTreeRegressor().fit(X[["Years", "Hits"]], np.log(salary))
    tree = model.prune(n_leaves=3).tree_
    assert tree.feature.tolist() == [0, -2, 1, -2, -2]
    assert tree.threshold[[0, 2]].tolist() == [4.5, 117.5]
    assert tree.value[[1, 3, 4], 0, 0] == printed([5.107, 5.998, 6.740], decimals=3)
