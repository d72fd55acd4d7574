"""The inputs on which cartrs is least ahead of scikit-learn, on one thread."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import sklearn.tree
from numpy.typing import NDArray

import cartrs
from benchmarks.measure import best_time
from benchmarks.options import CLASSIFIER, REGRESSOR, Case, fit_time
from benchmarks.report import milliseconds, print_header, print_row, times
from benchmarks.settings import Settings


def blends(X: Any, n_outputs: int) -> NDArray[np.float64]:
    """Draw outputs that are each a noisy blend of the columns."""
    random = np.random.default_rng(1)
    signal = X @ random.normal(size=(X.shape[1], n_outputs))
    return np.asarray(signal / signal.std() + random.normal(0, 0.5, signal.shape))


def classes(X: Any, n_outputs: int, n_classes: int) -> NDArray[np.int64]:
    """Cut each of some blends into classes of equal size."""
    ranks = blends(X, n_outputs).argsort(axis=0).argsort(axis=0)
    return (ranks * n_classes // len(ranks)).squeeze()


def large_cases() -> Iterator[tuple[str, Case]]:
    """Many classes, outputs, columns or subsets."""
    random = np.random.default_rng(0)
    X = random.standard_normal((30_000, 10), dtype=np.float32)
    options: dict[str, Any] = {"max_depth": 12, "class_weight": "balanced"}
    for n_classes in (300, 1000):
        # Fewer rows than the classes were cut for leave them of unequal size.
        data = X[1000:], classes(X, 1, n_classes)[1000:]
        yield f"{n_classes} balanced classes", Case(CLASSIFIER, data, options)
    yield "500 outputs", Case(REGRESSOR, (X, blends(X, 500)), {"max_depth": 10})
    flags = (random.random((5000, 2000)) < 0.002).astype(np.float32)
    data = flags, classes(flags, 1, 2)
    yield "2,000 rare flags, sqrt", Case(CLASSIFIER, data, {"max_features": "sqrt"})
    codes = random.integers(12, size=(10_000, 5))
    levels = pd.DataFrame(codes).astype("category"), blends(np.sin(codes), 1).ravel()
    options = {"criterion": "absolute_error"}
    yield "absolute_error, 12 levels", Case(REGRESSOR, levels, options)


def small_cases(n_rows: int) -> Iterator[tuple[str, Case]]:
    """Full trees with weights, where most of the work is in small nodes."""
    random = np.random.default_rng(0)
    gaussian = random.standard_normal((n_rows, 10), dtype=np.float32)
    weights = random.uniform(0.1, 2, n_rows)
    tables = {
        "10 columns": gaussian,
        "1 column": gaussian[:, :1],
        "few values": gaussian.round(),
        "flags": (random.random((n_rows, 200)) < 0.02).astype(np.float32),
        "sparse": scipy.sparse.random(n_rows, 300, 0.02, "csc", np.float32, 0),
    }
    for table, X in tables.items():
        counts = random.poisson(np.exp(blends(X, 8) / 2))
        for name, estimator, y in [
            ("squared_error, 12 outputs", REGRESSOR, blends(X, 12)),
            ("squared_error, 60 outputs", REGRESSOR, blends(X, 60)),
            ("poisson, 8 outputs", REGRESSOR, counts),
            ("gini, 60 outputs", CLASSIFIER, classes(X, 60, 2)),
            ("gini, 8 outputs of 10 classes", CLASSIFIER, classes(X, 8, 10)),
            ("entropy, 8 outputs", CLASSIFIER, classes(X, 8, 2)),
            ("entropy, 20 classes", CLASSIFIER, classes(X, 1, 20)),
        ]:
            options = {"criterion": name.partition(",")[0]}
            yield f"{name}, {table}", Case(estimator, (X, y, weights), options)


def report(name: str, ours: float, stock: float) -> None:
    """Print two times and their ratio."""
    print_row(name, milliseconds(ours), milliseconds(stock), times(stock / ours))


def run(settings: Settings) -> None:
    """Print a row for each input."""
    print_header("Input", "cartrs, ms", "scikit-learn, ms", "Ratio")
    for name, case in [*large_cases(), *small_cases(2000)]:
        if settings.wants(name):
            report(name, fit_time(cartrs, case, n_jobs=1), fit_time(sklearn.tree, case))
    if settings.wants(name := "predict, 20,000 pandas booleans"):
        X = pd.DataFrame(np.random.default_rng(0).random((200, 20_000)) < 0.5)
        trees = [
            cartrs.DecisionTreeClassifier(n_jobs=1),
            sklearn.tree.DecisionTreeClassifier(),
        ]
        calls = [partial(tree.fit(X, np.arange(200) % 2).predict, X) for tree in trees]
        report(name, *map(best_time, calls))
