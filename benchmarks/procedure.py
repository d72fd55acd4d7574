"""Breiman's procedure on raw tables, and SHAP values, each beside its yardstick."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import pandas as pd
import shap
from sklearn.base import clone

from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import best_time
from benchmarks.report import milliseconds, print_header, print_row, times
from benchmarks.settings import Settings
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

DEPTHS = {"depth 8": 8, "any depth": None}
CROSS_VALIDATED = [
    "gaussian-classes",
    "weatherAUS",
    "covertype",
    "flights",
    "adult",
    "letter",
    "california_housing",
]
EXPLAINED = ["gaussian-classes", "letter", "california_housing"]
RPART_LIMITS = {"min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30}
# With a positive cp, rpart stops growing where pruning would cut anyway.
COMPLEXITIES = (0, 1e-4)


def rpart_time(X: pd.DataFrame, y: pd.Series, n_surrogates: int, cp: float) -> float:
    """Time rpart, less the reading of its table."""
    with NamedTemporaryFile(suffix=".csv") as file:
        X.assign(Date=X.Date.astype("int64"), y=y).to_csv(file.name, index=False)
        script = Path(__file__).with_name("rpart.R")
        command = ["Rscript", str(script), file.name, str(n_surrogates), str(cp)]
        return float(subprocess.check_output(command))


def trees(settings: Settings, tables: list[str]) -> Iterator[tuple[str, Any, Dataset]]:
    """Give an unfitted tree of each depth for each of some tables."""
    for table, load in datasets.available(settings).items():
        if table in tables:
            data = load()
            for name, depth in DEPTHS.items():
                tree = LIBRARIES["cartrs"](data, depth, settings.threads)
                yield f"{table}, {name}", tree, data


def cross_validation_time(tree: Any, X: Any, y: Any) -> tuple[float, float]:
    """Time a cross-validated fit, in seconds and in plain fits."""
    pruning = clone(tree).set_params(ccp_alpha="cv")
    seconds = best_time(partial(pruning.fit, X, y))
    return seconds, seconds / best_time(partial(tree.fit, X, y))


def compare_with_one_fit(settings: Settings) -> None:
    """Cross-validate plain trees."""
    print_header("Cross-validation", "ms", "Time over one fit's")
    for case, tree, data in trees(settings, CROSS_VALIDATED):
        seconds, n_fits = cross_validation_time(tree, *data)
        print_row(case, milliseconds(seconds), times(n_fits))


def compare_with_rpart(settings: Settings) -> None:
    """Cross-validate a raw table, with rpart's limits."""
    complexities = COMPLEXITIES if shutil.which("Rscript") else ()
    over = [f"Over rpart, cp {cp}" for cp in complexities]
    print_header("Raw weatherAUS", "ms", "Time over one fit's", *over)
    source = datasets.SOURCES["weatherAUS"]
    X, y = datasets.raw_table(settings.path("weatherAUS"), source)
    for missing, n_surrogates in [("learn", 0), ("surrogate", 5)]:
        tree = DecisionTreeClassifier(
            missing=missing, prune_on="error", n_jobs=settings.threads, **RPART_LIMITS
        )
        ours, n_fits = cross_validation_time(tree, X, y)
        over = [times(rpart_time(X, y, n_surrogates, cp) / ours) for cp in complexities]
        print_row(f'`missing="{missing}"`', milliseconds(ours), times(n_fits), *over)


def compare_with_codes(settings: Settings) -> None:
    """Fit text columns as they come."""
    print_header("Fit, raw flights", "ms", "Time over that with levels as codes")
    X, y = datasets.raw_table(settings.path("flights"), datasets.SOURCES["flights"])
    codes = datasets.as_codes(X)
    for name, depth in DEPTHS.items():
        fit = DecisionTreeRegressor(max_depth=depth, n_jobs=settings.threads).fit
        raw, coded = (best_time(partial(fit, table, y)) for table in (X, codes))
        print_row(name, milliseconds(raw), times(raw / coded))


def compare_with_shap(settings: Settings) -> None:
    """Explain some rows, and fewer of a larger tree."""
    print_header("SHAP values", "Rows", "ms", "Over shap")
    for case, tree, data in trees(settings, EXPLAINED):
        rows = data.X[: max(64, 500_000 // tree.fit(*data).get_n_leaves())]
        explain = shap.TreeExplainer(tree).shap_values
        ours = best_time(partial(tree.shap_values, rows))
        theirs = best_time(partial(explain, rows, check_additivity=False))
        print_row(case, f"{len(rows):,}", milliseconds(ours), times(theirs / ours))


def run(settings: Settings) -> None:
    """Print a table for each yardstick."""
    compare_with_one_fit(settings)
    if settings.has("weatherAUS") and settings.wants("raw weatherAUS"):
        compare_with_rpart(settings)
    if settings.has("flights") and settings.wants("raw flights"):
        compare_with_codes(settings)
    compare_with_shap(settings)
