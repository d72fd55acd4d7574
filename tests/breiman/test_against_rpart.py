"""cartrs does what rpart did, but for the causes listed here."""

import sys
from functools import cache

import numpy as np
import pytest

from disagreements import Cause, Comparison, close_to
from other_tables import (
    our_table,
    root_risk,
    their_table,
    why_other_predictions,
    why_other_table,
)
from rpart_cases import CASES
from rpart_trees import recordings

every_case = pytest.mark.parametrize("name", CASES)


@cache
def compared(name):
    return Comparison(CASES[name], recordings()[name])


OTHER_TREES = {
    "stagec": [Cause.DROPPED_SURROGATE],
    "cu_summary": [Cause.BETTER_SUBSET],
}


@every_case
def test_nodes_splits_and_surrogates(name):
    assert list(compared(name).causes.values()) == OTHER_TREES.get(name, [])


@every_case
def test_leaves_of_the_training_rows(name):
    pair = compared(name)
    causes = set(pair.why_other_ends(pair.case.X, pair.recording["ends"]))
    assert causes == set(OTHER_TREES.get(name, [])) - {Cause.DROPPED_SURROGATE}


OTHER_ROUTES = OTHER_TREES | {
    "carseats": [Cause.ON_A_THRESHOLD],
    "carseats_costs": [Cause.ON_A_THRESHOLD],
    "stagec_weights": [Cause.OTHER_MAJORITY],
}


@every_case
def test_leaves_of_rows_with_values_knocked_out(name):
    pair = compared(name)
    ends = pair.recording["ends_with_gaps"]
    expected = OTHER_ROUTES.get(name, [])
    assert set(pair.why_other_ends(pair.case.X_with_gaps, ends)) == set(expected)


@every_case
def test_importances(name):
    """They are rpart's, once rpart's credits replace ours at the disputed nodes.

    rpart also divides each split's credits by the cost of its column.
    """
    pair = compared(name)
    costs = pair.model.feature_costs or np.ones(pair.model.n_features_in_)

    def shares(node):
        by_feature = np.zeros(pair.model.n_features_in_)
        if node.split:
            by_feature[node.split.feature] = 1
            for question, _, adjusted in node.split.surrogates:
                by_feature[question.feature] = adjusted
        return by_feature

    credits = pair.model.model_.gains @ np.array(list(map(shares, pair.nodes)))
    assert pair.model.feature_importances_ == close_to(credits / credits.sum())
    worths = pair.model.model_.gains / np.take(costs, pair.model.tree_.feature)
    credits = worths @ np.array(list(map(shares, pair.nodes)))
    for ours in pair.causes:
        theirs = pair.twins[ours]
        credits -= worths[ours.number] * shares(ours)
        credits += float(pair.worth(pair.rows_at(ours), theirs.split)) * shares(theirs)
    expected = np.array(pair.recording["importances"])
    assert credits / credits.sum() == close_to(expected / expected.sum())


OTHER_TABLES = {
    "cu_summary": {Cause.BETTER_SUBSET},
    "titanic": {Cause.INEXACT_TABLE},
    "pima": {Cause.INEXACT_TABLE},
}


@every_case
def test_pruning_table(name):
    assert why_other_table(compared(name)) == OTHER_TABLES.get(name, set())


def alphas_tested(table, model):
    cp = table["cp"].to_numpy()
    return np.r_[sys.float_info.max / 2, np.sqrt(cp[1:] * cp[:-1]) * root_risk(model)]


OTHER_FOLDS = {
    "kyphosis": {Cause.TIED_SPLITS},
    "stagec_weights": {Cause.DROPPED_SURROGATE, Cause.INEXACT_TABLE},
    "cu_summary": {Cause.BETTER_SUBSET},
    "cu_summary_weights": {Cause.DROPPED_SURROGATE},
    "carseats": {Cause.DROPPED_SURROGATE, Cause.ON_A_THRESHOLD},
    "titanic": {Cause.STRANDED_ROWS, Cause.INEXACT_TABLE, Cause.ON_A_THRESHOLD},
    "titanic_priors": {Cause.IDLE_SPLIT, Cause.INEXACT_TABLE, Cause.ON_A_THRESHOLD},
    "pima": {Cause.INEXACT_TABLE},
    "penguins": {Cause.DROPPED_SURROGATE, Cause.ON_A_THRESHOLD},
    "penguins_losses": {Cause.ON_A_THRESHOLD},
    "carseats_costs": {Cause.ON_A_THRESHOLD},
    "penguins_costs": {Cause.ON_A_THRESHOLD},
}


@every_case
def test_trees_tables_and_predictions_of_the_folds(name):
    whole, causes = compared(name), set()
    case, recording = whole.case, whole.recording
    alphas = alphas_tested(their_table(recording), whole.model)
    folds = case.training_parts(), recording["parts"], case.folds.split()
    for part, part_recording, (_, test) in zip(*folds, strict=True):
        pair = Comparison(part, part_recording)
        held_out = np.array(recording["held_out"])[test]
        scaled = alphas / (
            case.prior_factors @ part.frequencies if case.classifies else 1
        )
        causes |= {*pair.causes.values(), *why_other_table(pair)}
        causes.update(why_other_predictions(pair, case.X.iloc[test], scaled, held_out))
    assert causes == OTHER_FOLDS.get(name, set())


def scores(case, predictions, root_risk, as_rpart):
    """`cv_error` and `cv_std`, from a column of held-out predictions for each tree."""
    y, weights = case.y[:, None], case.weights
    if case.classifies:
        mistakes = 1 - np.eye(len(case.frequencies))
        losses = np.array(case.settings.get("loss_matrix", mistakes))
        errors = losses[predictions, y] if as_rpart else losses[y, predictions]
        errors = errors * case.prior_factors[y]
    else:
        errors = (y - predictions) ** 2
    mean = np.average(errors, axis=0, weights=weights)
    squares = (weights if as_rpart else weights**2) @ (errors - mean) ** 2
    return np.array([mean, np.sqrt(squares) / weights.sum()]) / root_risk


@every_case
def test_cross_validated_errors(name):
    """Each library scores its held-out predictions alike, but for two departures.

    rpart reads the loss matrix transposed, and takes weights for counts of rows.
    """
    case, recording = CASES[name], recordings()[name]
    model = case.fit(ccp_alpha="cv", cv=case.folds)
    ours, theirs = our_table(model), their_table(recording)
    columns, risk = ["cv_error", "cv_std"], root_risk(model)
    expected = scores(case, np.array(recording["held_out"]), risk, as_rpart=True)
    assert close_to(expected) == theirs[columns].to_numpy().T

    held_out = np.empty(
        (len(case.y), len(ours)), case.y.dtype if case.classifies else float
    )
    for train, test in case.folds.split():
        grown, X = case.with_rows(train).fit(), case.X.iloc[test]
        for column, alpha in enumerate(alphas_tested(ours, model)):
            held_out[test, column] = grown.prune(alpha=alpha).predict(X)
    expected = scores(case, held_out, risk, as_rpart=False)
    assert close_to(expected) == ours[columns].to_numpy().T


@pytest.mark.parametrize("name", ["stagec", "stagec_entropy"])
def test_cross_validated_errors_are_the_same_where_no_cause_applies(name):
    case, expected = CASES[name], their_table(recordings()[name])
    table = case.fit(ccp_alpha="cv", cv=case.folds).pruning_table_
    for column in ("cp", "rel_error", "cv_error", "cv_std"):
        assert table[column] == close_to(expected[column].to_numpy())
