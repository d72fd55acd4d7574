"""Generated tables of many shapes and kinds, each one change from `options`' table."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.sparse import csr_array

from benchmarks.datasets import Dataset, gaussian
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import library_time
from benchmarks.options import N_ROWS
from benchmarks.report import Times, leads, milliseconds, print_header, print_row, times
from benchmarks.settings import Settings

DEPTHS = (8, None)
# The quickest at each depth; `peers` times the others too.
TIMED = ("cartrs", "scikit-learn", "oneDAL", "LightGBM")

COLUMNS: dict[str, Callable[[Any], Any]] = {
    "integer": lambda X: np.round(3 * X),
    "one-hot": lambda X: np.hstack([np.round(X) == level for level in range(-2, 3)]),
    "heavy-tailed": lambda X: np.sinh(4 * X),
    "offset": lambda X: X + 1000,
}
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "float64": lambda X: X.astype(np.float64),
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
    "sparse, 5% non-zero": lambda X: csr_array(X * (X > 1.645)),
}


def cases() -> Iterator[tuple[str, Dataset]]:
    """Give each table, with its name."""
    for shape in (100, 20), (1000, 20), (N_ROWS, 2), (5000, 200), (300, 10_000):
        yield "{:,} × {:,}".format(*shape), gaussian(False, *shape)
    X, y = gaussian(is_regression=True, n_rows=N_ROWS)
    yield "100 classes", Dataset(X, y.argsort().argsort() * 100 // N_ROWS)
    X, y = gaussian(is_regression=False, n_rows=N_ROWS)
    for name, change in COLUMNS.items():
        yield name, Dataset(np.ascontiguousarray(change(X), np.float32), y)
    order = np.argsort(X[:, 0])
    yield "sorted rows", Dataset(X[order], y[order])
    yield "pure noise", Dataset(X, np.random.default_rng(8).permutation(y))
    for name, change in LAYOUTS.items():
        yield name, Dataset(change(X), y)


def fit_times(data: Dataset, depth: int | None, threads: int) -> Times:
    """Time each library that can do the fit."""
    return {
        library: library_time(library, partial(tree.fit, *data))
        for library in TIMED
        if (tree := LIBRARIES[library](data, depth, threads)) is not None
    }


def run(settings: Settings) -> None:
    """Print milliseconds, and the speed over scikit-learn's and the best peer's."""
    over = "Over scikit-learn", "Over the fastest peer"
    print_header("Table", "Depth 8, ms", *over, "Any depth, ms", *over)
    for name, data in cases():
        if settings.wants(name):
            cells = []
            for depth in DEPTHS:
                found = fit_times(data, depth, settings.threads)
                cells += [milliseconds(found["cartrs"]), *map(times, leads(found))]
            print_row(name, *cells)
