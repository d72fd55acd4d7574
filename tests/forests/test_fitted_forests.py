"""A forest is the mean of its trees, and works with scikit-learn's tools."""

import pickle
from copy import copy, deepcopy
from inspect import signature

import numpy as np
import pytest
import shap
import sklearn.ensemble
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV

import cartrs
import cartrs.ensemble
from cartrs import RandomForestClassifier, RandomForestRegressor
from sample_forests import (
    CLASSIFIERS,
    FORESTS,
    assert_same_forest,
    numbers,
    raw_table,
    target_for,
)


def fitted(kind, table=numbers, **settings):
    X, y = table()
    return kind(7, random_state=0, **settings).fit(X, target_for(kind, y)), X


def values(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize("kind", FORESTS)
def test_the_parameters_are_scikit_learns_and_more(kind):
    stock = getattr(sklearn.ensemble, kind.__name__)
    assert issubclass(kind, stock)
    assert getattr(cartrs.ensemble, kind.__name__) is kind
    ours = signature(kind).parameters
    for name, theirs in signature(stock).parameters.items():
        if name != "categorical_features":
            assert (ours[name].default, ours[name].kind) == (
                theirs.default,
                theirs.kind,
            )
    assert set(kind._parameter_constraints) == set(ours)


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("kind", FORESTS)
def test_a_forest_is_the_mean_of_its_trees(kind, missing):
    forest, X = fitted(kind, raw_table, missing=missing, min_samples_leaf=3)
    X = X.replace("blue", "unseen")

    def assert_mean(measure):
        mean = np.mean([measure(tree) for tree in forest], axis=0)
        assert_allclose(measure(forest), mean, atol=1e-12)

    assert_mean(lambda model: values(model, X))
    assert_mean(lambda model: values(model, X.iloc[[3]]))
    assert_mean(lambda model: model.shap_values(X.iloc[:20, ::-1]))
    assert_mean(lambda model: model.expected_value_)
    assert_mean(lambda model: model.feature_importances_)
    assert_array_equal(forest.apply(X).T, [tree.apply(X) for tree in forest])


def test_a_loss_matrix_judges_the_mean_probabilities():
    forest, X = fitted(
        RandomForestClassifier, loss_matrix=[[0, 1], [10, 0]], max_depth=3
    )
    is_worth_it = 10 * forest.predict_proba(X)[:, 1] > forest.predict_proba(X)[:, 0]
    assert_array_equal(forest.predict(X), np.where(is_worth_it, "yes", "no"))
    with pytest.raises(ValueError, match="loss_matrix"):
        forest.to_sklearn()


def test_ccp_alpha_prunes_each_tree():
    (full, X), (pruned, _) = (
        fitted(RandomForestRegressor, ccp_alpha=a) for a in (0, 0.05)
    )
    assert_array_equal(pruned.apply(X).T, [tree.prune(0.05).apply(X) for tree in full])


def test_the_trees_are_a_sequence_that_follows_the_forest():
    forest, X = fitted(RandomForestClassifier, max_depth=2)
    trees = forest.estimators_
    assert [tree.random_state for tree in trees[-2:]] == [
        trees[i].random_state for i in (5, 6)
    ]
    with pytest.raises(IndexError, match="has 7 trees"):
        trees[7]
    forest.set_params(max_depth=9).classes_ = ["low", "high"]
    assert forest[0].max_depth == 2
    assert set(forest[0].predict(X)) == set(forest.predict(X)) == {"low", "high"}


@pytest.mark.parametrize("kind", FORESTS)
def test_a_pickle_gives_the_same_forest_and_only_the_labels_in_use(kind):
    forest, X = fitted(
        kind, raw_table, bootstrap=True, missing="surrogate", max_depth=2
    )
    pickled = pickle.dumps(forest)
    copied = pickle.loads(pickled)
    assert_same_forest(forest, copied)
    assert_array_equal(copied.predict(X), forest.predict(X))
    assert_array_equal(copied.estimators_samples_, forest.estimators_samples_)
    assert [shop for shop in set(X["shop"]) if shop.encode() in pickled] == ["shop 0"]


def test_a_pickle_is_under_a_fifth_of_scikit_learns():
    X, y = numbers(3000)
    y = y + 2 * np.random.default_rng(0).standard_normal(len(y)) > 0
    ours, theirs = (
        len(pickle.dumps(library.RandomForestClassifier(5, random_state=0).fit(X, y)))
        for library in (cartrs, sklearn.ensemble)
    )
    assert ours < theirs / 5


def test_identifiers_are_ignored_even_where_a_root_draws_nothing_else_of_use():
    X, y = raw_table()
    X = X[["size"]].assign(
        name=[f"person {i}" for i in range(len(y))], rare=X.index == 0
    )
    forest = RandomForestRegressor(
        20, max_features=1, min_samples_leaf=5, random_state=0
    )
    with pytest.warns(UserWarning, match="Column 'name' was ignored"):
        assert b"person" not in pickle.dumps(forest.fit(X, y))


def test_levels_are_not_pooled_if_they_are_all_that_there_is():
    X, y = raw_table(50)
    X = X[[]].assign(state=[f"state {i}" for i in range(50)])
    assert_allclose(RandomForestRegressor(2, bootstrap=False).fit(X, y).predict(X), y)


@pytest.mark.parametrize("kind", FORESTS)
def test_to_sklearn_and_tree_explainer(kind):
    forest, X = fitted(kind, max_depth=5)
    stock = forest.to_sklearn()
    assert type(stock) is getattr(sklearn.ensemble, kind.__name__)
    assert_allclose(values(stock, X), values(forest, X))
    assert_allclose(stock.feature_importances_, forest.feature_importances_)
    if kind in CLASSIFIERS:
        assert_array_equal(stock.predict(X), forest.predict(X))
    explainer = shap.TreeExplainer(forest)
    assert_allclose(explainer.shap_values(X[:9]), forest.shap_values(X[:9]), atol=1e-9)
    assert_allclose(explainer.expected_value, forest.expected_value_)


def test_to_sklearn_refuses_levels():
    with pytest.raises(ValueError, match="splits on the categories of column"):
        fitted(RandomForestRegressor, raw_table)[0].to_sklearn()


@pytest.mark.parametrize("method", ["recursion", "brute"])
def test_partial_dependence(method):
    forest, X = fitted(RandomForestRegressor, max_depth=4)
    asked = {"features": [0], "custom_values": {0: [-1.0, 0, 1]}, "method": method}
    found = partial_dependence(forest, X, **asked)["average"]
    by_tree = [partial_dependence(tree, X, **asked)["average"] for tree in forest]
    assert_allclose(found, np.mean(by_tree, axis=0))


def test_a_search_on_a_raw_table():
    X, y = raw_table()
    forest = RandomForestRegressor(5, random_state=0)
    search = GridSearchCV(forest, {"max_depth": [1, 6]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_depth": 6}


def test_the_summary():
    X, y = raw_table()
    forest = RandomForestRegressor(30, max_depth=1, oob_score=True, random_state=0)
    lines = forest.fit(X, y).summary().splitlines()
    assert lines[0] == "Regression forest: 30 trees, 60 leaves"
    assert f"  out-of-bag mean squared error: {forest.oob_errors_[-1]:.4g}" in lines
    assert lines[lines.index("Importances") + 2].endswith("shop")


def test_the_progress_bar(capsys):
    fitted(RandomForestRegressor, verbose=1)
    assert "Growing 7 trees: 100%" in capsys.readouterr().err


def test_refitting_a_tree_leaves_the_forest_as_it_was():
    forest, X = fitted(RandomForestRegressor)
    before = forest[0].predict(X)
    forest[0].fit(X, np.zeros(len(X)))
    assert_array_equal(forest[0].predict(X), before)
    assert_allclose(forest.to_sklearn().predict(X), forest.predict(X))


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_pickle_has_no_row_weights(bootstrap):
    X, y = numbers()
    weights = np.linspace(1, 2, len(y))
    forest = RandomForestRegressor(2, max_depth=2, bootstrap=bootstrap)
    forest.fit(X, y, weights)
    shared = [forest, forest.estimators_, forest.to_sklearn()]
    assert weights[100:102].tobytes() not in pickle.dumps(shared)


@pytest.mark.parametrize(
    ("settings", "is_weighted"),
    [
        ({"class_weight": "balanced"}, False),
        ({"class_weight": {True: 0.3, False: 7}}, True),
        ({"priors": [0.1, 0.9]}, True),
        ({}, True),
    ],
)
def test_an_unpickled_forest_draws_again_from_the_data(settings, is_weighted):
    X, y = numbers(3000)
    y, weights = y > 1, np.linspace(1, 2, len(y)) if is_weighted else None
    forest = RandomForestClassifier(2, max_depth=2, **settings).fit(X, y, weights)
    pickled = pickle.dumps(forest)
    assert len(pickled) < 2 * len(y)
    copied = pickle.loads(pickled)
    assert copied.oob_importances(X, y, weights) == forest.oob_importances(X, y)
    with pytest.raises(ValueError, match="sample_weight differs"):
        copied.oob_importances(X, y, np.linspace(2, 1, len(y)))
    if is_weighted:
        with pytest.raises(ValueError, match="sample_weight is missing"):
            copied.oob_importances(X, y)
    with pytest.raises(AttributeError, match="which a pickle leaves out"):
        copied.estimators_samples_  # noqa: B018
    for duplicate in copy(forest), deepcopy(forest):
        assert_array_equal(duplicate.estimators_samples_, forest.estimators_samples_)


def test_a_stock_forest_lists_the_samples_and_unpickles_without_cartrs():
    forest, _ = fitted(RandomForestRegressor, max_depth=2)
    stock = deepcopy(forest.to_sklearn())
    assert_array_equal(stock.estimators_samples_, forest.estimators_samples_)
    pickled = pickle.dumps(stock)
    assert b"cartrs" not in pickled
    assert not hasattr(pickle.loads(pickled), "estimators_samples_")


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB|.*not well-defined")
def test_the_summary_when_no_row_was_left_out():
    forest = RandomForestRegressor(2, oob_score=True, max_samples=200)
    summary = forest.fit([[0], [1]], [0, 1]).summary()
    assert "squared error: unknown, since every tree drew every row" in summary
    assert np.isnan(forest.oob_score_)


@pytest.mark.parametrize("kind", FORESTS)
def test_a_pickle_names_no_private_module(kind):
    forest, _ = fitted(kind, raw_table, max_depth=2)
    assert b"cartrs." not in pickle.dumps([forest, forest.estimators_])


def test_shap_values_of_a_wide_table_credit_the_columns_that_are_used():
    X = np.random.default_rng(0).normal(size=(40, 3000))
    forest = RandomForestClassifier(5, random_state=0).fit(X, np.arange(40) % 3)
    expected = shap.TreeExplainer(forest).shap_values(X[:9])
    assert_allclose(forest.shap_values(X[:9]), expected, atol=1e-9)


def test_constraints_that_are_all_zero_change_no_prediction():
    X = np.random.default_rng(0).normal(size=(60, 2))
    free, zeros = (
        RandomForestClassifier(3, random_state=0, monotonic_cst=signs)
        .fit(X, X.prod(axis=1) > 0)
        .predict_proba(X)
        for signs in (None, [0, 0])
    )
    assert_allclose(zeros, free)
