"""Columns and weights that defeat binning, on enough rows to be binned."""

import numpy as np
import pytest

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

N_ROWS = 20_000
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(N_ROWS, 2))
Y = (X[:, 0] * X[:, 1] + RANDOM.normal(size=N_ROWS) > 0) + 1.0 * (X[:, 0] > 1)

pytestmark = pytest.mark.parametrize(
    "tree",
    [
        DecisionTreeClassifier(max_depth=4),
        DecisionTreeRegressor(max_depth=4),
        DecisionTreeRegressor(max_depth=4, criterion="absolute_error"),
    ],
    ids=repr,
)


def leaves(tree, X, y=Y, weights=None):
    return tree.fit(X, y, weights).apply(X)


@pytest.mark.parametrize(
    "added", [7.0, np.nan, np.inf, X], ids=["7", "nan", "inf", "X"]
)
def test_constant_missing_and_duplicated_columns_add_nothing(tree, added):
    wider = np.c_[X, np.broadcast_to(added, X.shape)]
    assert np.array_equal(leaves(tree, X), leaves(tree, wider))
    assert tree.tree_.feature.max() == 1


def test_such_columns_alone_give_one_leaf(tree):
    assert not leaves(tree, np.broadcast_to([7.0, np.nan], X.shape)).any()


def test_sorted_rows_give_the_same_tree(tree):
    order = X[:, 0].argsort()
    assert np.array_equal(leaves(tree, X)[order], leaves(tree, X[order], Y[order]))


def test_one_huge_outlier_is_only_the_largest_value(tree):
    x = X[:, :1]
    assert np.array_equal(
        leaves(tree, x), leaves(tree, np.where(x < x.max(), x, 1e308))
    )


def test_a_few_values_are_told_from_a_crowd_of_ties(tree):
    x = np.zeros((N_ROWS, 1))
    x[[9, 9999, 19999], 0] = -5e-324, 5e-324, 1e-323
    y = (x[:, 0] != 0) & (x[:, 0] < 1e-323)
    assert np.array_equal(tree.fit(x, y).predict(x), y)


def test_light_rows_still_count_among_themselves(tree):
    x = np.arange(N_ROWS)[:, None]
    weights = np.logspace(-15, 15, N_ROWS)
    y = np.digitize(x[:, 0], [100, N_ROWS // 2, N_ROWS - 100])
    assert np.array_equal(tree.fit(x, y, weights).predict(x).round(9), y)
