"""Fitted trees for the export tests."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor


def column(values, dtype=np.float64):
    return np.array(values, dtype=dtype).reshape(-1, 1)


def classifier(x, y, dtype=np.float64):
    return DecisionTreeClassifier().fit(column(x, dtype), y)


def regressor(y):
    """Fit a leaf to each value of `y`, in order."""
    return DecisionTreeRegressor().fit(column(range(len(y))), y)


def alternating(x, dtype=np.float64):
    """Fit a cut between each two neighbours in `x`, which is sorted."""
    return classifier(x, np.arange(len(x)) % 2, dtype)


@cache
def chain(n_rows):
    """Fit a tree that sheds one row at each level."""
    return alternating(range(n_rows))


@cache
def iris(max_depth=None):
    return DecisionTreeClassifier(max_depth=max_depth).fit(*load_iris(return_X_y=True))


def noise(n_rows, n_classes=None, weighted=False, seed=0, n_outputs=1):
    """Fit random targets on three columns; a regression if there are no classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    weights = rng.uniform(0.1, 3, n_rows) if weighted else None
    if n_classes is None:
        values = rng.normal(size=(n_rows, n_outputs))
        return DecisionTreeRegressor().fit(X, values, weights)
    labels = np.arange(n_rows)[:, None] % (n_classes + np.arange(n_outputs))
    return DecisionTreeClassifier().fit(X, labels, weights)


def loans(events=(4, 50, 380)):
    """Make three grades of a thousand loans, with this many defaults in each."""
    defaults = np.concatenate([np.arange(1000) < count for count in events])
    X = pd.DataFrame({"grade": np.arange(3).repeat(1000)})
    return X, pd.Series(defaults.astype(int), name="default")


@cache
def rare_events():
    """Fit three leaves that all predict 0, at rates of 0.4%, 5% and 38%."""
    return DecisionTreeClassifier().fit(*loans())


@cache
def prices():
    """Fit a leaf whose mean is 388,040.083, and whose standard deviation is 96,938."""
    y = [100_000, 388_040.083 - 96_938, 388_040.083 + 96_938]
    X = pd.DataFrame({"rooms": [0, 1, 1]})
    return DecisionTreeRegressor().fit(X, pd.Series(y, name="price"))
