"""Trees with the fewest training mistakes, in cartrs and in pycontree."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from pycontree import ConTree

from benchmarks import datasets
from benchmarks.datasets import Dataset, Source
from benchmarks.measure import best_time
from benchmarks.report import milliseconds, print_header, print_row
from benchmarks.settings import Settings
from cartrs import DecisionTreeClassifier

TIME_LIMIT = 300

# Each table, how many of its rows to draw if not all, and the depths to search.
CASES: list[tuple[str, int | None, tuple[int, ...]]] = [
    ("penguins", None, (2, 3, 4)),
    ("soybean", None, (2, 3, 4)),
    ("pima", None, (2, 3, 4)),
    ("magic_gamma", 2000, (2, 3)),
    ("magic_gamma", None, (2, 3)),
    ("letter", None, (2, 3)),
    ("adult", None, (2, 3)),
    ("weatherAUS", None, (2,)),
    ("covertype", 5000, (2, 3)),
]
SOURCES = datasets.SOURCES | {
    "penguins": Source("species"),
    "soybean": Source("Class"),
    "pima": Source("diabetes"),
}


def public_rows(settings: Settings, table: str, n_rows: int | None) -> Dataset:
    """Read a table, or a random part of it."""
    X, y = datasets.public_table(settings.path(table), SOURCES[table])
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:n_rows])
    return Dataset(X[rows], y[rows])


def cases(settings: Settings) -> Iterator[tuple[str, Callable[[], Dataset], int]]:
    """List the generated case, and those whose tables are at hand."""
    for depth in (2, 3):
        yield "gaussian-classes", partial(datasets.gaussian, False, 1000), depth
    for table, n_rows, depths in CASES:
        if settings.has(table):
            name = table if n_rows is None else f"{table} ({n_rows:,} rows)"
            for depth in depths:
                yield name, partial(public_rows, settings, table, n_rows), depth


def time_and_mistakes(estimator: Any, data: Dataset) -> tuple[float, int]:
    """Time a fit, and count the training rows that it gets wrong."""
    seconds = best_time(partial(estimator.fit, *data))
    return seconds, np.count_nonzero(estimator.predict(data.X) != data.y)


def run(settings: Settings) -> None:
    """Print each search's mistakes and milliseconds, and the mean ratio of times."""
    mistakes = [f"Mistakes: {name}" for name in ("greedy", "cartrs", "pycontree")]
    print_header("Data, depth", *mistakes, "cartrs", "pycontree", "Ratio")
    ratios = []
    for name, load, depth in cases(settings):
        if not settings.wants(case := f"{name}, {depth}"):
            continue
        data = load()
        tree = DecisionTreeClassifier(max_depth=depth, n_jobs=settings.threads)
        n_greedy = np.count_nonzero(tree.fit(*data).predict(data.X) != data.y)
        tree.set_params(splitter="optimal", prune_on="error", time_limit=TIME_LIMIT)
        own, n_own = time_and_mistakes(tree, data)
        peer, n_peer = time_and_mistakes(ConTree(depth, time_limit=TIME_LIMIT), data)
        ratios.append(peer / own)
        times = [
            milliseconds(seconds) + " (stopped)" * (seconds >= TIME_LIMIT)
            for seconds in (own, peer)
        ]
        print_row(case, n_greedy, n_own, n_peer, *times, f"{ratios[-1]:.1f}x")
    if ratios:
        print(f"\nGeometric mean: {np.exp(np.mean(np.log(ratios))):.1f}x")
