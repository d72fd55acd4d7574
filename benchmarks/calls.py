"""Every other call that scikit-learn's trees have, and what threads add."""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
import sklearn.tree
from sklearn.datasets import load_iris

import cartrs
from benchmarks.datasets import gaussian
from benchmarks.measure import best_times
from benchmarks.report import milliseconds, print_header, print_row, times
from benchmarks.settings import Settings

Call = Callable[[], object]


def calls(library: Any, **options: Any) -> Iterator[tuple[str, Call]]:
    """Name each call, and give a way to make it in this library."""
    classifier = partial(library.DecisionTreeClassifier, **options)
    yield "fit, iris", partial(classifier().fit, *load_iris(return_X_y=True))

    X, y = gaussian(is_regression=False, n_rows=100_000)
    frame = pd.DataFrame(X).add_prefix("x")
    for depth in (None, 8):
        tree = classifier(max_depth=depth).fit(X, y)
        for method in ("predict_proba", "apply", "decision_path"):
            name = f"{method}, 100,000 rows, depth {depth or 'any'}"
            yield name, partial(getattr(tree, method), X)
    yield "predict, one row of an array", partial(tree.predict, X[:1])
    named = classifier(max_depth=8).fit(frame, y)
    rows = {"pandas": frame[:1], "polars": pl.from_pandas(frame[:1])}
    rows["mixed pandas"] = frame[:1].astype({"x0": int, "x1": float})
    for kind, row in rows.items():
        yield f"predict, one row of a {kind} frame", partial(named.predict, row)
    row = pa.Table.from_pandas(frame[:1])
    yield "predict, one row of an Arrow table", partial(named.predict, row)
    flags = pd.DataFrame(X[:, :4].reshape(200, -1) > 0).add_prefix("x")
    wide = classifier()
    yield "fit, 200 × 2,000 pandas booleans", partial(wide.fit, flags, y[:200])
    wide.fit(flags, y[:200])
    yield "predict, 200 × 2,000 pandas booleans", partial(wide.predict, flags)

    X, y = gaussian(is_regression=True, n_rows=20_000)
    full = library.DecisionTreeRegressor(**options).fit(X, y)
    yield (
        "pruning path, 20,000 leaves",
        partial(full.cost_complexity_pruning_path, X, y),
    )
    yield "pickle.dumps, 20,000 leaves", partial(pickle.dumps, full)
    yield "pickle.loads, 20,000 leaves", partial(pickle.loads, pickle.dumps(full))
    yield "export_text, depth 8", partial(library.export_text, tree)
    yield "export_graphviz, depth 8", partial(library.export_graphviz, tree)


def threaded_calls(n_jobs: int) -> Iterator[tuple[str, Call]]:
    """Name calls from the tiny to the large, and give a way to make each."""
    for n_rows in (3000, 30_000, 1_000_000):
        X, y = gaussian(is_regression=False, n_rows=n_rows)
        for depth in (8, None):
            tree = cartrs.DecisionTreeClassifier(max_depth=depth, n_jobs=n_jobs)
            size = f"{n_rows:,} rows, depth {depth or 'any'}"
            yield f"fit, {size}", partial(tree.fit, X, y)
            yield f"predict, {size}", partial(tree.fit(X, y).predict, X)


def separate_fits(n_jobs: int) -> Iterator[tuple[str, Call]]:
    """Show what the machine itself gains from threads, on work that shares nothing."""
    X, y = gaussian(is_regression=False)

    def fit(_: int) -> object:
        return cartrs.DecisionTreeClassifier(max_depth=8, n_jobs=1).fit(X, y)

    with ThreadPoolExecutor(n_jobs) as pool:
        name = "two separate fits, 1,000,000 rows, depth 8"
        yield name, lambda: list(pool.map(fit, range(2)))


def serial_share(call: Call) -> float:
    """Find the share of a call's work during which the other of two threads is idle."""
    wall, work = time.perf_counter(), time.process_time()
    call()
    wall, work = time.perf_counter() - wall, time.process_time() - work
    return (2 * wall - work) / work


def paired(
    settings: Settings, *sides: Iterator[tuple[str, Call]]
) -> Iterator[tuple[str, float, float]]:
    """Time the same calls made in two ways."""
    for (name, ours), (_, theirs) in zip(*sides, strict=True):
        if settings.wants(name):
            yield name, *best_times([ours, theirs])


def run(settings: Settings) -> None:
    """Print cartrs beside scikit-learn, and beside itself on one thread."""
    print_header("Call", "cartrs, ms", "scikit-learn, ms", "Over scikit-learn")
    sides = calls(cartrs, n_jobs=settings.threads), calls(sklearn.tree)
    for name, ours, stock in paired(settings, *sides):
        print_row(name, milliseconds(ours), milliseconds(stock), times(stock / ours))
    print_header("Call", f"{settings.threads} threads over one")
    for group in threaded_calls, separate_fits:
        for name, many, one in paired(settings, group(settings.threads), group(1)):
            print_row(name, times(one / many))
    print_header("Call", "Serial share")
    for name, call in threaded_calls(2):
        if name.startswith("fit, 1,000,000") and settings.wants(name):
            print_row(name, f"{min(serial_share(call) for _ in range(5)):.1%}")
