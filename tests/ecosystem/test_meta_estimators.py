"""scikit-learn's wrappers and ensembles give the right numbers around a cartrs tree."""

import numpy as np
import pytest
import sklearn
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    BaggingRegressor,
)
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cartrs

NAMES = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
]
# In float32, and with nodes too large for ties, both libraries grow the same trees.
TIE_FREE = {"max_depth": 2, "min_samples_leaf": 20}
X, LABELS = make_classification(600, 6, n_redundant=0, flip_y=0.2, random_state=0)
X = X.astype(np.float32)
VALUES = X[:, 0] + np.sin(3 * X[:, 1]) + LABELS
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, len(X))


@pytest.mark.parametrize("name", NAMES)
def test_clone_keeps_the_parameters_and_drops_the_fit(name):
    tree = getattr(cartrs, name)(max_depth=3, n_jobs=1, random_state=7).fit(X, LABELS)
    copy = clone(tree)
    assert type(copy) is type(tree)
    assert copy.get_params() == tree.get_params()
    assert not hasattr(copy, "tree_")
    assert_array_equal(copy.fit(X, LABELS).apply(X), tree.apply(X))


def test_pipeline_passes_names_and_weights():
    pipeline = make_pipeline(
        StandardScaler(), cartrs.DecisionTreeRegressor(max_depth=3)
    )
    pipeline.set_output(transform="pandas")
    pipeline.fit(X, VALUES, decisiontreeregressor__sample_weight=WEIGHTS)
    unscaled = cartrs.DecisionTreeRegressor(max_depth=3).fit(X, VALUES, WEIGHTS)
    assert_allclose(pipeline.predict(X), unscaled.predict(X))
    assert pipeline[-1].feature_names_in_.tolist() == [f"x{i}" for i in range(6)]


def test_grid_search_in_two_processes():
    grid = {"max_depth": [1, 2], "criterion": ["gini", "entropy"]}
    ours, stock = (
        GridSearchCV(tree(**TIE_FREE), grid, n_jobs=n_jobs).fit(X, LABELS)
        for tree, n_jobs in [
            (cartrs.DecisionTreeClassifier, 2),
            (sklearn.tree.DecisionTreeClassifier, None),
        ]
    )
    assert_allclose(
        *(search.cv_results_["mean_test_score"] for search in (ours, stock))
    )
    assert ours.best_params_ == stock.best_params_
    assert type(ours.best_estimator_) is cartrs.DecisionTreeClassifier


@sklearn.config_context(enable_metadata_routing=True)
def test_routed_weights_reach_fit_and_score():
    tree = cartrs.DecisionTreeRegressor(max_depth=3)
    params = {"importance": WEIGHTS}
    tree.set_fit_request(sample_weight="importance")
    tree.set_score_request(sample_weight="importance")
    scores = cross_validate(tree, X, VALUES, cv=KFold(3), params=params)["test_score"]
    expected = [
        tree.fit(X[train], VALUES[train], WEIGHTS[train]).score(
            X[test], VALUES[test], WEIGHTS[test]
        )
        for train, test in KFold(3).split(X)
    ]
    assert_allclose(scores, expected)


@sklearn.config_context(enable_metadata_routing=True)
@pytest.mark.parametrize("is_requested", [True, False])
def test_a_pipeline_routes_weights_only_on_request(is_requested):
    scaler = StandardScaler().set_fit_request(sample_weight=True)
    tree = cartrs.DecisionTreeRegressor().set_fit_request(sample_weight=is_requested)
    make_pipeline(scaler, tree).fit(X, VALUES, sample_weight=WEIGHTS)
    total = WEIGHTS.sum() if is_requested else len(X)
    assert_allclose(tree.tree_.weighted_n_node_samples[0], total)


@pytest.mark.parametrize("name", NAMES)
def test_the_same_metadata_is_requested(name):
    ours, stock = getattr(cartrs, name)(), getattr(sklearn.tree, name)()
    routing, expected = ours.get_metadata_routing(), stock.get_metadata_routing()
    added = {"exposure": None} if "Regressor" in name else {}
    assert routing.fit.requests == expected.fit.requests | {"groups": False} | added
    assert routing.score.requests == expected.score.requests | added
    assert routing.predict.requests == expected.predict.requests
    setters = [
        {method for method in dir(tree) if method.endswith("_request")}
        for tree in (ours, stock)
    ]
    assert setters[0] == setters[1]


def fit_by_groups(tree):
    """Cross-validate, with each fold testing half of the groups."""
    params = {"groups": np.arange(len(X)) % 4}
    with sklearn.config_context(enable_metadata_routing=True):
        return cross_validate(
            tree, X, VALUES, cv=GroupKFold(2), params=params, return_estimator=True
        )


def test_groups_for_an_outer_splitter_pass_a_plain_tree_by():
    ours, stock = (
        fit_by_groups(library.DecisionTreeRegressor(**TIE_FREE))["test_score"]
        for library in (cartrs, sklearn.tree)
    )
    assert_allclose(ours, stock)


def test_a_tree_with_folds_must_say_whether_it_wants_groups():
    tree = cartrs.DecisionTreeRegressor(ccp_alpha="cv", cv=GroupKFold(2), max_depth=2)
    with pytest.raises(UnsetMetadataPassedError):
        fit_by_groups(tree)
    with sklearn.config_context(enable_metadata_routing=True):
        tree.set_fit_request(groups=True)
    assert "cv_error" in fit_by_groups(tree)["estimator"][0].pruning_table_


@pytest.mark.parametrize(
    ("wrapper", "options"),
    [
        (BaggingClassifier, {"max_features": 0.7, "random_state": 0}),
        (AdaBoostClassifier, {"n_estimators": 10, "random_state": 0}),
        (CalibratedClassifierCV, {"method": "sigmoid"}),
        (CalibratedClassifierCV, {"method": "isotonic"}),
    ],
)
def test_wrapped_classifier(wrapper, options):
    ours, stock = (
        wrapper(library.DecisionTreeClassifier(**TIE_FREE), **options).fit(X, LABELS)
        for library in (cartrs, sklearn.tree)
    )
    assert_allclose(ours.predict_proba(X), stock.predict_proba(X))


@pytest.mark.parametrize("wrapper", [BaggingRegressor, AdaBoostRegressor])
def test_wrapped_regressor(wrapper):
    ours, stock = (
        wrapper(
            library.DecisionTreeRegressor(**TIE_FREE), n_estimators=10, random_state=0
        ).fit(X, VALUES)
        for library in (cartrs, sklearn.tree)
    )
    assert_allclose(ours.predict(X), stock.predict(X))


def test_bagging_gives_each_extra_tree_its_own_draws():
    bag = BaggingRegressor(
        cartrs.ExtraTreeRegressor(max_depth=1), bootstrap=False, random_state=0
    ).fit(X, VALUES)
    assert len({tree.tree_.threshold[0] for tree in bag.estimators_}) == 10


def test_recursive_elimination_keeps_the_informative_features():
    features, values = make_friedman1(2000, 10, random_state=0)
    selector = RFE(cartrs.DecisionTreeRegressor(), n_features_to_select=5)
    assert_array_equal(selector.fit(features, values).get_support(True), range(5))
