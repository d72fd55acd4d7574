"""Timing one library on one data set."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.datasets import Dataset

BUDGET_SECONDS = 0.4
FIT_BUDGET_SECONDS = 1.5
THREE_RUNS_SECONDS = 2
N_SPELLS = 4


class Result(NamedTuple):
    """Best times in seconds, and the error on the training rows."""

    fit: float
    predict: float
    error: float


def best_time(call: Callable[[], object], budget: float = BUDGET_SECONDS) -> float:
    """Repeat a call until the budget is spent, and return its quickest run."""
    times: list[float] = []
    spent = 0.0
    # A quick call's first run may be all set-up, so it gets a few whatever they cost.
    while spent < budget or (len(times) < 3 and spent < THREE_RUNS_SECONDS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return min(times)


def best_times(calls: Sequence[Callable[[], object]]) -> list[float]:
    """Time calls in alternating spells, so that the machine's slow ones slow all."""
    spells = [
        [best_time(call, BUDGET_SECONDS / N_SPELLS) for call in calls]
        for _ in range(N_SPELLS)
    ]
    return list(map(min, zip(*spells, strict=True)))


def measure(estimator: Any, data: Dataset) -> Result:
    """Time ``fit`` and ``predict``. The error is a misclassified share, or an MSE."""
    fit = best_time(lambda: estimator.fit(data.X, data.y), FIT_BUDGET_SECONDS)
    predict = best_time(lambda: estimator.predict(data.X))
    predictions = estimator.predict(data.X)
    if data.n_classes:
        # Boosters fit two classes as a 0/1 quantity.
        return Result(fit, predict, np.mean(np.round(predictions) != data.y))
    return Result(fit, predict, np.mean((predictions - data.y) ** 2))
