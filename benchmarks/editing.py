"""Judging and editing a tree on a million rows, beside predicting or a shallow fit."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.base import clone

from benchmarks import datasets
from benchmarks.measure import best_times
from benchmarks.report import milliseconds, print_header, print_row, times
from benchmarks.settings import Settings
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

N_ROWS = 1_000_000


def tables(settings: Settings) -> Iterator[tuple[str, Any, Any, Any]]:
    """Give each table's name, the kind of tree that it takes, X and y."""
    yield "classes", DecisionTreeClassifier, *datasets.gaussian(False, N_ROWS)
    yield "regression", DecisionTreeRegressor, *datasets.gaussian(True, N_ROWS)
    if settings.has("adult"):
        X, y = datasets.raw_table(settings.path("adult"), datasets.SOURCES["adult"])
        rows = X.sample(N_ROWS, replace=True, random_state=0).index
        yield "raw adult", DecisionTreeClassifier, X.loc[rows], y.loc[rows]


def run(settings: Settings) -> None:
    """Print each time, and that over its yardstick's."""
    print_header("Work", "ms", "Yardstick", "Time over the yardstick's")
    for table, kind, X, y in tables(settings):
        tree = kind(max_leaf_nodes=32, n_jobs=settings.threads).fit(X, y)
        predict = partial(tree.predict, X)
        shallow = partial(clone(tree).set_params(max_depth=2).fit, X, y)
        for method, yardstick, theirs in [
            (tree.evaluate, "predict", predict),
            (tree.refit, "predict", predict),
            (tree.competitors, "a fit of depth 2", shallow),
        ]:
            work = f"`{method.__name__}`, {table}"
            if settings.wants(work):
                ours, other = best_times([partial(method, X, y), theirs])
                print_row(work, milliseconds(ours), yardstick, times(ours / other))
