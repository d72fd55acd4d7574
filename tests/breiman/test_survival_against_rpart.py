"""A survival tree beside rpart's method="exp", on tables with their missing values.

The two differ in how a time becomes an exposure, and in how risks are shrunk. So each
is taken away in turn: on the same exposures, and unshrunken, the trees are the same.
"""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.special import xlogy

from disagreements import Cause, Comparison, close_to
from other_tables import our_table, their_table, why_other_table
from rpart_trees import fitted_tree, recorded_tree
from survival_cases import NAMES, SurvivalCase, load

every_table = pytest.mark.parametrize("name", NAMES)
every_tree = pytest.mark.parametrize(
    ("name", "tree"), list(product(NAMES, ["nelson_aalen", "interpolated"]))
)


@cache
def compared(name, tree):
    case = SurvivalCase(name, tree)
    return Comparison(case, case.recording)


CAUSES = {
    "stagec": {Cause.DROPPED_SURROGATE},
    "lung": {Cause.ON_A_THRESHOLD},
    "lung_weights": {Cause.INEXACT_TABLE},
}


@every_tree
def test_on_the_same_exposures_the_splits_surrogates_and_table_are_rparts(name, tree):
    pair = compared(name, tree)
    case, recording = pair.case, pair.recording
    causes = {
        *pair.causes.values(),
        *pair.why_other_ends(case.X, recording["ends"]),
        *pair.why_other_ends(case.X_with_gaps, recording["ends_with_gaps"]),
        *why_other_table(pair),
    }
    assert causes == CAUSES.get(name, set())


@every_table
def test_rpart_interpolates_the_hazard_between_events_and_ignores_weights(name):
    _, y, _ = load(name)
    times, events = y["time"], y["event"]
    ends = np.r_[np.unique(times[events])[:-1], times.max()]
    starts = np.r_[0, ends[:-1]]
    spent = (times[:, None].clip(starts, ends) - starts).astype(float)
    rates = np.bincount(ends.searchsorted(times[events])) / spent.sum(axis=0)
    assert spent @ rates == close_to(
        SurvivalCase(name, "default").recording["exposures"]
    )


@every_table
def test_rpart_shrinks_by_one_event_and_prunes_by_the_shrunken_risks(name):
    case = SurvivalCase(name, "default")
    nodes, ends = case.recording["nodes"], case.recording["ends"]
    risks = np.array([node["prediction"] for node in nodes])[ends]
    events, expected = case.y * case.weights, case.weights
    overall = events.sum() / expected.sum()
    with_prior = (np.bincount(ends, events) + 1) / (
        np.bincount(ends, expected) + 1 / overall
    )
    assert risks == close_to(with_prior[ends])

    def deviance(risks):
        return (xlogy(events, case.y / risks) - events + risks * expected).sum()

    last = their_table(case.recording)["rel_error"].iloc[-1]
    assert last == close_to(deviance(risks) / deviance(overall))


def top_splits(node, depth):
    if not (depth and node.split):
        return []
    below = (top_splits(child, depth - 1) for child in node.children)
    return [node.split.feature, *below, [child.n_rows for child in node.children]]


@every_table
def test_the_splits_are_those_of_rparts_defaults(name):
    """Neither difference is taken away. On stagec, a dropped surrogate parts them."""
    case = SurvivalCase(name, "default")
    model = case.fit()
    ours, theirs = fitted_tree(model, case.X), recorded_tree(case.recording, case.X)
    alike = [d for d in range(6) if top_splits(ours, d) == top_splits(theirs, d)]
    assert alike[-1] == (3 if name == "stagec" else 5)
    first_cp = their_table(case.recording)["cp"][1]
    assert our_table(model)["cp"][1] == pytest.approx(first_cp, rel=0.02)
