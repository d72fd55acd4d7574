"""The exports also take scikit-learn's own trees."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn import tree as sklearn_tree
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError

import cartrs

X, y = load_iris(return_X_y=True)
TREES = {
    "from a forest": RandomForestClassifier(1, random_state=0).fit(X, y)[0],
    "a boosting stage": GradientBoostingClassifier(n_estimators=1).fit(X, y)[0][1],
    "not in pre-order": sklearn_tree.ExtraTreeClassifier(
        max_leaf_nodes=9, random_state=0
    ).fit(X, y),
    "two outputs": sklearn_tree.DecisionTreeRegressor(max_depth=3).fit(X, X[:, :2]),
}


@pytest.mark.parametrize("tree", TREES.values(), ids=TREES)
def test_each_export_matches_scikit_learns(tree):
    assert isinstance(tree, cartrs.BaseDecisionTree)
    text = {"decimals": 2, "max_depth": 2, "show_weights": True}
    assert cartrs.export_text(tree, **text) == sklearn_tree.export_text(tree, **text)

    diagram = {"precision": 3, "filled": True, "node_ids": True}
    expected = sklearn_tree.export_graphviz(tree, **diagram)
    assert cartrs.export_graphviz(tree, **diagram) == expected

    figure, ax = plt.subplots()
    ours, theirs = (
        [box.get_text() for box in library.plot_tree(tree, ax=ax, **diagram)]
        for library in (cartrs, sklearn_tree)
    )
    plt.close(figure)
    assert ours == theirs


def test_fitted_names_are_used():
    frame, labels = load_iris(return_X_y=True, as_frame=True)
    tree = sklearn_tree.DecisionTreeClassifier().fit(frame.iloc[:, [2]], labels)
    assert cartrs.export_text(tree).startswith("|--- petal length (cm) <= 2.45\n")


def test_a_split_on_missingness_says_so():
    tree = sklearn_tree.DecisionTreeClassifier().fit([[1], [2], [np.nan]], [0, 0, 1])
    assert "|--- feature_0 is missing\n|   |--- class: 1" in cartrs.export_text(tree)


def test_an_unfitted_tree_is_refused():
    with pytest.raises(NotFittedError):
        cartrs.export_text(sklearn_tree.DecisionTreeClassifier())


@pytest.mark.skipif(
    "categorical_features" not in sklearn_tree.DecisionTreeRegressor().get_params(),
    reason="needs scikit-learn 1.10",
)
def test_categorical_splits_are_refused_rather_than_misread():
    tree = sklearn_tree.DecisionTreeRegressor(categorical_features=[0])
    with pytest.raises(ValueError, match="categorical splits"):
        cartrs.export_text(tree.fit(np.array([[0], [1], [2]]), [5, 0, 5]))
