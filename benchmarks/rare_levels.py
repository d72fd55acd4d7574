"""Held-out error with many-level columns dropped, and kept under each pooling."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ShuffleSplit

import cartrs
from benchmarks.datasets import SOURCES, Source, raw_table
from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings

POOLINGS = ["auto", 1, 10, 100]
# Each case has its table, its target, and the columns in question.
Case = tuple[pd.DataFrame, pd.Series, list[str]]


def cases(settings: Settings) -> Iterator[tuple[str, Case]]:
    """Give columns that are all noise, partly noise, and hardly noise at all."""
    if settings.has("titanic"):
        X, y = raw_table(settings.path("titanic"), Source("Survived"))
        yield "titanic: Name, Ticket, Cabin", (X, y, ["Name", "Ticket", "Cabin"])
    if settings.has("flights"):
        X, y = raw_table(settings.path("flights"), SOURCES["flights"])
        yield "flights: tailnum", (X, y, ["tailnum"])
        yield "flights: dest", (X.drop(columns="tailnum"), y, ["dest"])
    random = np.random.default_rng(0)
    if settings.has("adult"):
        X, y = raw_table(settings.path("adult"), SOURCES["adult"])
        for name, ids in {
            "a unique ID": random.permutation(len(X)),
            "1,000 levels of noise": random.integers(1000, size=len(X)),
            "Zipf levels of noise": random.zipf(1.3, len(X)),
        }.items():
            yield f"adult: {name}", (X.assign(id=pd.Categorical(ids)), y, ["id"])
    for effect in (0.3, 1, 3):
        X = pd.DataFrame(random.standard_normal((30_000, 3)), columns=list("abc"))
        levels = random.integers(1000, size=len(X))
        y = X.a + effect * random.standard_normal(1000)[levels]
        y += random.standard_normal(len(X))
        X = X.assign(id=pd.Categorical(levels))
        yield f"1,000 real levels, effect {effect}", (X, y, ["id"])


def held_out_error(X: pd.DataFrame, y: pd.Series, **parameters: Any) -> float:
    """Average the misclassified share, or the squared error, over random quarters."""
    is_regression = y.dtype.kind == "f"
    kind = "DecisionTreeRegressor" if is_regression else "DecisionTreeClassifier"
    splits = ShuffleSplit(max(1, 30_000 // len(X)), test_size=0.25, random_state=0)
    errors = []
    for train, test in splits.split(X):
        tree = getattr(cartrs, kind)(**parameters).fit(X.iloc[train], y.iloc[train])
        found, actual = tree.predict(X.iloc[test]), y.iloc[test]
        errors.append(
            np.mean((found - actual) ** 2 if is_regression else found != actual)
        )
    return float(np.mean(errors))


def run(settings: Settings) -> None:
    """Print each error over that with the columns dropped: unpruned, then pruned."""
    print_header("Columns", *(f"`{pooling!r}`" for pooling in POOLINGS))
    for name, (X, y, columns) in cases(settings):
        if not settings.wants(name):
            continue
        ratios = []
        for alpha in (0.0, "cv"):
            options = {"ccp_alpha": alpha, "cv": 5, "n_jobs": settings.threads}
            dropped = held_out_error(X.drop(columns=columns), y, **options)
            kept = [
                held_out_error(X, y, min_level_count=p, **options) for p in POOLINGS
            ]
            ratios.append([f"{error / dropped:.2f}" for error in kept])
        print_row(name, *map(" / ".join, zip(*ratios, strict=True)))
