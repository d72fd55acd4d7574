"""scikit-learn's tools for looking at a fitted model."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes, load_iris
from sklearn.inspection import DecisionBoundaryDisplay, partial_dependence
from sklearn.utils import estimator_html_repr

import cartrs

IRIS = load_iris(as_frame=True)


@pytest.fixture
def ax():
    figure, axes = plt.subplots()
    yield axes
    plt.close(figure)


def dependence(tree, X, features, method="recursion", **options):
    return partial_dependence(tree, X, features, method=method, **options)["average"]


@pytest.mark.parametrize("features", [[2], [8, 2]])
def test_partial_dependence_matches_scikit_learns(features):
    X, y = load_diabetes(return_X_y=True)
    X, weights = X.astype(np.float32), 1 + np.arange(len(y)) % 3
    ours, stock = (
        library.DecisionTreeRegressor(min_samples_leaf=20).fit(X, y, weights)
        for library in (cartrs, sklearn.tree)
    )
    assert_allclose(dependence(ours, X, features), dependence(stock, X, features))


@pytest.mark.parametrize(
    "levels",
    [
        1_700_000_000 + np.array([0.0, 10, 20, 30]),
        1 + np.arange(4) * 2.0**-52,
        np.array([1e-300, 2e-300, 1e200, 2e200]),
        np.array([1, 2, 3, np.nan]),
    ],
)
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_partial_dependence_is_exact_on_a_full_factorial(levels, n_outputs):
    """With independent columns, the walk must agree with averaging the predictions."""
    X = np.array([(level, other) for level in levels for other in range(3)])
    for seed in range(10):
        y = np.random.default_rng(seed).normal(size=(len(X), n_outputs))
        tree = cartrs.DecisionTreeRegressor().fit(X, y)
        expected = y.reshape(len(levels), 3, n_outputs).mean(axis=1).T
        assert_allclose(dependence(tree, X, [0], custom_values={0: levels}), expected)


@pytest.mark.parametrize("method", ["auto", "brute"])
@pytest.mark.parametrize("dtype", [object, "category"])
def test_partial_dependence_on_a_category(method, dtype):
    rows = [(wood, age) for wood in ("oak", "ash", "elm") for age in (0.0, 2.0)]
    X = pd.DataFrame(rows, columns=["wood", "age"])
    y = X.wood.map({"ash": 10, "elm": 30, "oak": 20}) + X.age
    X = X.astype({"wood": dtype})
    tree = cartrs.DecisionTreeRegressor().fit(X, y)
    found = dependence(tree, X, ["wood"], method, categorical_features=["wood"])
    assert_allclose(found, [[11, 31, 21]])


def test_decision_boundary_is_the_prediction(ax):
    X = IRIS.data.iloc[:, 2:]
    tree = cartrs.DecisionTreeClassifier(max_depth=2).fit(X, IRIS.target)
    display = DecisionBoundaryDisplay.from_estimator(
        tree, X, response_method="predict", ax=ax
    )
    expected = np.where(display.xx0 <= 2.45, 0, np.where(display.xx1 <= 1.75, 1, 2))
    assert_array_equal(display.response, expected)
    assert ax.get_xlabel() == "petal length (cm)"


def test_scikit_learns_exporters(ax):
    tree = cartrs.DecisionTreeClassifier(max_depth=1).fit(IRIS.data, IRIS.target)
    assert sklearn.tree.export_text(tree).splitlines() == [
        "|--- feature_2 <= 2.45",
        "|   |--- class: 0",
        "|--- feature_2 >  2.45",
        "|   |--- class: 1",
    ]
    root = ["x[2] <= 2.45", "gini = 0.667", "samples = 150", "value = [50, 50, 50]"]
    assert r"\n".join(root) in sklearn.tree.export_graphviz(tree, filled=True)
    boxes = sklearn.tree.plot_tree(tree, filled=True, ax=ax)
    assert boxes[0].get_text().splitlines() == root


@pytest.mark.parametrize(
    "Tree", [cartrs.DecisionTreeClassifier, cartrs.ExtraTreeRegressor]
)
def test_notebook_display(Tree):
    tree = Tree(max_depth=2)
    assert "<span>Not fitted</span>" in estimator_html_repr(tree)
    page = tree.fit(IRIS.data, IRIS.target)._repr_mimebundle_()
    assert page["text/plain"] == f"{Tree.__name__}(max_depth=2)"
    for text in "<span>Fitted</span>", "n_jobs", "n_features_in_":
        assert text in page["text/html"]
