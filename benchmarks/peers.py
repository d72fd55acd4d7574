"""Plain trees, fitted and used in cartrs and in every peer."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks import datasets
from benchmarks.compiled import ENGINES
from benchmarks.datasets import Dataset
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import FIT_BUDGET_SECONDS, best_time, library_time
from benchmarks.report import (
    DEEP,
    REAL,
    SHALLOW,
    Times,
    print_header,
    print_row,
    print_summary,
    print_times,
)
from benchmarks.settings import Settings


def training_error(estimator: Any, data: Dataset) -> float:
    """Find the misclassified share, or the mean squared error."""
    predictions = estimator.predict(data.X)
    if data.n_classes:
        # Boosters fit two classes as a 0/1 quantity.
        return np.mean(np.round(predictions) != data.y)
    return np.mean((predictions - data.y) ** 2)


def time_all(
    data: Dataset, depth: int | None, threads: int
) -> tuple[Times, Times, dict[str, float]]:
    """Find each library's times to fit and to predict, and its training error."""
    fits, predictions, errors, fitted = {}, {}, {}, {}
    for name, build in LIBRARIES.items():
        if (tree := build(data, depth, threads)) is not None:
            fit, predict = partial(tree.fit, *data), partial(tree.predict, data.X)
            fits[name] = library_time(name, fit, FIT_BUDGET_SECONDS)
            predictions[name] = library_time(name, predict)
            errors[name], fitted[name] = training_error(tree, data), tree
    for name, prepare in ENGINES.items():
        if (predict := prepare(fitted, data, threads)) is not None:
            predictions[name] = best_time(predict)
    return fits, predictions, errors


def print_tables(fits: dict[str, Times], predictions: dict[str, Times]) -> None:
    """Print a summary, the times to fit, and those to predict."""
    groups: dict[str, list[Times]] = {SHALLOW: [], DEEP: [], REAL: []}
    for case, found in fits.items():
        generated = DEEP if case.endswith("any") else SHALLOW
        groups[generated if case.startswith("gaussian") else REAL].append(found)
    print_summary(groups | {"`predict`, every table": list(predictions.values())})
    print_times("Data, depth", fits, LIBRARIES)
    print_times("Data, depth", predictions, [*LIBRARIES, *ENGINES])


def run(settings: Settings) -> None:
    """Print the times, and the training errors, which show that the trees are alike."""
    # A slow fit is timed once, so each library first starts up on a small one.
    small = datasets.gaussian(is_regression=False, n_rows=1000)
    for build in LIBRARIES.values():
        if (tree := build(small, 8, settings.threads)) is not None:
            tree.fit(*small)

    fits, predictions, errors = {}, {}, {}
    for name, load in datasets.available(settings).items():
        data = load()
        for depth in (8, None):
            case = f"{name}, {depth or 'any'}"
            found = time_all(data, depth, settings.threads)
            fits[case], predictions[case], errors[case] = found
    print_tables(fits, predictions)
    print_header("Training error", *LIBRARIES)
    for case, error in errors.items():
        print_row(case, *(f"{error[n]:.5g}" if n in error else "" for n in LIBRARIES))
