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


def column_types() -> Iterator[tuple[str, Any, Any]]:
    """Tables that are slow to convert: one to fit on, and any to predict."""
    random = np.random.default_rng(0)
    flags = pd.DataFrame(random.random((200, 20_000)) < 0.5)
    yield "predict, 20,000 pandas booleans", flags, flags
    for shape in (30_000, 10), (100, 1000):
        X, size = random.standard_normal(shape), "{:,} × {:,}".format(*shape)
        yield f"predict, {size} objects", X, X.astype(object)
        yield f"predict, {size} objects in pandas", X, pd.DataFrame(X, dtype=object)
        yield f"predict, {size} lists", X, X.tolist()
        yield f"predict, {size} lists of digits", X, X.astype(str).tolist()
        yield f"predict, {size} floats for booleans", pd.DataFrame(X > 0), (X > 0) * 1.0
        days = (X * 1000).astype("M8[D]")
        yield f"fit, {size} dates", pd.DataFrame(days.astype("M8[ns]")), None
        codes = pd.DataFrame((X * 2).astype(int)).astype("category")
        yield f"fit, {size} categories", codes, None


def report(name: str, ours: float, stock: float) -> None:
    """Print two times and their ratio."""
    print_row(name, milliseconds(ours), milliseconds(stock), times(stock / ours))


def run(settings: Settings) -> None:
    """Print a row for each input."""
    print_header("Input", "cartrs, ms", "scikit-learn, ms", "Ratio")
    for name, case in [*large_cases(), *small_cases(2000)]:
        if settings.wants(name):
            report(name, fit_time(cartrs, case, n_jobs=1), fit_time(sklearn.tree, case))
    for name, fitted_on, X in column_types():
        if settings.wants(name):
            y = np.arange(len(fitted_on)) % 2
            trees = [
                cartrs.DecisionTreeClassifier(max_depth=8, n_jobs=1),
                sklearn.tree.DecisionTreeClassifier(max_depth=8),
            ]
            calls = [
                partial(tree.fit, fitted_on, y)
                if X is None
                else partial(tree.fit(fitted_on, y).predict, X)
                for tree in trees
            ]
            report(name, *map(best_time, calls))
