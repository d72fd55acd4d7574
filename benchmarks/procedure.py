"""Breiman's procedure on raw tables, and SHAP values, each beside its yardstick."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import pandas as pd
import shap

from benchmarks import datasets
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import best_time
from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

# The work, the yardstick, and a way to time each.
Case = tuple[str, str, Callable[[], float], Callable[[], float]]
DEPTHS = {"depth 8": 8, "any depth": None}


def timer(call: Callable[..., Any], *arguments: Any) -> Callable[[], float]:
    """Put off timing a call until its case is wanted."""
    return partial(best_time, partial(call, *arguments))


def rpart_time(X: pd.DataFrame, y: pd.Series, n_surrogates: int, cp: float) -> float:
    """Time rpart, less the reading of its table."""
    with NamedTemporaryFile(suffix=".csv") as file:
        X.assign(Date=X.Date.astype("int64"), y=y).to_csv(file.name, index=False)
        script = Path(__file__).with_name("rpart.R")
        command = ["Rscript", str(script), file.name, str(n_surrogates), str(cp)]
        return float(subprocess.check_output(command))


def weather_cases(settings: Settings) -> Iterator[Case]:
    """Cross-validate with rpart's limits."""
    X, y = datasets.raw_table(
        settings.path("weatherAUS"), datasets.SOURCES["weatherAUS"]
    )
    for missing, n_surrogates in [("learn", 0), ("surrogate", 5)]:
        options = {"missing": missing, "prune_on": "error", "n_jobs": settings.threads}
        options |= {"min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30}
        work = f'Cross-validation, raw weatherAUS, `missing="{missing}"`'
        ours = timer(DecisionTreeClassifier(ccp_alpha="cv", **options).fit, X, y)
        yield work, "one fit", ours, timer(DecisionTreeClassifier(**options).fit, X, y)
        # With a positive cp, rpart stops growing where pruning would cut anyway.
        for cp in [0, 1e-4] if shutil.which("Rscript") else []:
            theirs = partial(rpart_time, X, y, n_surrogates, cp)
            yield work, f"rpart, cp {cp}", ours, theirs


def flights_cases(settings: Settings) -> Iterator[Case]:
    """Fit text columns as they come."""
    X, y = datasets.raw_table(settings.path("flights"), datasets.SOURCES["flights"])
    for name, depth in DEPTHS.items():
        fit = DecisionTreeRegressor(max_depth=depth, n_jobs=settings.threads).fit
        numeric = timer(fit, datasets.as_codes(X), y)
        yield f"Fit, raw flights, {name}", "levels as codes", timer(fit, X, y), numeric


def array_cases(settings: Settings) -> Iterator[Case]:
    """Cross-validate and explain plain trees."""
    tables = datasets.available(
        settings._replace(names=["classes", "housing", "letter"])
    )
    for table, load in tables.items():
        data = load()
        for name, depth in DEPTHS.items():
            build = partial(LIBRARIES["cartrs"], data, depth, settings.threads)
            tree, pruning = build().fit(*data), build().set_params(ccp_alpha="cv")
            work = f"Cross-validation, {table}, {name}"
            yield work, "one fit", timer(pruning.fit, *data), timer(tree.fit, *data)
            rows = data.X[: max(64, 5_000_000 // tree.get_n_leaves() // 10)]
            stock = partial(
                shap.TreeExplainer(tree).shap_values, check_additivity=False
            )
            work = f"SHAP values, {table}, {name}"
            yield work, "shap", timer(tree.shap_values, rows), timer(stock, rows)


def run(settings: Settings) -> None:
    """Print each time, and its yardstick's."""
    print_header("Work", "ms", "Yardstick", "ms", "Time over the yardstick's")
    groups = [array_cases]
    groups += [weather_cases] * settings.has("weatherAUS")
    groups += [flights_cases] * settings.has("flights")
    for cases in groups:
        for work, yardstick, *timers in cases(settings):
            if settings.wants(f"{work} {yardstick}"):
                ours, theirs = (time() * 1e3 for time in timers)
                ratio = (
                    f"{ours / theirs:.2f}"
                    if ours > theirs
                    else f"1/{theirs / ours:.1f}"
                )
                print_row(work, f"{ours:.1f}", yardstick, f"{theirs:.1f}", ratio)
