"""shap reads a cartrs estimator as it is."""

from itertools import permutations

import numpy as np
import pytest
import shap
import sklearn.tree
from numpy.testing import assert_allclose

import cartrs

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3)).astype(np.float32)
VALUES = X[:, 0] * X[:, 1] + X[:, 2]
X[RNG.random(X.shape) < 0.1] = np.nan


def shapley_values(predict, row, background):
    """Average each feature's effect over every order of revealing the row."""
    orders = list(permutations(range(len(row))))
    effects = np.zeros((len(row), *predict(background).shape[1:]))
    for order in orders:
        rows = background.copy()
        for feature in order:
            before = predict(rows).mean(axis=0)
            rows[:, feature] = row[feature]
            effects[feature] += predict(rows).mean(axis=0) - before
    return effects / len(orders)


@pytest.fixture(
    params=[
        (cartrs.DecisionTreeRegressor, VALUES, "predict"),
        (cartrs.ExtraTreeRegressor, VALUES, "predict"),
        (cartrs.DecisionTreeClassifier, np.digitize(VALUES, [-1, 1]), "predict_proba"),
        (cartrs.ExtraTreeClassifier, np.digitize(VALUES, [-1, 1]), "predict_proba"),
    ],
    ids=lambda case: case[0].__name__,
)
def fitted(request):
    Tree, y, method = request.param
    tree = Tree(max_depth=4, random_state=0).fit(X, y)
    return tree, getattr(tree, method)


def test_contributions_add_up_to_the_prediction(fitted):
    tree, predict = fitted
    explainer = shap.TreeExplainer(tree)
    totals = explainer.expected_value + explainer.shap_values(X).sum(axis=1)
    assert_allclose(explainer.expected_value, predict(X).mean(axis=0))
    assert_allclose(totals, predict(X), atol=1e-12)


def test_contributions_are_shapley_values(fitted):
    tree, predict = fitted
    complete = X[~np.isnan(X).any(axis=1)]
    background, rows = complete[:30], complete[30:35]
    expected = [shapley_values(predict, row, background) for row in rows]
    explainer = shap.TreeExplainer(tree, background)
    assert_allclose(explainer.shap_values(rows), expected, atol=1e-6)


def timestamps():
    """Rows that float32 cannot tell apart, as it holds multiples of 128 here."""
    return 1.7e9 + 10 * np.arange(8.0)[:, None], np.arange(8)


@pytest.mark.parametrize(
    "Tree", [cartrs.DecisionTreeRegressor, cartrs.DecisionTreeClassifier]
)
def test_a_tree_that_float32_would_misread_is_refused(Tree):
    tree = Tree().fit(*timestamps())
    with pytest.raises(TypeError, match=r"float32.*own shap_values"):
        shap.TreeExplainer(tree)


def test_such_a_tree_can_still_be_read_but_places_no_rows():
    rows, values = timestamps()
    tree = cartrs.DecisionTreeRegressor(max_depth=1).fit(rows, values)
    assert tree.tree_.threshold[0] == 1.7e9 + 35
    assert tree.tree_.compute_node_depths().tolist() == [1, 2, 2]
    assert tree.tree_.compute_feature_importances().tolist() == [1]
    assert "1700000035" in sklearn.tree.export_text(tree)
    for method in tree.tree_.apply, tree.tree_.predict, tree.tree_.decision_path:
        with pytest.raises(ValueError, match="3 of its 8 training rows"):
            method(rows.astype(np.float32))


def with_one_row_misplaced(n_rows):
    """Only the row just above the cut rounds to the other side of it."""
    rows = np.append(np.linspace(0, 1, n_rows - 1), 1 + 1e-9)[:, None]
    return cartrs.DecisionTreeRegressor().fit(rows, rows[:, 0] > 1)


def test_one_misplaced_row_in_a_thousand_is_the_most_that_is_accepted():
    explainer = shap.TreeExplainer(with_one_row_misplaced(1000))
    assert_allclose(explainer.shap_values(np.array([[0.5], [2]])), [[-0.001], [0.999]])
    with pytest.raises(TypeError, match="1 of its 999 training rows"):
        shap.TreeExplainer(with_one_row_misplaced(999))


def test_a_tree_with_levels_is_refused():
    tree = cartrs.DecisionTreeRegressor().fit([["a"], ["b"]], [0, 1])
    with pytest.raises(TypeError, match=r"categories.*own shap_values"):
        shap.TreeExplainer(tree)
