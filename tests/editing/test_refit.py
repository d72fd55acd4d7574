import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from edited_trees import KINDS, assert_is_ordinary, assert_same_model, fitted, rows_for


@pytest.mark.parametrize("kind", KINDS)
def test_refitting_on_the_training_rows_changes_nothing(kind, tmp_path):
    tree, X, y, weights = fitted(kind)
    assert_same_model(tree.refit(X, y, weights).model_, tree.model_)
    tree.save(tmp_path / "tree.json")
    loaded = cartrs.load(tmp_path / "tree.json")
    assert_same_model(loaded.refit(X, y, weights), tree.model_)


@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_refitted_on_few_rows_is_an_ordinary_one(kind, tmp_path):
    tree, X, *_ = fitted(kind)
    rows, y, weights = rows_for(kind, seed=1, n_rows=10)
    refitted = tree.refit(rows, y, weights)
    assert_array_equal(refitted.apply(X), tree.apply(X))
    assert_is_ordinary(refitted, rows, weights, tmp_path)

    nodes = refitted.model_.nodes
    splits = np.flatnonzero(nodes.children_left >= 0)
    parents = np.r_[splits, splits]
    children = np.r_[nodes.children_left[splits], nodes.children_right[splits]]
    is_empty = nodes.n_node_samples[children] == 0
    assert is_empty.any()
    assert_array_equal(nodes.value[children[is_empty]], nodes.value[parents[is_empty]])
    assert (np.diff(refitted.pruning_table_["alpha"]) < 0).all()


def test_every_figure_is_that_of_the_new_rows():
    tree, *_ = fitted("best_first")
    X, y, _ = rows_for("best_first", seed=2)
    weights = np.random.default_rng(0).random(len(y))
    model = tree.refit(X, y, weights).model_
    risks = []
    for node, is_in in enumerate(tree.decision_path(X).toarray().T == 1):
        mean = np.average(y[is_in], weights=weights[is_in])
        variance = np.average((y[is_in] - mean) ** 2, weights=weights[is_in])
        assert_allclose(model.nodes.value[node, 0, 0], mean)
        assert_allclose(model.nodes.impurity[node], variance)
        risks.append(variance * weights[is_in].sum() / weights.sum())
    left, right = model.nodes.children_left, model.nodes.children_right
    falls = risks - np.take(risks, left) - np.take(risks, right)
    assert_allclose(model.gains, np.where(left >= 0, falls, 0), atol=1e-12)


def test_rows_that_float32_would_misplace_are_counted_again():
    X, y = 1.7e9 + np.arange(0.0, 80, 10)[:, None], np.arange(8.0)
    tree = DecisionTreeRegressor().fit(X, y)
    once = tree.model_.float32_misplaced
    assert once.any()
    twice = tree.refit(np.r_[X, X], np.r_[y, y]).model_.float32_misplaced
    assert_array_equal(twice, 2 * once)


@pytest.mark.parametrize("n_rows", [3, 8, 400])
def test_predictions_stay_monotonic(n_rows, tmp_path):
    random = np.random.default_rng(0)
    X = random.random((400, 2))
    tree = DecisionTreeRegressor(max_depth=5, monotonic_cst=[1, 0])
    tree.fit(X, X.sum(axis=1)).save(tmp_path / "tree.json")
    model = cartrs.load(tmp_path / "tree.json")
    refitted = model.refit(X[:n_rows], random.random(n_rows))
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 60)] * 2), axis=-1).reshape(-1, 2)
    assert (np.diff(refitted.predict(grid).reshape(60, 60), axis=1) >= 0).all()


def test_the_classes_stay_and_a_new_one_is_refused():
    tree = DecisionTreeClassifier().fit([[0], [1], [2]], ["a", "b", "c"])
    refitted = tree.refit([[0], [2]], ["c", "b"])
    assert refitted.classes_.tolist() == ["a", "b", "c"]
    assert refitted.predict([[0], [2]]).tolist() == ["c", "b"]
    assert tree.predict([[0], [2]]).tolist() == ["a", "c"]
    with pytest.raises(ValueError, match="label 'd', which is not among"):
        tree.refit([[0], [2]], ["a", "d"])


def test_a_third_level_ends_the_wording_for_two():
    tree = DecisionTreeRegressor(categorical_features=[0])
    tree.fit([["f"], ["m"], ["m"]], [0, 1, 1])
    assert "!=" not in str(cartrs.export_rules(tree))
    refitted = tree.refit([["f"], ["m"], ["x"]], [0, 1, 1])
    assert "!= f" in str(cartrs.export_rules(refitted))
