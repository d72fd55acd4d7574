"""The candidate splits of a node, and the rule that settles a tie between them."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from .rows import weight_of
from .tolerances import at_least


class Split(NamedTuple):
    feature: int
    threshold: float
    missing_left: bool
    margin: Fraction = 0  # Zero without a finite gap, so that such splits go last.

    def sends_left(self, x):
        value = x[self.feature]
        return self.missing_left if math.isnan(value) else value <= self.threshold

    def divide(self, rows):
        left = [row for row in rows if self.sends_left(row.x)]
        right = [row for row in rows if not self.sends_left(row.x)]
        return left, right


def meets_missing(rows, feature):
    return any(math.isnan(row.x[feature]) for row in rows)


def finite_range(rows, feature):
    finite = [Fraction(row.x[feature]) for row in rows if math.isfinite(row.x[feature])]
    return max(finite, default=0) - min(finite, default=0)


def threshold_and_margin(low, high, column_range):
    if math.isinf(low) or math.isinf(high):
        return low, 0
    midpoint = float((Fraction(low) + Fraction(high)) / 2)
    margin = (Fraction(high) - Fraction(low)) / column_range
    return (midpoint if midpoint < high else low), margin


def candidate_splits(rows, feature, column_range):
    """Every way to split on a feature, in the order that settles a tie."""
    values = {row.x[feature] for row in rows if not math.isnan(row.x[feature])}
    has_missing = meets_missing(rows, feature)
    for low, high in pairwise(sorted(values)):
        threshold, margin = threshold_and_margin(low, high, column_range)
        yield Split(feature, threshold, False, margin)
        if has_missing:
            yield Split(feature, threshold, True, margin)
    if values and has_missing:
        yield Split(feature, math.inf, False, 0)


def break_tie(splits):
    """Each feature's first split; of those the widest margin, then the first."""
    firsts = {}
    for split in splits:
        firsts.setdefault(split.feature, split)
    widest = max(split.margin for split in firsts.values())
    return next(
        split
        for split in firsts.values()
        if split.margin == widest or at_least(split.margin, widest)
    )


def send_unmet_missing_to_heavier_side(split, rows):
    if meets_missing(rows, split.feature):
        return split
    left, right = split.divide(rows)
    return split._replace(missing_left=not at_least(weight_of(right), weight_of(left)))
