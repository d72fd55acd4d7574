"""Every way of predicting agrees with a plain walk down ``tree_``."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor


def walk(nodes, row):
    path = [0]
    while nodes.feature[node := path[-1]] >= 0:
        value = float(row[nodes.feature[node]])
        is_left = value <= nodes.threshold[node] or (
            np.isnan(value) and nodes.missing_go_to_left[node]
        )
        path.append((nodes.children_left if is_left else nodes.children_right)[node])
    return path


@pytest.fixture(scope="module")
def awkward_tree():
    random = np.random.default_rng(0)
    extremes = [np.nan, np.inf, -np.inf, 0, 1e-320, 1e-46, 1e39, -1e39, 0.1, 1, 2]
    X = random.choice(extremes, (600, 4))
    X[:, 3] = random.normal(size=600)
    return DecisionTreeClassifier().fit(X, random.integers(3, size=600))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n_rows", [1, 5, 129, 2000])
def test_rows_on_and_beside_thresholds(awkward_tree, dtype, order, n_rows):
    nodes = awkward_tree.model_.nodes
    with np.errstate(over="ignore"):
        cuts = nodes.threshold[nodes.feature >= 0].astype(dtype)
        values = [cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)]
    values = np.concatenate([*values, np.full(len(cuts), np.nan, dtype)])
    X = np.asarray(np.random.default_rng(1).choice(values, (n_rows, 4)), order=order)

    paths = [walk(nodes, row) for row in X]
    leaves = [path[-1] for path in paths]
    assert_array_equal(awkward_tree.apply(X), leaves)
    assert_array_equal(awkward_tree.predict_proba(X), nodes.value[leaves, 0])
    assert_array_equal(awkward_tree.predict(X), nodes.value[leaves, 0].argmax(axis=1))
    marked = awkward_tree.decision_path(X)
    assert marked.shape == (n_rows, len(nodes.value))
    assert marked.tolil().rows.tolist() == paths
    assert set(marked.data) == {1}


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -2])
def test_large_batches_on_any_number_of_threads(n_jobs):
    X = np.random.default_rng(0).normal(size=(50_001, 3))
    y = X.sum(axis=1)
    tree = DecisionTreeRegressor(n_jobs=n_jobs).fit(X, y)
    assert_array_equal(tree.predict(X), y)
    assert_array_equal(
        tree.decision_path(X).sum(axis=0).flat, tree.tree_.n_node_samples
    )


def test_a_tree_as_deep_as_its_rows():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    tree = DecisionTreeClassifier().fit(X, y)
    assert (tree.get_depth(), tree.get_n_leaves()) == (2999, 3000)
    assert_array_equal(tree.predict(X), y)


def test_a_single_leaf():
    tree = DecisionTreeRegressor().fit([[1, 2]], [7])
    assert (tree.get_depth(), tree.get_n_leaves()) == (0, 1)
    assert tree.feature_importances_.tolist() == [0, 0]
    assert tree.predict(np.zeros((300, 2))).tolist() == [7] * 300


def test_log_probabilities_and_score():
    X, y = load_iris(return_X_y=True)
    tree = DecisionTreeClassifier(max_depth=2).fit(X, y)
    assert_allclose(np.exp(tree.predict_log_proba(X)), tree.predict_proba(X))
    assert tree.score(X, y) == 144 / 150


def test_finding_the_pruning_path_leaves_the_generator_alone():
    X, y = load_iris(return_X_y=True)
    tree = DecisionTreeRegressor(max_features=1, random_state=np.random.RandomState(0))
    first, second = (tree.cost_complexity_pruning_path(X, y) for _ in range(2))
    assert_array_equal(first.ccp_alphas, second.ccp_alphas)
