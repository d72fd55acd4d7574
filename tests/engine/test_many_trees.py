"""The engine's forest says the mean of what its trees say, however it is asked."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, _core

RANDOM = np.random.default_rng(0)
N_ROWS = 700
X = RANDOM.normal(size=(N_ROWS, 4)) * (RANDOM.random((N_ROWS, 4)) < 0.8)
X[:, 3] = RANDOM.integers(0, 9, N_ROWS)
Y = X[:, 0] + X[:, 3] % 2 + RANDOM.normal(size=N_ROWS)
X[RANDOM.random(N_ROWS) < 0.1, 0] = np.nan
LEVELS = {"categorical_features": [3], "min_level_count": 1}
KINDS = {
    "numbers": (DecisionTreeRegressor, Y, {}),
    "two classes": (DecisionTreeClassifier, Y > 0, {}),
    "many classes": (DecisionTreeClassifier, np.digitize(Y, [-1, 0, 1, 2]), {}),
    "levels": (DecisionTreeRegressor, Y, LEVELS),
    "surrogates": (DecisionTreeRegressor, Y, LEVELS | {"missing": "surrogate"}),
}


@pytest.fixture(scope="module", params=KINDS)
def trees(request):
    """Trees of many depths, of which the first is a lone leaf."""
    Tree, y, options = KINDS[request.param]
    limits = [
        {"min_samples_split": N_ROWS + 1},
        *({"max_depth": n} for n in (1, 4, 99)),
    ]
    return [
        Tree(max_features=2, random_state=seed, **limit, **options)
        .fit(X, y)
        .model_._tree
        for seed, limit in enumerate(limits * 3)
    ]


def as_table(rows):
    """Rows as the engine takes them, with the levels' codes as plain numbers."""
    schema = DecisionTreeRegressor().fit(rows, np.zeros(rows.shape[0])).model_.schema
    return schema.read(rows)


@pytest.mark.parametrize("n_rows", [1, 13, N_ROWS])
@pytest.mark.parametrize(
    "form", [np.array, np.asfortranarray, np.float32, pd.DataFrame, sparse.csr_array]
)
def test_leaves_and_values_are_those_of_the_chosen_trees(trees, form, n_rows):
    rows = np.nan_to_num(X) if form is sparse.csr_array else X
    forest, table = _core.Forest(trees), as_table(form(rows[:n_rows]))
    leaves = np.array([tree.apply(table, 1) for tree in trees])
    values = np.array([tree.values(table, 1).reshape(n_rows, -1) for tree in trees])
    assert_array_equal(forest.apply(table, 2), leaves.T.ravel())
    assert_allclose(forest.values(table, 2), values.mean(0).ravel(), atol=1e-14)

    mask = np.random.default_rng(1).random(leaves.shape) < 0.3
    chosen = np.packbits(mask, axis=1, bitorder="little").ravel()
    expected = np.where(mask, leaves, -1).T.ravel()
    assert_array_equal(forest.apply(table, 2, chosen), expected)
    with np.errstate(invalid="ignore"):
        means = (values * mask[..., None]).sum(0) / mask.sum(0)[:, None]
    assert_allclose(forest.values(table, 2, chosen), means.ravel(), atol=1e-14)


def test_bits_depend_on_neither_threads_nor_batches(trees):
    forest, table = _core.Forest(trees * 30), as_table(X)
    values = forest.values(table, 1).reshape(N_ROWS, -1)
    assert_array_equal(forest.values(table, 3), values.ravel())
    assert_array_equal(forest.values(as_table(X[5:6]), 1), values[5])


@pytest.mark.parametrize("n_rows", [70, N_ROWS])
def test_explanations_are_the_means_of_the_trees(trees, n_rows):
    forest, table = _core.Forest(trees), as_table(X[:n_rows])
    shap = np.mean([tree.shap_values(table, 1) for tree in trees], axis=0)
    assert_allclose(forest.shap_values(table, 2), shap, atol=1e-14)
    expected = np.mean([tree.expected_value() for tree in trees], axis=0)
    assert_allclose(forest.expected_value(2), expected)
    importances = np.sum([tree.feature_importances() for tree in trees], axis=0)
    assert_allclose(forest.feature_importances(2), importances / importances.sum())


def test_packed_trees_come_back_in_order(trees):
    width = trees[0].arrays()["value"].shape[2]
    packed = _core.Forest(trees).packed()
    forest = _core.Forest.from_packed(packed, 4, [width] * (width > 1), 2)
    for tree, original in zip(forest, trees, strict=True):
        np.testing.assert_equal(tree.arrays(), original.arrays())
    assert forest[-1].n_leaves == trees[-1].n_leaves


def test_a_mean_of_huge_values_does_not_overflow():
    tree = DecisionTreeRegressor().fit([[0]], [1.5e308]).model_._tree
    assert _core.Forest([tree] * 4).values(np.zeros((1, 1)), 1) == [1.5e308]


def test_trees_that_differ_in_their_features_are_refused():
    one, two = (DecisionTreeRegressor().fit([[0] * n], [0]).model_ for n in (1, 2))
    with pytest.raises(ValueError, match="tree 1 differs"):
        _core.Forest([one._tree, two._tree])
