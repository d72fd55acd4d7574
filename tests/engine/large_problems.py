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


def few_values(rng):
    """Columns whose codes share a byte, among others, and more than one panel holds."""
    sizes = np.resize([2, 3, 40, 2, 7, 15, 1, 16, 5], 37)
    X = rng.integers(sizes, size=(6_000, 37)) * np.resize([1, 1, 1, 0.3], 37)
    return np.where(rng.random(X.shape) < np.resize([0, 0.1], 37), np.nan, X)


def missing_and_infinite(rng):
    X = rng.normal(size=(20_000, 4))
    X[np.abs(X) > 2.5] *= np.inf
    return np.where(rng.random(X.shape) < [0.01, 0.3, 0.6, 0.98], np.nan, X)


def levels_and_gaps(rng):
    """Related columns: numbers, and then a few, dozens and hundreds of levels."""
    X = rng.normal(size=(20_000, 1)) + 0.5 * rng.normal(size=(20_000, 5))
    X[:, 2:] = np.floor(np.tanh(X[:, 2:]) * [3, 15, 300])
    return np.where(rng.random(X.shape) < [0.1, 0.3, 0.05, 0.2, 0.1], np.nan, X)


TABLES = {
    table.__name__: table
    for table in (
        gaussian,
        heavy_tails,
        large_offset,
        point_mass,
        sorted_rows,
        one_hot,
        few_values,
        missing_and_infinite,
    )
}


def skewed(score):
    return np.exp(2 * score)


def counts(score):
    return np.floor(np.exp(score))


def two_labels(score):
    return np.column_stack([score > 0, np.floor(4 * score) % 5]).astype(int)


def two_numbers(score):
    return np.column_stack([counts(score), np.sin(3 * score) + 1])


# The parameters, and the target that they are given for a noisy score.
SINGLE_NUMBER_TARGETS = {
    "two_classes": ({"criterion": "gini"}, lambda score: (score > 0).astype(int)),
    "skewed_numbers": ({"criterion": "squared_error"}, lambda s: 1e6 + skewed(s)),
    "counts": ({"criterion": "poisson"}, counts),
    "medians": ({"criterion": "absolute_error"}, skewed),
    "quantiles": ({"criterion": "quantile", "quantile": 0.9}, skewed),
}
TARGETS = SINGLE_NUMBER_TARGETS | {
    "nine_classes": ({"criterion": "gini"}, lambda s: np.floor(4 * s).astype(int) % 9),
    "three_classes": ({"criterion": "entropy"}, lambda s: np.digitize(s, [-0.4, 0.4])),
    "two_labels": ({"criterion": "gini"}, two_labels),
    "two_means": ({"criterion": "squared_error"}, two_numbers),
    "two_rates": ({"criterion": "poisson"}, two_numbers),
    "two_medians": ({"criterion": "absolute_error"}, two_numbers),
}
BINNED_TARGETS = [
    "two_classes",
    "nine_classes",
    "three_classes",
    "skewed_numbers",
    "counts",
]


def large_problem(table, target):
    return problem_on(TABLES[table], target)


def large_level_problem(target):
    return problem_on(levels_and_gaps, target).with_params(
        categorical_features=[2, 3, 4]
    )


def problem_on(make_table, target):
    rng = np.random.default_rng(0)
    X = make_table(rng)
    # Ranks give every table a signal of like strength, whatever its values.
    ranks = [np.sort(column).searchsorted(column) / len(X) for column in X.T]
    score = sum(np.sin((3 + i) * rank) for i, rank in enumerate(ranks))
    score = (score - score.mean()) / score.std() + rng.normal(0, 0.3, len(X))
    params, make_target = TARGETS[target]
    return Problem(X, make_target(score), params=params)
