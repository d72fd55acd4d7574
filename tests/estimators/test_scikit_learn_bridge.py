"""The estimators are scikit-learn's in type, and never in what they compute."""

import inspect
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pytest
import sklearn.tree
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris
from sklearn.tree import _classes, _tree

import cartrs
from cartrs import _sklearn

X, y = load_iris(return_X_y=True)
NAMES = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
]
METHODS = ["predict", "predict_proba", "predict_log_proba", "apply", "decision_path"]


def use_everything(Tree):
    tree = Tree(ccp_alpha=0.01, random_state=0).fit(X, y)
    best_first = Tree(max_leaf_nodes=4, random_state=0)._fit(X, y)
    return [
        *[
            getattr(tree, method)(X).sum()
            for method in METHODS
            if hasattr(tree, method)
        ],
        tree.score(X, y),
        tree.get_depth(),
        best_first.get_n_leaves(),
        *tree.feature_importances_,
        *tree.cost_complexity_pruning_path(X, y).ccp_alphas,
    ]


def without_scikit_learns_tree_code():
    """Make its compiled tree code, and every method that would call it, raise."""
    stack, trap = ExitStack(), mock.Mock(side_effect=AssertionError("scikit-learn ran"))
    for name, member in vars(_classes).items():
        if getattr(member, "__module__", "") == _tree.__name__:
            stack.enter_context(mock.patch.object(_classes, name, trap))
    for stock in [_classes.BaseDecisionTree, *map(vars(_classes).get, NAMES)]:
        for name, member in list(vars(stock).items()):
            is_method = inspect.isfunction(member) or isinstance(member, property)
            if is_method and not name.startswith("__"):
                stack.enter_context(mock.patch.object(stock, name, trap))
    stack.enter_context(mock.patch.object(_sklearn, "tree_view", trap))
    return stack


@pytest.mark.parametrize("name", NAMES)
def test_scikit_learns_tree_code_never_runs(name):
    expected = use_everything(getattr(cartrs, name))
    with without_scikit_learns_tree_code():
        assert use_everything(getattr(cartrs, name)) == expected
        with pytest.raises(AssertionError, match="scikit-learn ran"):
            use_everything(getattr(sklearn.tree, name))


@pytest.mark.parametrize("name", NAMES)
def test_types_and_fitted_attributes_match(name):
    ours, stock = (getattr(lib, name)().fit(X, y) for lib in (cartrs, sklearn.tree))
    assert isinstance(ours, type(stock))
    assert isinstance(ours.tree_, type(stock.tree_))
    for attribute in vars(stock).keys() - {"tree_"}:
        if attribute.endswith("_"):
            assert_array_equal(getattr(ours, attribute), getattr(stock, attribute))


def test_a_weight_for_all_rows_is_a_number_and_not_an_array():
    tree = cartrs.DecisionTreeClassifier().fit(X, y, sample_weight=np.float32(2))
    assert tree.tree_.weighted_n_node_samples[0] == 2 * len(X)
    with pytest.raises(TypeError, match="0D array"):
        tree.fit(X, y, sample_weight=np.array(2))


def test_new_labels_are_predicted_and_exported():
    tree = cartrs.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    earlier = tree.model_
    tree.classes_ = ["no", "yes"]
    assert tree.predict([[1], [0]]).tolist() == ["yes", "no"]
    assert "class: yes" in cartrs.export_text(tree)
    assert earlier.predict([[1]]).tolist() == [1]
    with pytest.raises(ValueError, match=r"labels of shapes \[\(2,\)\]"):
        tree.classes_ = ["a", "b", "c"]


def test_new_labels_for_several_outputs():
    tree = cartrs.DecisionTreeClassifier().fit([[0], [1]], [[0, 0], [1, 0]])
    tree.classes_ = [[5, 6], [7]]
    assert tree.predict([[1]]).tolist() == [[6, 7]]


def test_the_tree_view_routes_as_the_model_does():
    holed = np.where(X > 6, np.nan, X).astype(np.float32)
    tree = cartrs.DecisionTreeClassifier().fit(holed, y)
    assert_array_equal(tree.tree_.apply(holed), tree.apply(holed))
    assert tree.tree_.max_depth == tree.get_depth()
    assert tree.tree_.n_leaves == tree.get_n_leaves()


def test_the_tree_view_follows_a_refit():
    tree = cartrs.DecisionTreeClassifier(max_depth=1).fit(X, y)
    assert tree.tree_ is tree.tree_
    assert tree.set_params(max_depth=2).fit(X, y).tree_.max_depth == 2


def test_an_edit_to_the_tree_view_raises():
    tree = cartrs.DecisionTreeClassifier().fit(X, y)
    for field in tree.model_.nodes._fields:
        with pytest.raises(ValueError, match="read-only"):
            getattr(tree.tree_, field)[0] = 0
    with pytest.raises(AttributeError, match="read-only"):
        tree.tree_.max_depth = 0
    with pytest.raises(AttributeError, match="read-only"):
        tree.tree_.__setstate__(tree.tree_.__getstate__())
    with pytest.raises(AttributeError, match="tree_"):
        tree.tree_ = None


def test_node_depths_and_the_leaf_marker():
    nodes = cartrs.DecisionTreeClassifier(max_depth=2).fit(X, y).tree_
    assert nodes.compute_node_depths().tolist() == [1, 2, 2, 3, 3]
    assert (nodes.children_left == cartrs._tree.TREE_LEAF).sum() == 3
