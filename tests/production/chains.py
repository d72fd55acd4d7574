"""Data on which a tree sheds a row at each level, so work grows as its square."""

from functools import cache

import numpy as np

from cartrs import DecisionTreeClassifier


def alternating(n_rows):
    rows = np.arange(n_rows)
    return rows[:, None].astype(float), rows % 2


@cache
def chain(depth):
    return DecisionTreeClassifier().fit(*alternating(depth + 1))
