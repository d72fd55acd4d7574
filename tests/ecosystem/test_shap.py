"""shap reads a cartrs estimator as it is."""

from itertools import permutations

import numpy as np
import pytest
import shap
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
