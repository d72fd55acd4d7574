"""Trees that were fitted apart say the same once they share a forest."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    load,
)
from sample_forests import assert_same_forest, numbers, raw_table

X, Y = raw_table()
OTHER_X = X.replace({"red": "pink", "blue": "aqua"})
BOTH = pd.concat([X, OTHER_X])


def fitted(n_trees, table=X, y=Y, **settings):
    forest = RandomForestRegressor(n_trees, max_depth=4, random_state=n_trees)
    return forest.set_params(**settings).fit(table, y)


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
def test_warm_start_takes_rows_with_other_levels(missing):
    forest = fitted(3, y=-Y, warm_start=True, missing=missing)
    before = forest.apply(BOTH)
    with pytest.warns(UserWarning, match="only the last 30 of 33"):
        forest.set_params(n_estimators=33, oob_score=True).fit(OTHER_X, Y)
    assert_array_equal(forest.apply(BOTH)[:, :3], before)
    alone = fitted(33, OTHER_X, missing=missing, random_state=3)
    assert_array_equal(forest.apply(BOTH)[:, 3:], alone.apply(BOTH)[:, 3:])
    by_tree = np.array([tree.predict(OTHER_X) for tree in forest.estimators_[3:]])
    is_out = [np.bincount(s, minlength=len(Y)) == 0 for s in alone.estimators_samples_]
    assert_allclose(forest.oob_prediction_, np.average(by_tree, 0, is_out[3:]))


def test_levels_that_differ_only_in_spelling_between_fits_are_named():
    forest = fitted(3, warm_start=True).set_params(n_estimators=4)
    with pytest.warns(UserWarning, match="Column 'colour' has the levels.*'Red'"):
        forest.fit(X.replace("red", "Red"), Y)


def test_a_slice_is_the_smaller_forest():
    settings = {"random_state": 0, "keep_targets": True}
    forest, smaller = fitted(40, oob_score=True, **settings), fitted(4, **settings)
    trees = forest.estimators_
    forest.estimators_ = trees[:4]
    assert len(trees) == 40
    assert_same_forest(forest, smaller)
    assert not hasattr(forest, "oob_score_")
    assert forest.oob_importances(X, Y) == smaller.oob_importances(X, Y)
    for each in forest, pickle.loads(pickle.dumps(forest)):
        assert_array_equal(each.estimators_samples_, smaller.estimators_samples_)
        assert_array_equal(*(f.predict_quantiles(X, 0.3) for f in (each, smaller)))
    forest.set_params(n_estimators=6, warm_start=True, oob_score=False).fit(X, Y)
    assert_same_forest(forest, fitted(6, **settings))


def test_forests_of_different_levels_merge(tmp_path):
    forest, other = fitted(2), fitted(3, OTHER_X)
    expected = (2 * forest.predict(BOTH) + 3 * other.predict(BOTH)) / 5
    samples = forest.estimators_samples_ + other.estimators_samples_
    forest.estimators_ += other.estimators_
    forest.save(tmp_path / "forest")
    for model in forest, load(tmp_path / "forest"):
        assert_allclose(model.predict(BOTH), expected)
    assert_array_equal(forest.estimators_samples_, samples)


def test_lone_trees_make_a_forest_with_no_samples():
    trees = [
        DecisionTreeClassifier(max_depth=2, shrinkage=9).fit(X, Y > 0),
        DecisionTreeClassifier(max_depth=3).fit(OTHER_X, Y > 0),
    ]
    forest = RandomForestClassifier()
    forest.estimators_ = trees
    expected = np.mean([tree.predict_proba(BOTH) for tree in trees], axis=0)
    assert_allclose(pickle.loads(pickle.dumps(forest)).predict_proba(BOTH), expected)
    assert forest[0].get_params() == trees[0].get_params()
    assert not hasattr(forest, "estimators_samples_")
    with pytest.raises(ValueError, match="no record of its sample"):
        forest.oob_importances(X, Y > 0)


def test_a_refitted_tree_forgets_its_sample():
    forest = fitted(2)
    forest.estimators_ = [forest[0], forest[1].fit(X[:99], Y[:99])]
    assert not hasattr(forest, "estimators_samples_")


def test_rates_stay_rates():
    table, y = numbers()
    forest = RandomForestRegressor(3, criterion="poisson", max_depth=1)
    forest.estimators_ = forest.fit(table, y > 0, exposure=2).estimators_[:2]
    with pytest.raises(ValueError, match="fitted with exposure"):
        forest.score(table, y > 0)
    copied = pickle.loads(pickle.dumps(forest))
    reports = [
        each.oob_importances(table, y > 0, exposure=2) for each in (forest, copied)
    ]
    assert reports[0] == reports[1]


@pytest.mark.parametrize(
    ("tree", "table", "error", "message"),
    [
        (sklearn.tree.DecisionTreeRegressor(), X[["size"]], TypeError, "not sklearn"),
        (DecisionTreeClassifier(), X, TypeError, "cannot hold a classification tree"),
        (DecisionTreeRegressor(), X[["size"]], ValueError, "the same columns"),
        (DecisionTreeRegressor(missing="surrogate"), X, ValueError, "missing cannot"),
        (
            DecisionTreeRegressor(),
            X.assign(colour=X.index, shop=0),
            ValueError,
            "'colour'",
        ),
    ],
)
def test_a_tree_that_does_not_belong_changes_nothing(tree, table, error, message):
    forest = fitted(2)
    model = forest.model_
    with pytest.raises(error, match=message):
        forest.estimators_ += [tree.fit(table, Y > 0)]
    assert forest.model_ is model


def test_editing_in_place_says_what_to_do():
    forest = fitted(2)
    with pytest.raises(AttributeError, match="assign it to estimators_"):
        forest.estimators_.extend(forest.estimators_)
    with pytest.raises(ValueError, match="at least one tree"):
        forest.estimators_ = []


def test_warm_start_after_dropping_the_oldest_trees_repeats_none():
    X, y = raw_table()
    forest = RandomForestRegressor(6, warm_start=True, random_state=0).fit(X, y)
    for _ in range(3):
        forest.estimators_ = forest.estimators_[2:]
        forest.fit(X, y)
        assert len({rows.tobytes() for rows in forest.estimators_samples_}) == 6
