"""Out-of-bag results agree with the trees and their `estimators_samples_`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import metrics

from cartrs import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sample_forests import numbers, raw_table

SETTINGS = {"n_estimators": 30, "oob_score": True, "random_state": 0}
LOSS_MATRIX = np.array([[0, 1, 1], [4, 0, 2], [1, 3, 0]])


def left_out(forest, n_rows):
    return [np.bincount(s, minlength=n_rows) == 0 for s in forest.estimators_samples_]


def running_means(forest, X, method):
    """After each tree: which rows have been left out, and their mean predictions."""
    sums = counts = 0
    for tree, is_out in zip(forest, left_out(forest, len(X)), strict=True):
        sums = sums + getattr(tree, method)(X).reshape(len(X), -1) * is_out[:, None]
        counts = counts + is_out
        yield counts > 0, sums[counts > 0] / counts[counts > 0, None]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("settings", "n_outputs", "loss"),
    [
        ({}, 1, metrics.mean_squared_error),
        ({}, 2, metrics.mean_squared_error),
        ({"missing": "surrogate"}, 1, metrics.mean_squared_error),
        ({"criterion": "absolute_error"}, 1, metrics.mean_absolute_error),
        (
            {"criterion": "quantile", "quantile": 0.8},
            1,
            lambda *pair, **more: metrics.mean_pinball_loss(*pair, alpha=0.8, **more),
        ),
        (
            {"criterion": "poisson"},
            1,
            lambda *pair, **more: metrics.mean_poisson_deviance(*pair, **more) / 2,
        ),
    ],
)
def test_a_regressors_predictions_and_errors(settings, n_outputs, loss, is_weighted):
    X, y = raw_table(200)
    y = np.column_stack([y + 2, y**2])[:, :n_outputs].squeeze()
    weights = 1 + np.arange(len(y)) % 3 * is_weighted / 2
    forest = RandomForestRegressor(**SETTINGS, **settings)
    forest.fit(X, y, weights if is_weighted else None)
    steps = list(running_means(forest, X, "predict"))
    errors = [
        loss(y[rows], means, sample_weight=weights[rows]) for rows, means in steps
    ]
    assert_allclose(forest.oob_errors_, errors)
    assert_allclose(forest.oob_prediction_, steps[-1][1].squeeze())
    assert forest.oob_score_ == pytest.approx(metrics.r2_score(y, steps[-1][1]))


@pytest.mark.parametrize(
    "costs", [{}, {"loss_matrix": LOSS_MATRIX}, {"priors": [0.6, 0.3, 0.1]}]
)
def test_a_classifiers_probabilities_and_errors(costs):
    X, y = numbers()
    y = np.digitize(y, [-1, 1])
    forest = RandomForestClassifier(min_samples_leaf=4, **SETTINGS, **costs).fit(X, y)
    losses = costs.get("loss_matrix", 1 - np.eye(3))
    weights = (costs.get("priors", np.bincount(y)) / np.bincount(y))[y]
    errors = []
    for rows, shares in running_means(forest, X, "predict_proba"):
        predicted = (shares @ losses).round(11).argmin(axis=1)
        errors.append(np.average(losses[y[rows], predicted], weights=weights[rows]))
    assert_allclose(forest.oob_errors_, errors)
    assert_allclose(forest.oob_decision_function_, shares)
    assert forest.oob_score_ == np.mean(predicted == y)


def test_a_later_fit_leaves_no_stale_results():
    forest = RandomForestRegressor(**SETTINGS).fit(*numbers())
    forest.set_params(oob_score=False).fit(*numbers())
    assert not [
        name for name in vars(forest) if name.startswith("oob_") and name[-1] == "_"
    ]


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
def test_importance_is_the_expected_rise_over_all_permutations(missing):
    X, y = numbers(60)
    X[::5, 0] = np.nan
    forest = RandomForestRegressor(150, missing=missing, random_state=0).fit(X, y)
    rises = []
    for tree, is_out in zip(forest, left_out(forest, len(y)), strict=True):
        own, actual = X[is_out], y[is_out]
        rows, donors = np.nonzero(~np.eye(len(own), dtype=bool))
        tables = (np.where(is_it, own[donors], own[rows]) for is_it in np.eye(5))
        before = np.mean((tree.predict(own) - actual) ** 2)
        rises.append(
            [np.mean((tree.predict(t) - actual[rows]) ** 2) - before for t in tables]
        )
    found = pd.DataFrame(forest.oob_importances(X, y))
    assert found["importance"].is_monotonic_decreasing
    found = found.sort_values("feature")
    assert found["feature"].tolist() == [f"feature_{i}" for i in range(5)]
    assert (abs(found["importance"] - np.mean(rises, 0)) < 3 * found["std_error"]).all()
    # A single permutation adds its own scatter to that between the trees.
    assert_allclose(found["std_error"] / (np.std(rises, 0) / 150**0.5), 1.5, atol=0.6)


def test_importances_go_by_name_and_ignore_an_unused_column():
    X, y = raw_table()
    X, y = X.assign(constant=1), y > 0
    forest = RandomForestClassifier(30, random_state=0).fit(X, y)
    found = forest.oob_importances(X, y)
    assert found == forest.oob_importances(X.iloc[:, ::-1], y)
    assert [each["feature"] for each in found[:2]] == ["colour", "shop"]
    assert {"feature": "constant", "importance": 0, "std_error": 0} in found


def test_importances_of_a_sparse_table():
    X, y = numbers()
    forest = RandomForestRegressor(5, random_state=0).fit(X, y)
    assert forest.oob_importances(sparse.csc_array(X), y) == forest.oob_importances(
        X, y
    )


def test_importances_refuse_any_rows_but_the_training_rows():
    X, y = numbers()
    forest = RandomForestRegressor(2).fit(X, y)
    with pytest.raises(ValueError, match="X has 299 rows, and the training table had"):
        forest.oob_importances(X[1:], y[1:])
    with pytest.raises(ValueError, match="y differs from the training targets"):
        forest.oob_importances(X[::-1], y[::-1])
    with pytest.raises(ValueError, match="bootstrap=False"):
        ExtraTreesRegressor(2).fit(X, y).oob_importances(X, y)


@pytest.mark.parametrize("settings", [{}, {"priors": [0, 0.5, 0.5]}])
def test_importances_refuse_other_rows_that_have_the_same_targets(settings):
    X, y = raw_table()
    X, y = X.iloc[np.argsort(y)], np.digitize(np.sort(y), [-0.5, 1])
    forest = RandomForestClassifier(3, random_state=0, **settings).fit(X, y)
    assert len(forest.oob_importances(X, y)) == X.shape[1]
    within_classes = np.lexsort((-np.arange(len(y)), y))
    with pytest.raises(ValueError, match="X differs from the training table"):
        forest.oob_importances(X.iloc[within_classes], y[within_classes])


def test_errors_are_balanced_if_each_sample_is():
    X, y = numbers()
    y = y > 3
    forest = RandomForestClassifier(
        class_weight="balanced_subsample", max_depth=2, **SETTINGS
    ).fit(X, y)
    predicted = forest.oob_decision_function_.argmax(axis=1)
    accuracy = metrics.balanced_accuracy_score(y, predicted)
    assert forest.oob_errors_[-1] == pytest.approx(1 - accuracy)


@pytest.mark.parametrize("score", [True, metrics.mean_absolute_error])
def test_only_rows_that_were_left_out_are_scored(score):
    X, y = numbers()
    y = np.maximum(y, 0)  # So that zero is also a true prediction.
    with pytest.warns(UserWarning, match="do not have OOB scores.*Use more trees"):
        forest = RandomForestRegressor(3, oob_score=score, random_state=0).fit(X, y)
    *_, (rows, means) = running_means(forest, X, "predict")
    assert (means == 0).any()
    assert (np.isnan(forest.oob_prediction_) == ~rows).all()
    measure = metrics.r2_score if score is True else score
    assert forest.oob_score_ == pytest.approx(measure(y[rows], means))


def test_a_class_that_is_never_left_out_is_named_with_the_cure():
    X, y = numbers()
    y = np.where(y > np.quantile(y, 0.98), "rare", "usual")
    forest = RandomForestClassifier(class_weight="balanced", **SETTINGS)
    cause = "6 of the rows, including all of class 'rare'.*25 times.*balanced_subsample"
    with pytest.warns(UserWarning, match=cause):
        forest.fit(X, y)
    assert forest.oob_score_ == np.mean(
        forest.oob_decision_function_[y == "usual", 1] > 0.5
    )
    assert np.isnan(forest.oob_decision_function_[y == "rare"]).all()
    with pytest.warns(UserWarning, match=cause):
        forest.oob_importances(X, y)
    forest.set_params(class_weight="balanced_subsample").fit(X, y)
    assert np.isfinite(forest.oob_decision_function_).all()


def test_importances_find_the_cause_of_an_event_that_no_leaf_predicts():
    random = np.random.default_rng(0)
    X = random.random((4000, 3))
    y = random.random(4000) < np.where(X[:, 2] > 0.8, 0.1, 0.002)
    forest = RandomForestClassifier(30, min_samples_leaf=50, random_state=0).fit(X, y)
    assert not any(tree.predict(X).any() for tree in forest)
    first, second, _ = forest.oob_importances(X, y)
    assert first["feature"] == "feature_2"
    assert first["importance"] > 5 * max(first["std_error"], second["importance"])


def test_the_importances_of_pure_leaves_are_rises_in_the_error_rate():
    X, y = numbers()
    plain, by_cost = (
        RandomForestClassifier(5, loss_matrix=losses, random_state=0).fit(X, y > 0)
        for losses in (None, [[0, 2], [2, 0]])
    )
    rates, costs = (pd.DataFrame(f.oob_importances(X, y > 0)) for f in (plain, by_cost))
    assert_allclose(2 * rates["importance"], costs["importance"])
