"""Walks a cartrs tree and rpart's together, and finds the cause of each difference.

A difference without a cause fails an assertion.
"""

import math
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pytest

import reference
from rpart_trees import coded, fitted_tree, recorded_tree


class Cause(Enum):
    """docs/reference/rpart.md describes each."""

    TIED_SPLITS = auto()
    BETTER_SUBSET = auto()
    IDLE_SPLIT = auto()
    STRANDED_ROWS = auto()
    DROPPED_SURROGATE = auto()
    ON_A_THRESHOLD = auto()
    OTHER_MAJORITY = auto()
    INEXACT_TABLE = auto()


def close_to(expected):
    return None if expected is None else pytest.approx(expected, rel=1e-9, abs=1e-9)


def why_split_in_vain(theirs):
    assert {node.prediction for node in theirs.nodes()} == {theirs.prediction}
    n_placed = sum(node.n_rows for node in theirs.nodes() if not node.split)
    return Cause.STRANDED_ROWS if n_placed < theirs.n_rows else Cause.IDLE_SPLIT


class Comparison:
    """Two trees grown on the same rows.

    `twins` gives rpart's node for each of ours that has the same rows, and `causes`
    says why the two are not split alike. `partings` has those causes below which
    there are no twins.
    """

    def __init__(self, case, recording):
        self.case, self.recording, self.model = case, recording, case.fit()
        self.X = coded(case.X)
        self.ours = fitted_tree(self.model, case.X)
        self.theirs = recorded_tree(recording, case.X)
        self.nodes = list(self.ours.nodes())
        self.reaches = self.model.decision_path(case.X).toarray().T == 1
        self.twins, self.causes, self.partings = {}, {}, {}
        self.walk(self.ours, self.theirs)

    def walk(self, ours, theirs):
        self.twins[ours] = theirs
        assert ours.n_rows == theirs.n_rows
        if ours.prediction != close_to(theirs.prediction):
            # Between classes that equal priors tie, rpart goes by rounding.
            assert (ours.prediction, ours.probabilities) == (0, close_to([0.5, 0.5]))
        assert ours.probabilities == close_to(theirs.probabilities)
        if cause := self.why_split_otherwise(ours, theirs):
            self.causes[ours] = cause
        if not cause or (
            cause is Cause.DROPPED_SURROGATE and self.divide_alike(ours, theirs)
        ):
            for pair in zip(ours.children, theirs.children, strict=True):
                self.walk(*pair)
        else:
            self.partings[ours] = cause

    def why_split_otherwise(self, ours, theirs):
        if not ours.split:
            return theirs.split and why_split_in_vain(theirs)
        if theirs.split and self.ask_alike(ours.split, theirs.split):
            return self.why_other_surrogates(ours, theirs)
        return self.why_other_question(ours, theirs)

    def divide_alike(self, ours, theirs):
        splits = ours.split, theirs.split._replace(missing_left=ours.split.missing_left)
        rows = self.X[self.reaches[ours.number]]
        return all(len({split.sends_left(x) for split in splits}) == 1 for x in rows)

    def ask_alike(self, ours, theirs):
        ours, theirs = ours.question, theirs.question
        if ours._replace(threshold=None) != theirs._replace(threshold=None):
            return False
        if self.is_ordered(ours.feature):
            # rpart gives sets of positions, where cartrs can cut on an unmet one.
            return abs(ours.threshold - theirs.threshold) <= 0.5
        return ours.threshold == close_to(theirs.threshold)

    def is_ordered(self, feature):
        return getattr(self.case.X.dtypes.iloc[feature], "ordered", False)

    @cached_property
    def grower(self):
        case = self.case
        y, weights = case.y, case.weights
        if case.exposure is not None:
            y, weights = y / case.exposure, weights * case.exposure
        rows = reference.weighted_rows(self.X, y, weights, case.classifies)
        return reference.Grower(rows, **case.params)

    def rows_at(self, ours):
        return [self.grower.rows[i] for i in np.flatnonzero(self.reaches[ours.number])]

    def exact_gain(self, rows, split):
        if not split:
            return 0
        node = self.grower.leaf(rows)
        ((_, gain),) = self.grower.scored_splits(node, [split])
        return gain

    def worth(self, rows, split):
        """The gain over any cost of the feature."""
        costs, gain = self.model.feature_costs, self.exact_gain(rows, split)
        return gain / costs[split.feature] if costs and split else gain

    def why_other_question(self, ours, theirs):
        rows = self.rows_at(ours)
        our_gain, their_gain = (self.worth(rows, n.split) for n in (ours, theirs))
        if math.isclose(our_gain, their_gain, rel_tol=1e-12):
            return Cause.TIED_SPLITS
        assert our_gain > their_gain
        assert not self.follows_the_means(rows, ours.split.question)
        return Cause.BETTER_SUBSET

    def follows_the_means(self, rows, question):
        """Whether a scan of the levels, in order of mean target, meets this split."""

        def mean(level):
            members = [row for row in rows if row.x[question.feature] == level]
            total = sum(row.weight * row.y[0] for row in members)
            return total / reference.weight_of(members)

        sides = question.left_levels, question.right_levels
        lower, upper = sorted(sorted(map(mean, side)) for side in sides)
        return lower[-1] < upper[0]

    def why_other_surrogates(self, ours, theirs):
        kept = [s for s in ours.split.surrogates if not self.is_near_perfect(ours, s)]
        expected = theirs.split.surrogates
        if len(ours.split.surrogates) == self.model.max_surrogates:
            expected = expected[: len(kept)]
        for mine, other in zip(kept, expected, strict=True):
            assert self.ask_alike(mine, other), f"{mine} should be {other}"
            assert mine[1:] == close_to(other[1:])
        return (
            Cause.DROPPED_SURROGATE if len(kept) < len(ours.split.surrogates) else None
        )

    def is_near_perfect(self, ours, surrogate):
        """Whether it asks about unordered levels, and misplaces one row at most."""
        if surrogate.question.threshold is not None:
            return False
        questions = ours.split.question, surrogate.question
        rows = self.X[self.reaches[ours.number]]
        answers = [{question.sends_left(x) for question in questions} for x in rows]
        return answers.count({True, False}) <= 1

    def why_parted(self, ours, x):
        """Why the row could leave this node and its twin in different ways, if so."""
        if ours in self.causes or not ours.split:
            return self.causes.get(ours)
        deciding = (q for q in ours.split.questions if q.sends_left(x) is not None)
        if question := next(deciding, None):
            is_on_it = x[question.feature] == close_to(question.threshold)
            return Cause.ON_A_THRESHOLD if is_on_it else None
        left, right = ours.children
        chosen, other = (left, right) if ours.split.missing_left else (right, left)
        return Cause.OTHER_MAJORITY if chosen.n_rows <= other.n_rows else None

    def why_other_ends(self, X, their_ends):
        """The causes of rows ending in different nodes."""
        paths = self.model.decision_path(X).tolil().rows
        above = {child: n for n in self.theirs.nodes() for child in n.children}
        numbered = {node.number: node for node in self.theirs.nodes()}
        for x, path, end in zip(coded(X), paths, their_ends, strict=True):
            their_path = [numbered[end]]
            while their_path[-1] in above:
                their_path.append(above[their_path[-1]])
            nodes = [self.nodes[number] for number in path]
            last = [node for node in nodes if self.twins.get(node) in their_path][-1]
            if last.split or self.twins[last].split:
                cause = self.why_parted(last, x)
                assert cause, f"{x} parts from rpart at node {last.number}"
                yield cause
