import copy
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, Model, export_text

X, y = load_iris(return_X_y=True, as_frame=True)
X = X.mask(X > 6.5)


def assert_same(restored, tree):
    assert restored.get_params() == tree.get_params()
    assert export_text(restored) == export_text(tree)
    assert_array_equal(restored.predict(X), tree.predict(X), strict=True)
    assert_array_equal(restored.feature_importances_, tree.feature_importances_)
    for ours, theirs in zip(restored.model_.nodes, tree.model_.nodes, strict=True):
        assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("Tree", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_round_trips(Tree, tmp_path):
    tree = Tree(min_samples_leaf=2).fit(X, y)
    assert_same(pickle.loads(pickle.dumps(tree)), tree)
    assert_same(copy.deepcopy(tree), tree)
    joblib.dump(tree, tmp_path / "tree")
    assert_same(joblib.load(tmp_path / "tree", mmap_mode="r"), tree)


def test_pickles_of_format_1_open_whole():
    saved = (Path(__file__).parents[1] / "data" / "format_1.pickle").read_bytes()
    classifier, regressor = pickle.loads(saved)
    rows = pd.DataFrame({"x": [1, 9, np.nan]})
    assert classifier.predict(rows).tolist() == ["low", "high", "low"]
    assert export_text(classifier).startswith("|--- x <= 5.00 or missing")
    assert classifier.get_params()["max_depth"] == 3
    assert regressor.predict(rows).tolist() == [[1, 10], [2, 30], [1, 10]]
    assert regressor.tree_.impurity.tolist() == pytest.approx([48.12, 0, 0])
    assert regressor.feature_importances_.tolist() == [1]


def test_a_pickle_holds_nothing_of_scikit_learns():
    tree = DecisionTreeClassifier().fit(X, y)
    assert tree.tree_.node_count > 1
    assert b"sklearn" not in pickle.dumps(tree)


def restore_after(damage):
    frame = pd.DataFrame({"x": [0, 1, 2]})
    state = DecisionTreeRegressor().fit(frame, [0, 1, 5]).model_.__getstate__()
    damage(state, state["nodes"])
    Model.__new__(Model).__setstate__(state)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda state, _: state.update(version=99), "Upgrade cartrs"),
        (lambda _, nodes: np.put(nodes["feature"], 0, 1), "feature 1 of 1"),
        (lambda _, nodes: np.put(nodes["feature"], 0, -2), "more follow"),
        (lambda _, nodes: np.put(nodes["feature"], -1, 0), "without two children"),
        (lambda _, nodes: np.put(nodes["threshold"], 0, np.nan), "at NaN"),
        (lambda _, nodes: nodes.update(impurity=np.zeros(2)), "node 2 .* incomplete"),
    ],
)
def test_a_damaged_state_is_refused(damage, cause):
    with pytest.raises(ValueError, match=cause):
        restore_after(damage)
