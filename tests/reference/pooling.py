"""Which of a node's levels stand alone, and which are pooled.

An *outcome* is a function from a row to a number: an indicator of a class, or how the
target deviates from what the node predicts.
"""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from .criteria import log
from .tolerances import Ambiguous

FEW_LEVELS, SEVERAL_LEVELS = 12, 64
FALSE_ALARMS = Fraction(1, 20)
STANDARD_ERRORS = 4
SIGNAL_OVER_NOISE = 3
# The engine sums outcomes in fixed point, and judges them in floats.
DOUBT = Fraction(1, 10**7)


class Evidence(NamedTuple):
    """A node's rows and outcomes, and the credible rows handed down, by feature."""

    rows: list
    outcomes: list
    credible_rows: dict


def pooling(present_rows, feature, min_level_count):
    """A function from evidence to the lone levels and the credible rows."""
    counts = Counter(row.x[feature] for row in present_rows)
    if min_level_count == "auto":
        n_levels = len(counts)
        are_several = n_levels <= SEVERAL_LEVELS and 2 * n_levels <= len(present_rows)
        if n_levels > FEW_LEVELS and not are_several:
            return partial(by_evidence, feature)
        min_level_count = 1
    common = {level for level in counts if counts[level] >= min_level_count}
    return lambda found: ({row.x[feature] for row in found.rows} & common, math.inf)


def by_evidence(feature, evidence):
    rows, outcomes, inherited = evidence
    credible_rows = inherited.get(feature, math.inf)
    by_level = defaultdict(list)
    for row in rows:
        by_level[row.x[feature]].append(row)
    on_trial = {level: own for level, own in by_level.items() if len(own) > 1}
    alone = set()
    for outcome in outcomes if on_trial else ():
        values = [Fraction(outcome(row)) for row in rows]
        if len(set(values)) == 1:
            continue
        mean = sum(values) / len(values)
        variance = sum((value - mean) ** 2 for value in values) / len(values)
        ends = min(0, *values) - mean, max(0, *values) - mean
        deviations = {
            level: [outcome(row) - mean for row in own]
            for level, own in on_trial.items()
        }
        limit = log(len(on_trial) * len(outcomes) / FALSE_ALARMS)
        if between := variance_between(deviations.values()):
            needed = SIGNAL_OVER_NOISE * (variance - between) / between
            if needed > 1 and abs(needed - round(needed)) < DOUBT:
                raise Ambiguous
            credible_rows = min(credible_rows, math.ceil(needed))
        for level, own in deviations.items():
            if exceeds(surprise(own, variance, ends), limit):
                alone.add(level)
    alone.update(level for level, own in on_trial.items() if len(own) >= credible_rows)
    return alone, credible_rows


def surprise(deviations, variance, ends):
    """Minus the logarithm of Hoeffding's bound on the chance of so far a mean."""
    gap = sum(deviations) / len(deviations)
    if not gap:
        return 0
    reach = ends[gap > 0]
    expected = variance / (variance + reach**2)
    found = (variance + gap * reach) / (variance + reach**2)
    pairs = [(found, expected), (1 - found, 1 - expected)]
    return len(deviations) * sum(p * log(p / q) for p, q in pairs if p)


def variance_between(levels):
    """The mean product of two rows of one level, or 0 if chance could explain it."""

    def products(own):
        return (sum(own) ** 2 - sum(d**2 for d in own)) / len(own)

    *levels, _ = sorted(levels, key=products)  # Without the one that differs most.
    likeness = sum(map(products, levels))
    by_chance = sum(2 * (sum(d**2 for d in own) / len(own)) ** 2 for own in levels)
    if likeness > 0 and exceeds(likeness**2, STANDARD_ERRORS**2 * by_chance):
        return likeness / sum(len(own) - 1 for own in levels)
    return 0


def exceeds(amount, goal):
    if abs(amount - goal) <= DOUBT * goal:
        raise Ambiguous
    return amount > goal
