"""Generated tables of many shapes and kinds, each varying one thing from the first."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.sparse import csr_array

from benchmarks.datasets import Dataset
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import best_time
from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings

DEPTHS = (3, 8, None)
# The quickest peers at each depth; `peers` times the others too.
RIVALS = ("oneDAL", "LightGBM")
# scikit-learn is left out above this many values, where one fit takes minutes.
MOST_FOR_SCIKIT_LEARN = 4_000_000

COLUMNS: dict[str, Callable[[Any], Any]] = {
    "integer": lambda X: np.round(3 * X),
    "one-hot": lambda X: np.hstack([np.round(X) == level for level in range(-2, 3)]),
    "heavy-tailed": lambda X: np.sinh(4 * X),
    "offset": lambda X: X + 1000,
}
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "float64": lambda X: X.astype(np.float64),
    "Fortran order": np.asfortranarray,
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
}


def generate(n_rows: int = 50_000, n_columns: int = 20, n_classes: int = 2) -> Dataset:
    """Cut a noisy function of the first few normal columns into equal classes."""
    random = np.random.default_rng(7)
    X = random.standard_normal((n_rows, n_columns), dtype=np.float32)
    x = X.T[np.arange(5) % n_columns]
    y = x[0] + x[1] * x[2] + np.cos(3 * x[3]) + (x[4] > 1)
    y = y + 0.5 * random.standard_normal(n_rows)
    edges = np.quantile(y, np.arange(1, n_classes) / n_classes)
    return Dataset(X, np.searchsorted(edges, y) if n_classes else y)


def changed(change: Callable[[Any], Any]) -> Dataset:
    """Give the usual table other values."""
    X, y = generate()
    return Dataset(np.ascontiguousarray(change(X), np.float32), y)


def cases() -> Iterator[tuple[str, Callable[[], Dataset]]]:
    """Name each table, and give a way to make it."""
    yield "50,000 x 20, two classes", generate
    for n_rows in (100, 1000, 10_000):
        yield f"{n_rows:,} rows", partial(generate, n_rows)
    yield "2 columns", partial(generate, n_columns=2)
    yield "5,000 x 200", partial(generate, 5000, 200)
    yield "300 x 10,000", partial(generate, 300, 10_000)
    yield "regression", partial(generate, n_classes=0)
    for n_classes in (10, 100):
        yield f"{n_classes} classes", partial(generate, n_classes=n_classes)
    for name, change in COLUMNS.items():
        yield name, partial(changed, change)
    X, y = generate()
    order = np.argsort(X[:, 0])
    yield "sorted rows", lambda: Dataset(X[order], y[order])
    yield "pure noise", lambda: Dataset(X, np.random.default_rng(8).permutation(y))
    for name, change in LAYOUTS.items():
        yield name, lambda change=change: Dataset(change(X), y)
    yield "sparse, 5% non-zero", lambda: Dataset(csr_array(X * (X > 1.645)), y)
    yield "10,000,000 rows", partial(generate, 10_000_000)


def fit_time(library: str, data: Dataset, depth: int | None, threads: int) -> float:
    """Time a fit, or give infinity if the library does not do it."""
    estimator = LIBRARIES[library](data, depth, threads)
    is_huge = np.prod(data.X.shape) > MOST_FOR_SCIKIT_LEARN
    if estimator is None or (is_huge and library == "scikit-learn"):
        return np.inf
    return best_time(partial(estimator.fit, *data))


def run(settings: Settings) -> None:
    """Print milliseconds, and the speed over scikit-learn's and the best peer's."""
    print_header("Table", *(f"Depth {depth or 'any'}" for depth in DEPTHS))
    for name, make in cases():
        if not settings.wants(name):
            continue
        data, cells = make(), []
        for depth in DEPTHS:
            time = partial(fit_time, data=data, depth=depth, threads=settings.threads)
            ours, stock = time("cartrs"), time("scikit-learn")
            ratios = stock / ours, min(stock, *map(time, RIVALS)) / ours
            shown = [f"{ratio:.1f}x" if ratio < np.inf else "-" for ratio in ratios]
            cells.append(" / ".join([f"{ours * 1e3:.2f}", *shown]))
        print_row(name, *cells)
