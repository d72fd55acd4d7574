"""Pruning and steering a survival tree."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from cartrs import SurvivalTree
from small_trials import TIMES, X, Y, small, trial

TABLE, OUTCOMES = trial(1500)


def assert_same_predictions(tree, other):
    assert_allclose(tree.predict(TABLE), other.predict(TABLE))
    assert_allclose(*(each.predict_survival(TABLE, TIMES) for each in (tree, other)))


@pytest.fixture(scope="module")
def tree():
    return SurvivalTree(max_depth=4, missing="surrogate").fit(TABLE, OUTCOMES)


def test_a_pruned_tree_is_the_one_that_its_parameters_grow(tree):
    pruned = tree.prune(n_leaves=4)
    assert pruned.get_n_leaves() == 4
    assert_same_predictions(pruned, clone(pruned).fit(TABLE, OUTCOMES))


def test_held_out_rows_prune_away_the_noise(tree):
    table, y = trial(6000, seed=1)
    pruned = tree.prune(X=table, y=y)
    assert 4 <= pruned.get_n_leaves() <= 8 < tree.get_n_leaves()
    assert_same_predictions(pruned, pruned.refit(TABLE, OUTCOMES))


def test_a_held_out_event_may_come_before_every_training_one():
    tree = small(Y | {"time": np.add(Y["time"], 1)})
    assert tree.prune(X=X, y=Y).get_n_leaves() == 2
    with pytest.raises(ValueError, match="followed up to the first event"):
        tree.prune(X=X, y={"time": [0] * 10, "event": [0] * 10})


def test_a_refit_has_the_risks_and_curves_of_its_own_rows():
    y = {"time": Y["time"][::-1], "event": [1] * 10}
    refitted, expected = small().refit(X, y), small(y)
    assert_allclose(refitted.predict(X), expected.predict(X))
    assert_allclose(*(each.predict_survival(X, TIMES) for each in (refitted, expected)))


def test_a_split_set_by_hand_gives_the_curves_of_its_sides():
    stump = SurvivalTree(max_depth=1).fit(TABLE, OUTCOMES)
    by_hand = stump.with_split(TABLE, OUTCOMES, feature="noise", at=0)
    sides = TABLE[["noise"]] > 0
    expected = clone(stump).fit(sides, OUTCOMES)
    assert_allclose(by_hand.predict(TABLE), expected.predict(sides))
    assert_allclose(
        by_hand.predict_survival(TABLE, TIMES), expected.predict_survival(sides, TIMES)
    )


def test_setting_the_split_that_is_there_changes_nothing(tree):
    best = tree.competitors(TABLE, OUTCOMES)
    assert (best[0]["feature"], best[-1]["feature"]) == ("marker", "noise")
    assert_same_predictions(tree, tree.with_split(TABLE, OUTCOMES, feature="marker"))


def test_stability_allows_for_samples_without_events(tree):
    report = tree.prune(alpha=0.04).stability(TABLE, OUTCOMES, n_resamples=5)
    used = dict(zip(report.field("feature"), report.field("share_used"), strict=True))
    assert (used["arm"], used["noise"]) == (1, 0)
    y = Y | {"event": [1] + [0] * 9}
    (dose,) = small(y).stability(X, y, n_resamples=30)
    assert 0.4 < dose["share_used"] < 0.9  # The event is in 65% of samples.
