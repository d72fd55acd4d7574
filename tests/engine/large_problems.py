"""Seeded problems large enough for the default tuning to bin, refine and thread."""

import numpy as np

from problems import Problem


def gaussian(rng):
    return rng.normal(size=(100_000, 4)).astype(np.float32)


def heavy_tails(rng):
    return rng.standard_cauchy(size=(20_000, 4)) ** 3


def large_offset(rng):
    return 1.7e9 + 1e-4 * rng.normal(size=(20_000, 4))


def point_mass(rng):
    X = rng.normal(size=(30_000, 4))
    return np.where(rng.random(X.shape) < [0.5, 0.9, 0.97, 0.999], 0.0, X)


def sorted_rows(rng):
    return np.sort(rng.exponential(size=(30_000, 3)), axis=0) * [1, -1, 1]


def one_hot(rng):
    levels = [np.eye(count)[rng.integers(count, size=5_000)] for count in (2, 5, 30)]
    return np.column_stack(levels).astype(np.float32)


def missing_and_infinite(rng):
    X = rng.normal(size=(20_000, 4))
    X[np.abs(X) > 2.5] *= np.inf
    return np.where(rng.random(X.shape) < [0.01, 0.3, 0.6, 0.98], np.nan, X)


TABLES = {
    table.__name__: table
    for table in (
        gaussian,
        heavy_tails,
        large_offset,
        point_mass,
        sorted_rows,
        one_hot,
        missing_and_infinite,
    )
}

# The criterion, and the target that it makes of a noisy score.
TARGETS = {
    "two_classes": ("gini", lambda score: (score > 0).astype(int)),
    "nine_classes": ("gini", lambda score: np.floor(4 * score).astype(int) % 9),
    "three_classes": ("entropy", lambda score: np.digitize(score, [-0.4, 0.4])),
    "skewed_numbers": ("squared_error", lambda score: 1e6 + np.exp(2 * score)),
}


def large_problem(table, target):
    rng = np.random.default_rng(0)
    X = TABLES[table](rng)
    # Ranks give every table a signal of like strength, whatever its values.
    ranks = [np.sort(column).searchsorted(column) / len(X) for column in X.T]
    score = sum(np.sin((3 + i) * rank) for i, rank in enumerate(ranks))
    score = (score - score.mean()) / score.std() + rng.normal(0, 0.3, len(X))
    criterion, make_target = TARGETS[target]
    return Problem(X, make_target(score), params={"criterion": criterion})
