"""`to_sklearn` gives a stock estimator with the same predictions, or refuses."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.tree._tree import Tree

import cartrs

NAMES = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
]
X, y = load_iris(return_X_y=True, as_frame=True)
X = X.mask(X > 7)
TARGETS = {"one output": y, "two outputs": np.column_stack([y, y.index % 2])}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", NAMES)
def test_the_copy_is_stock_and_predicts_alike(name, target):
    options = {"max_depth": 5, "random_state": 0}
    ours = getattr(cartrs, name)(**options).fit(X, TARGETS[target])
    native = getattr(sklearn.tree, name)(**options).fit(X, TARGETS[target])
    saved = pickle.dumps(ours.to_sklearn())
    assert b"cartrs" not in saved
    copy = pickle.loads(saved)

    assert type(copy) is type(native)
    assert type(ours.to_sklearn().tree_) is Tree
    assert copy.get_params() == {
        parameter: getattr(ours, parameter) for parameter in native.get_params()
    }
    for attribute in vars(native).keys() - {"tree_"}:
        if attribute.endswith("_"):
            assert_equal(getattr(copy, attribute), getattr(native, attribute))
    for method in "predict", "predict_proba", "apply":
        if hasattr(native, method):
            assert_equal(getattr(copy, method)(X), getattr(ours, method)(X))
    assert_allclose(copy.feature_importances_, ours.feature_importances_)


def test_the_copy_can_be_edited_without_touching_the_original():
    ours = cartrs.DecisionTreeClassifier(max_depth=1).fit([[0], [1]], [3, 4])
    copy = ours.to_sklearn()
    copy.tree_.threshold[0] = 2
    copy.classes_[0] = 7
    assert copy.predict([[0], [1]]).tolist() == [7, 7]
    assert ours.predict([[0], [1]]).tolist() == [3, 4]
    assert ours.tree_.threshold[0] == 0.5


def test_a_subclass_becomes_its_stock_ancestor():
    class Custom(cartrs.ExtraTreeRegressor):
        pass

    assert type(Custom().fit(X, y).to_sklearn()) is sklearn.tree.ExtraTreeRegressor


def test_a_criterion_that_scikit_learn_lacks_still_predicts():
    ours = cartrs.DecisionTreeRegressor(criterion="quantile", quantile=0.9, max_depth=2)
    assert_array_equal(ours.fit(X, y).to_sklearn().predict(X), ours.predict(X))


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(NotFittedError):
        cartrs.DecisionTreeClassifier().to_sklearn()


def test_a_cut_that_float32_cannot_make_is_refused():
    times = pd.DataFrame({"time": 1_700_000_000.0 + np.array([0, 10, 20, 30])})
    tree = cartrs.DecisionTreeClassifier().fit(times, [0, 0, 1, 1])
    for fitted in tree, pickle.loads(pickle.dumps(tree)):
        with pytest.raises(ValueError, match=r"float32.*'time' <= 1700000015\.0"):
            fitted.to_sklearn()


def test_a_fine_cut_that_was_pruned_does_not_count():
    x = [[0], [1], [1 + 1e-12]]
    tree = cartrs.DecisionTreeRegressor(ccp_alpha=1).fit(x, [0, 100, 101])
    assert tree.to_sklearn().predict(x).tolist() == [0, 100.5, 100.5]


@given(
    st.sampled_from([cartrs.DecisionTreeRegressor, cartrs.ExtraTreeRegressor]),
    st.sampled_from([0.0, 1.0, -1.7e9, 2.0**24]),
    st.sampled_from([1e-50, 1e-8, 1e-7, 1.0, 50.0]),
    st.lists(st.integers(-20, 20), min_size=2, max_size=6),
)
def test_it_refuses_exactly_when_a_training_row_would_move(Tree, offset, unit, steps):
    x = offset + unit * np.array(steps)[:, None]
    tree = Tree(random_state=0).fit(x, np.arange(len(x)))
    if np.array_equal(tree.apply(x.astype(np.float32)), tree.apply(x)):
        assert_array_equal(tree.to_sklearn().apply(x), tree.apply(x))
    else:
        with pytest.raises(ValueError, match="float32"):
            tree.to_sklearn()
