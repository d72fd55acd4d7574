"""Cases that small random problems seldom reach. Each needs one piece of the engine."""

from itertools import permutations

import numpy as np
import pytest

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, _core


def test_a_limit_can_make_the_best_subset_skip_a_level():
    # In order of their means, each cut would leave one row alone.
    X, y = np.array([[0, 1, 1, 1, 1, 2]]).T, [0, 5, 5, 5, 5, 20]
    tree = DecisionTreeRegressor(categorical_features=[0], min_samples_leaf=2)
    assert tree.fit(X, y).predict([[0], [1], [2]]).tolist() == [10, 5, 10]


@pytest.mark.parametrize("y", list(permutations([-1, 0, 1])), ids=str)
def test_tied_subsets_are_settled_by_label_and_not_by_the_order_of_means(y):
    tree = DecisionTreeRegressor(categorical_features=[0], max_depth=1)
    (question,) = tree.fit([[0], [1], [2]], y).model_.questions(0)
    # Either end may go alone. The first level that differs between the two goes right.
    assert question.left_levels == ((0, 2) if y[0] == 0 else (0,))


def test_a_node_that_met_few_of_many_levels_takes_the_others_as_missing():
    common = [(0, level, 100) for level in range(1000)]
    rare = [(1, 500, 0), (1, 500, 0), (1, 999, 1)]
    *columns, y = np.transpose(common + rare)
    tree = DecisionTreeRegressor(categorical_features=[1], min_level_count=1)
    tree.fit(np.transpose(columns), y)
    found = tree.predict([[1, level] for level in range(1000)])
    assert np.flatnonzero(found).tolist() == [999]


def test_each_surrogate_is_asked_in_turn():
    x = np.arange(20.0)
    tree = DecisionTreeRegressor(missing="surrogate").fit(np.tile(x, (6, 1)).T, x > 7)
    for value in (0, 19):
        only_one_known = np.where(np.eye(6), value, np.nan)
        assert tree.predict(only_one_known).tolist() == [value > 7] * 6


@pytest.mark.parametrize("heavier", [0, 1])
def test_a_level_with_tied_votes_goes_to_the_heavier_side(heavier):
    y = np.array([heavier] * 5 + [1 - heavier] * 3)
    X = np.c_[y, [0, 0, 0, 0, 1, 1, 2, 2]]
    tree = DecisionTreeRegressor(missing="surrogate", categorical_features=[1])
    _, surrogate = tree.fit(X, y).model_.questions(0)
    assert (surrogate.left_levels, surrogate.right_levels)[heavier] == (0, 1)


def least_cost(nodes, alpha):
    cost = nodes.impurity * nodes.n_node_samples / nodes.n_node_samples[0] + alpha
    for node in np.flatnonzero(nodes.children_left > 0)[::-1]:
        below = cost[nodes.children_left[node]] + cost[nodes.children_right[node]]
        cost[node] = min(cost[node], below)
    return cost[0]


def test_pruning_is_best_where_large_branches_collapse_at_once():
    X, y = np.hsplit(np.random.default_rng(0).normal(size=(300, 3)), [2])
    tree = DecisionTreeRegressor().fit(X, y)
    table = tree.pruning_table_
    assert np.diff(table["n_leaves"]).max() > 8
    for alpha, n_leaves in zip(table["alpha"], table["n_leaves"], strict=True):
        pruned = tree.prune(alpha)
        cost = np.mean((pruned.predict(X) - y[:, 0]) ** 2) + alpha * n_leaves
        assert pruned.get_n_leaves() == n_leaves
        assert cost == pytest.approx(least_cost(tree.model_.nodes, alpha), rel=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_saved_split_may_send_everything_left(dtype):
    arrays = DecisionTreeRegressor().fit([[0], [1]], [0, 1]).model_._tree.arrays()
    arrays["threshold"][0], arrays["missing_go_to_left"][0] = np.inf, True
    X = np.array([[-np.inf], [0], [np.inf], [np.nan]] * 4, dtype)
    assert _core.Tree(arrays).apply(X, 1).tolist() == [1] * len(X)


def test_a_heavy_row_without_a_vote_leaves_the_others_their_precision():
    X = [[0, 0], [1, 1], [2, 5], [3, 2], [4, 3], [5, 4], [np.nan, np.nan]]
    weights = [1, 2, 1, 1, 2, 1, 1e25]
    tree = DecisionTreeClassifier(missing="surrogate", max_depth=1)
    tree.fit(X, [0, 0, 0, 1, 1, 1, 2], weights)
    scores = [(q.agreement, q.adjusted) for q in tree.model_.questions(0)]
    alone = tree.fit(X[:-1], [0, 0, 0, 1, 1, 1], weights[:-1]).model_.questions(0)
    assert [(q.agreement, q.adjusted) for q in alone][1] == (7 / 8, 3 / 4)
    assert scores == [(q.agreement, q.adjusted) for q in alone]
