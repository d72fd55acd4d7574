"""How a fit's CPU time and peak memory grow with each side of the job, on Linux."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.measure import process_bytes
from benchmarks.report import print_header, print_row, times
from benchmarks.settings import Settings
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

# Every case stops here, so that none grows a larger tree than the others.
MAX_DEPTH = 10
N_FITS = 3

Table = NDArray[np.float32]


class Case(NamedTuple):
    """A job's size. With levels, its first column is categorical."""

    rows: int = 1_000_000
    columns: int = 10
    classes: int = 0
    levels: int = 0
    distort: Callable[[Table], Table] = np.asarray
    weight_decades: int = 0
    signal: float = 1


def _half_constant(X: Table) -> Table:
    return np.where(np.arange(X.shape[1]) % 2, 7, X)


def _half_missing(X: Table) -> Table:
    return np.where(np.arange(X.shape[1]) % 2, np.nan, X)


def _with_outlier(X: Table) -> Table:
    X[0] = 1e38
    return X


CASES = {
    "1 million rows, 10 columns": Case(),
    "10 million rows": Case(rows=10_000_000),
    "100 columns": Case(columns=100),
    "10 classes": Case(classes=10),
    "100 classes": Case(classes=100),
    "1,000 levels": Case(levels=1000),
    "10,000 levels": Case(levels=10_000),
    "Half the columns constant": Case(distort=_half_constant),
    "Half the columns all missing": Case(distort=_half_missing),
    "Each column twice": Case(distort=lambda X: X[:, ::2].repeat(2, axis=1)),
    "Sorted rows": Case(distort=lambda X: X[X[:, 0].argsort()]),
    "98% of values tied": Case(distort=lambda X: np.maximum(X, 2)),
    "An outlier of 1e38": Case(distort=_with_outlier),
    "Weights from 1e-15 to 1e15": Case(weight_decades=30),
    "A target of pure noise": Case(signal=0),
}


def measure(name: str, threads: int) -> tuple[float, float, float]:
    """Give the best CPU seconds, and the megabytes of X and that a first fit adds."""
    case, random = CASES[name], np.random.default_rng(0)
    X = random.standard_normal((case.rows, case.columns), np.float32)
    X, weights = case.distort(X), None
    a, b, c = X[:, 0:5:2].clip(-5, 5).T
    y = case.signal * (a + b * c) + random.standard_normal(case.rows)
    tree = DecisionTreeRegressor()
    if case.classes:
        tree = DecisionTreeClassifier()
        y = y.argsort().argsort() * case.classes // case.rows
    if case.levels:
        codes = random.integers(case.levels, size=case.rows)
        X[:, 0], y = codes, y + random.standard_normal(case.levels)[codes]
        tree.set_params(categorical_features=[0])
    if case.weight_decades:
        weights = 10 ** (case.weight_decades * random.uniform(-0.5, 0.5, case.rows))
    tree.set_params(max_depth=MAX_DEPTH, n_jobs=threads)

    def cpu_seconds() -> float:
        start = time.process_time()
        tree.fit(X, y, weights)
        return time.process_time() - start

    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
    held, first = process_bytes("VmRSS"), cpu_seconds()
    added = process_bytes("VmHWM") - held
    seconds = min(first, *(cpu_seconds() for _ in range(N_FITS - 1)))
    return seconds, X.nbytes / 1e6, added / 1e6


def run(settings: Settings) -> None:
    """Fit each case in a process of its own."""
    print_header(
        "Job", "CPU seconds", "Over the first", "X, MB", "Added at the peak, MB"
    )
    first = None
    for name in filter(settings.wants, CASES):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            seconds, *sizes = pool.submit(measure, name, settings.threads).result()
        first = first or seconds
        cells = [f"{size:.0f}" for size in sizes]
        print_row(name, f"{seconds:.2f}", times(seconds / first), *cells)
