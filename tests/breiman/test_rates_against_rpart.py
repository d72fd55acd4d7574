"""Poisson trees with an exposure do what rpart did, but for the causes listed here."""

from functools import cache

import pytest
from sklearn.metrics import mean_poisson_deviance

from disagreements import Cause, Comparison, close_to
from other_tables import why_other_table
from rpart_cases import RATE_CASES
from rpart_trees import recorded_tree, recordings

every_case = pytest.mark.parametrize("name", RATE_CASES)


@cache
def compared(name):
    return Comparison(RATE_CASES[name], recordings()[name])


def causes_of(pair):
    """Trees that part have other tables, so those are not compared."""
    return {*pair.causes.values(), *(() if pair.partings else why_other_table(pair))}


@every_case
def test_splits_surrogates_rates_and_the_table(name):
    assert causes_of(compared(name)) == set()


OTHER_FOLDS = {
    "stagec_rates": {Cause.DROPPED_SURROGATE},
    "veteran_costs": {Cause.INEXACT_TABLE},
    "bladder": {Cause.INEXACT_TABLE},
}


@every_case
def test_the_same_on_each_folds_rows(name):
    parts = RATE_CASES[name].training_parts(), recordings()[name]["parts"]
    causes = set().union(*map(causes_of, map(Comparison, *parts)))
    assert causes == OTHER_FOLDS.get(name, set())


@every_case
def test_a_deviance_is_twice_the_impurity_times_the_weight(name):
    pair = compared(name)
    nodes = pair.model.model_.nodes
    deviances = 2 * nodes.impurity * nodes.weighted_n_node_samples
    for ours, theirs in pair.twins.items():
        expected = pair.recording["deviances"][theirs.number]
        assert deviances[ours.number] == close_to(expected)


@every_case
def test_rparts_default_prior_is_the_shrinkage_of_one_events_rows(name):
    """That holds just below the root. Deeper, rpart still shrinks towards the root."""
    case, recording = RATE_CASES[name], recordings()[name]["shrunk"]
    tree = case.fit(shrinkage=len(case.y) / case.y.sum(), max_depth=1)
    root = recorded_tree(recording, case.X)
    expected = [node.prediction for node in (root, *root.children)]
    assert tree.tree_.value.ravel().tolist() == close_to(expected)

    # Its table is of the deviances about the shrunken rates, and ours about the raw.
    after, before = (
        mean_poisson_deviance(case.y, rates * case.exposure)
        for rates in (tree.predict(case.X), root.prediction)
    )
    root_deviance, *deviances = (
        recording["deviances"][node.number] for node in (root, *root.children)
    )
    their_error = sum(deviances) / root_deviance
    assert their_error == close_to(after / before)
    assert tree.pruning_table_["rel_error"][1] < their_error
