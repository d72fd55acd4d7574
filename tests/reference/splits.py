"""The candidate splits of a node, and the rule that settles a tie between them."""

import math
from fractions import Fraction
from itertools import pairwise, product

from .questions import Question, Split
from .tolerances import at_least


def having(rows, feature):
    return [row for row in rows if not math.isnan(row.x[feature])]


def meets_missing(rows, feature):
    return len(having(rows, feature)) < len(rows)


def values_met(rows, feature):
    return sorted({row.x[feature] for row in having(rows, feature)})


def midpoint(low, high):
    if math.isinf(low) or math.isinf(high):
        return low
    middle = float((Fraction(low) + Fraction(high)) / 2)
    return middle if middle < high else low


class NumberColumn:
    def __init__(self, fitted_rows, feature):
        self.feature = feature
        finite = list(filter(math.isfinite, values_met(fitted_rows, feature))) or [0]
        self.range = Fraction(finite[-1]) - Fraction(finite[0])

    def splits(self, rows, evidence=None):
        """Every way to split the rows, in the order that settles a tie."""
        values = values_met(rows, self.feature)
        has_missing = meets_missing(rows, self.feature)
        for low, high in pairwise(values):
            question = Question(self.feature, midpoint(low, high))
            yield Split(question, False, self.margin(low, high))
            if has_missing:
                yield Split(question, True, self.margin(low, high))
        if values and has_missing:
            yield Split(Question(self.feature, math.inf))

    def margin(self, low, high):
        if math.isinf(low) or math.isinf(high):
            return 0
        return (Fraction(high) - Fraction(low)) / self.range


class LevelColumn:
    """`rule` is the column's `pooling`."""

    def __init__(self, feature, rule):
        self.feature, self.rule = feature, rule

    def verdict(self, evidence):
        return self.rule(evidence._replace(rows=having(evidence.rows, self.feature)))

    def groups(self, evidence):
        """The levels that stand alone, and then any pool, which is a set."""
        alone, _ = self.verdict(evidence)
        pool = set(values_met(evidence.rows, self.feature)) - alone
        return [[level] for level in sorted(alone)] + [pool] * bool(pool)

    def splits(self, rows, evidence):
        """Every way to split the rows, in the order that settles a tie."""
        groups = self.groups(evidence)
        has_missing = meets_missing(rows, self.feature)
        n_choices = len(groups) - 1 + has_missing
        for choices in product([False, True], repeat=max(n_choices, 0)):
            if not all(choices):
                question = self.question(groups, [True, *choices][: len(groups)])
                yield Split(question, has_missing and choices[-1])

    def question(self, groups, goes_left):
        sides, others_go_left = {True: [], False: []}, None
        for group, is_left in zip(groups, goes_left, strict=True):
            if isinstance(group, set):
                others_go_left = is_left
            else:
                sides[is_left] += group
        left, right = map(tuple, sides.values())
        return Question(self.feature, None, left, right, False, others_go_left)


def widest_splits(splits):
    """Each feature's first split; of those, the ones with the widest margin."""
    firsts = {}
    for split in splits:
        firsts.setdefault(split.feature, split)
    widest = max(split.margin for split in firsts.values())
    return [
        split
        for split in firsts.values()
        if split.margin == widest or at_least(split.margin, widest)
    ]
