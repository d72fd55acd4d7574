"""Small tables, and a way to compare whole forests."""

import numpy as np
import pandas as pd

import cartrs
from compare import assert_identical

CLASSIFIERS = [cartrs.RandomForestClassifier, cartrs.ExtraTreesClassifier]
REGRESSORS = [cartrs.RandomForestRegressor, cartrs.ExtraTreesRegressor]
FORESTS = [*CLASSIFIERS, *REGRESSORS]


def numbers(n_rows=300):
    """Five columns, of which the first matters most and the last three not at all."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, 5), np.float32)
    return X, 2 * X[:, 0] + X[:, 1] + 0.3 * random.standard_normal(n_rows)


def raw_table(n_rows=400):
    """Text, gaps and dates. Of many rare shops, only "shop 0" stands out."""
    random = np.random.default_rng(0)
    shop = np.where(random.random(n_rows) < 0.15, 0, random.integers(1, 200, n_rows))
    X = pd.DataFrame(
        {
            "colour": random.choice(["red", "green", "blue", None], n_rows),
            "shop": [f"shop {number}" for number in shop],
            "size": np.where(
                random.random(n_rows) < 0.1, np.nan, random.random(n_rows)
            ),
            "day": pd.to_datetime(random.integers(0, 900, n_rows), unit="D"),
        }
    )
    signal = 3 * (shop == 0) + 2 * (X["colour"] == "red") + X["size"].fillna(0)
    return X, signal.to_numpy() - 1


def target_for(kind, y):
    return np.where(y > 0, "yes", "no") if kind in CLASSIFIERS else y


def assert_same_forest(forest, other):
    assert len(forest) == len(other)
    for pair in zip(forest, other, strict=True):
        assert_identical(*pair)
