"""Training rows, with their sample and class weights folded together."""

import math
from collections import Counter
from fractions import Fraction
from operator import getitem
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    x: list
    y: list  # For each output, a number or the index of a class.
    vote: Fraction  # The sample weight times the class weight.
    mass: Fraction  # The vote under the priors, which probabilities are shares of.
    weight: Fraction  # The mass under the losses, which splits are scored by.

    @classmethod
    def weighing(cls, x, y, weight):
        return cls(x, y, *[Fraction(weight)] * 3)


def weight_of(rows):
    return sum(row.weight for row in rows)


def votes_of(rows):
    return sum(row.vote for row in rows)


def mass_of(rows):
    return sum(row.mass for row in rows)


def outcomes(rows, measure="weight"):
    """For each output, the share of the rows' weight that each target has."""
    total = sum(getattr(row, measure) for row in rows)
    tallies = [Counter() for _ in rows[0].y]
    for row in rows:
        for tally, target in zip(tallies, row.y, strict=True):
            tally[target] += getattr(row, measure)
    return [{y: weight / total for y, weight in tally.items()} for tally in tallies]


def class_factors(rows, class_weight, classes):
    """For each output, what the weight of each class is multiplied by."""
    if class_weight == "balanced":
        return [
            {index: 1 / (len(shares) * share) for index, share in shares.items()}
            for shares in outcomes(rows)
        ]
    by_output = class_weight if isinstance(class_weight, list) else [class_weight]
    return [
        [Fraction(by_label.get(label, 1)) for label in labels.tolist()]
        for by_label, labels in zip(by_output, classes, strict=True)
    ]


def weighted_rows(X, y, sample_weight, classifies, class_weight=None):
    """The rows whose weight is positive."""
    outputs = y.reshape(len(y), -1).T
    if classifies:
        classes = [np.unique(output) for output in outputs]
        outputs = np.array(list(map(np.searchsorted, classes, outputs)))
    weights = [1] * len(y) if sample_weight is None else sample_weight.tolist()
    rows = map(Row.weighing, X.tolist(), outputs.T.tolist(), weights)
    rows = [row for row in rows if row.weight]
    if not rows or not class_weight:
        return rows
    factors = class_factors(rows, class_weight, classes)
    rows = [
        Row.weighing(x, y, vote * math.prod(map(getitem, factors, y)))
        for x, y, vote, *_ in rows
    ]
    return [row for row in rows if row.weight]
