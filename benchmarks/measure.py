"""Timing one library on one data set."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.datasets import Dataset

BUDGET_SECONDS = 0.4


class Result(NamedTuple):
    """Best times in seconds, and the error on the training rows."""

    fit: float
    predict: float
    error: float


def best_time(call: Callable[[], object]) -> float:
    """Repeat a call until the budget is spent, and return its quickest run."""
    return best_times([call])[0]


def best_times(calls: Sequence[Callable[[], object]], rounds: int = 1) -> list[float]:
    """Do the same for calls in turn, so that a slow spell of the machine slows all."""
    best, spent, done = [np.inf] * len(calls), 0.0, 0
    # A quick call's first run may be all set-up, so it gets a few whatever they cost.
    while done < rounds or spent < BUDGET_SECONDS * (5 if done < 3 else 1):
        for position, call in enumerate(calls):
            start = time.perf_counter()
            call()
            elapsed = time.perf_counter() - start
            best[position], spent = min(best[position], elapsed), spent + elapsed
        done += 1
    return best


def measure(estimator: Any, data: Dataset) -> Result:
    """Time ``fit`` and ``predict``. The error is a misclassified share, or an MSE."""
    fit = best_time(lambda: estimator.fit(data.X, data.y))
    predict = best_time(lambda: estimator.predict(data.X))
    predictions = estimator.predict(data.X)
    if data.n_classes:
        # Boosters fit two classes as a 0/1 quantity.
        return Result(fit, predict, np.mean(np.round(predictions) != data.y))
    return Result(fit, predict, np.mean((predictions - data.y) ** 2))
