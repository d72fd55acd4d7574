"""`shap_values` and `expected_value_`, against brute force and the shap package."""

import numpy as np
import pandas as pd
import pytest
import shap
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from shapley import as_published, expectation, shapley_values

N_TRAINING, N_NEW = 30, 3


def assert_all_close(actual, expected):
    actual = actual if isinstance(actual, list) else [actual]
    for ours, theirs in zip(actual, expected, strict=True):
        assert np.shape(ours) == np.shape(theirs)
        assert_allclose(ours, theirs, rtol=0, atol=1e-11)


def assert_shapley(tree, X):
    model = tree.model_
    table = model.schema.read(X)
    columns = [model.schema.column_values(table, k) for k in range(model.n_features)]
    exact = np.array([shapley_values(model, row) for row in np.transpose(columns)])
    assert_all_close(tree.shap_values(X), as_published(model, exact))
    mean = expectation(model, None, known=())
    assert_all_close(tree.expected_value_, as_published(model, mean))
    totals = model.nodes.value[tree.apply(X)]
    assert_allclose(mean + exact.sum(axis=1), totals, rtol=0, atol=1e-11)


@st.composite
def numbers(draw):
    """Draw a few related columns, so that paths repeat them and surrogates exist."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = N_TRAINING + N_NEW, draw(st.integers(1, 4))
    X = np.round(rng.normal(size=(shape[0], 1)) + rng.normal(size=shape))
    X[:N_TRAINING][rng.random((N_TRAINING, shape[1])) < draw(st.floats(0, 0.3))] = (
        np.nan
    )
    X[N_TRAINING:][rng.random((N_NEW, shape[1])) < 0.3] = np.nan
    X[0] = 0  # so that no column is empty
    return X


@st.composite
def trees(draw, X):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    options = {
        "missing": draw(st.sampled_from(["learn", "surrogate"])),
        "max_depth": draw(st.sampled_from([None, 2, 4])),
    }
    y = np.column_stack([rng.permutation(N_TRAINING) % count for count in (3, 2)])
    y = y if draw(st.booleans()) else y[:, 0]
    if draw(st.booleans()):
        criterion = draw(st.sampled_from(["squared_error", "absolute_error"]))
        tree, y = DecisionTreeRegressor(criterion=criterion), y + rng.random(y.shape)
    else:
        tree = DecisionTreeClassifier()
        if y.ndim == 1:
            losses = [[0, 1, 2], [5, 0, 1], [1, 3, 0]]
            costs = [{}, {"priors": [0.6, 0.3, 0.1]}, {"loss_matrix": losses}]
            options |= draw(st.sampled_from(costs))
    weights = rng.choice([0, 0.01, 1, 7], N_TRAINING) if draw(st.booleans()) else None
    return tree.set_params(**options).fit(X[:N_TRAINING], y, sample_weight=weights)


@given(numbers(), st.data())
def test_tables_with_levels_and_gaps(X, data):
    frame = pd.DataFrame(X).add_prefix("x")
    for name in data.draw(st.sets(st.sampled_from(list(frame)))):
        frame[name] = frame[name].map("level {}".format, na_action="ignore")
        frame.loc[N_TRAINING, name] = "unseen"
    assert_shapley(data.draw(trees(frame)), frame[N_TRAINING - 1 :])


@settings(max_examples=30)
@given(numbers(), st.sampled_from([sparse.csr_array, sparse.csc_matrix]), st.data())
def test_sparse_matrices(X, container, data):
    X = np.nan_to_num(X)
    tree = data.draw(trees(container(X)))
    assert_shapley(tree, container(X[N_TRAINING:]))


def test_a_known_answer():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    tree = DecisionTreeRegressor().fit(X, [0, 0, 0, 80])
    assert tree.expected_value_ == pytest.approx(20)
    assert_allclose(tree.shap_values(X), [[-10, -10], [-30, 10], [10, -30], [30, 30]])


def test_a_single_leaf_credits_nothing():
    tree = DecisionTreeClassifier().fit([[1, 1]] * 4, list("abbb"))
    assert_array_equal(tree.shap_values([[0, 5]]), np.zeros((1, 2, 2)), strict=True)
    assert_allclose(tree.expected_value_, [0.25, 0.75])


def test_a_surrogates_step_is_credited_to_the_splits_own_feature():
    X = [[0, 0], [1, 0], [2, 0], [3, 1], [4, 1], [5, 0]]
    tree = DecisionTreeRegressor(missing="surrogate").fit(X, [0, 0, 0, 6, 6, 6])
    rows = [[np.nan, 0], [np.nan, 1]]
    assert_allclose(tree.shap_values(rows), [[-3, 0], [3, 0]])


def test_a_long_path_over_many_features_adds_up():
    X, y = np.eye(200), np.random.default_rng(0).random(200)
    tree = DecisionTreeRegressor().fit(X, y)
    assert tree.get_depth() == 199
    assert_allclose(tree.expected_value_ + tree.shap_values(X).sum(axis=1), y)


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 12)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2:].sum(axis=1)
    X[rng.random(X.shape) < 0.1] = np.nan
    return X, y, rng.uniform(0.1, 3, len(y))


@pytest.mark.parametrize(
    ("Tree", "target"),
    [
        (DecisionTreeRegressor, lambda y: y),
        (DecisionTreeRegressor, lambda y: np.column_stack([y, y**2])),
        (cartrs.ExtraTreeRegressor, lambda y: y),
        (DecisionTreeClassifier, lambda y: np.digitize(y, [-1, 1])),
        (DecisionTreeClassifier, lambda y: np.digitize(y, np.arange(-6, 7))),
    ],
    ids=["one output", "two outputs", "random cuts", "classes", "many classes"],
)
def test_the_shap_package_agrees(large, Tree, target):
    X, y, weights = large
    tree = Tree(random_state=0).fit(X, target(y), sample_weight=weights)
    explainer = shap.TreeExplainer(tree)
    assert_allclose(tree.shap_values(X[:70]), explainer.shap_values(X[:70]), atol=1e-9)
    assert_allclose(tree.expected_value_, explainer.expected_value)


def test_threads_batches_and_saving_change_nothing(large, tmp_path):
    X, y, _ = large
    tree = DecisionTreeRegressor(missing="surrogate", n_jobs=1).fit(X, y)
    tree.save(tmp_path / "tree.json")
    model = cartrs.load(tmp_path / "tree.json")
    values = tree.shap_values(X[:101])
    assert_array_equal(model.shap_values(X[:101], n_jobs=2), values)
    assert_array_equal(model.shap_values(X[100:101]), values[100:])
    assert model.expected_value == tree.expected_value_


def test_an_unfitted_tree_says_so():
    with pytest.raises(NotFittedError):
        DecisionTreeRegressor().shap_values([[0]])
    assert not hasattr(DecisionTreeRegressor(), "expected_value_")
