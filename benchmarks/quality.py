"""Held-out error of look-ahead and shrinkage, beside tuned scikit-learn and rpart."""

import math
import shutil
import subprocess
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn.tree
from numpy.typing import NDArray
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit

import cartrs
from benchmarks import datasets
from benchmarks.datasets import Source
from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings

SOURCES = datasets.SOURCES | {
    "sms_spam": Source("label"),
    "titanic": Source("Survived", leaks=("PassengerId", "Name", "Ticket")),
    "pima": Source("diabetes"),
    "soybean": Source("Class"),
    "carseats": Source("Sales", is_regression=True),
    "penguins": Source("species"),
    "hitters": Source("Salary", is_regression=True, leaks=("name",)),
    "stagec": Source("pgstat", leaks=("pgtime",)),
    "cu_summary": Source("Price", is_regression=True, leaks=("name",)),
    "kyphosis": Source("Kyphosis"),
}
# These keep the peers' searches to minutes.
MOST_ROWS = 20_000
MOST_COLUMNS = 500
MOST_SPLITS = 20
# A table is split again until it has given about this many rows, or this many values.
ROWS_IN_ALL_SPLITS = 40_000
VALUES_IN_ALL_SPLITS = 4_000_000
LEAF_SIZES: dict[str, list[Any]] = {"min_samples_leaf": [1, 5, 20, 80]}

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]


class Table(NamedTuple):
    """Raw columns, a target whose classes are codes, and the rows of each split."""

    X: Any
    y: NDArray[Any]
    splits: list[tuple[Rows, Rows]]

    @property
    def n_classes(self) -> int:
        """The number of classes, or 0 for regression."""
        return datasets.Dataset(self.X, self.y).n_classes


# Gives each tested row of each split its number, or its probability of each class.
Method = Callable[[Table], Floats]


def held_out(estimator: Any, table: Table) -> Floats:
    """Fit and predict each split. A class that a fit did not see gets zero."""

    def predict(train: Rows, test: Rows) -> Floats:
        estimator.fit(table.X.take(train, axis=0), table.y[train])
        X = table.X.take(test, axis=0)
        if not table.n_classes:
            return np.asarray(estimator.predict(X))[:, None]
        shares = np.zeros((len(test), table.n_classes))
        shares[:, estimator.classes_] = estimator.predict_proba(X)
        return shares

    return np.concatenate([predict(*split) for split in table.splits])


def tree_of(library: Any, table: Table, **parameters: Any) -> Any:
    """Make the library's classifier or regressor, as the table needs."""
    task = "Classifier" if table.n_classes else "Regressor"
    return getattr(library, f"DecisionTree{task}")(random_state=0, **parameters)


def ours(table: Table, **parameters: Any) -> Floats:
    """Fit cartrs to the raw table."""
    return held_out(tree_of(cartrs, table, **parameters), table)


def tuned_scikit_learn(
    table: Table, grid: dict[str, list[Any]], **fixed: Any
) -> Floats:
    """Search a grid by the squared error of three folds, with levels as codes."""

    def score(tree: Any, X: Any, y: Any) -> float:
        if not table.n_classes:
            return -float(np.mean((tree.predict(X) - y) ** 2))
        shares, truth = tree.predict_proba(X), y[:, None] == tree.classes_
        return float(np.mean((shares * (2 * truth - shares)).sum(axis=1)))

    tree = tree_of(sklearn.tree, table, **fixed)
    search = GridSearchCV(tree, grid, scoring=score, cv=KFold(3))
    codes = datasets.as_codes(table.X).to_numpy(np.float32)
    return held_out(search, table._replace(X=codes))


def rpart(table: Table, max_depth: int = 30, max_leaf_nodes: int = 0) -> Floats:
    """Take rpart's subtree of least cross-validated error, within the limits."""
    X = table.X.set_axis([f"x{n}" for n in range(table.X.shape[1])], axis=1)
    for name in X.select_dtypes(["datetime", "datetimetz"]):
        X[name] = X[name].astype("int64")
    with TemporaryDirectory() as folder:
        X.assign(y=table.y).to_csv(f"{folder}/table.csv", index=False)
        np.savetxt(f"{folder}/tests.txt", [test + 1 for _, test in table.splits], "%d")
        limits = map(str, [table.n_classes, max_depth, max_leaf_nodes])
        script = Path(__file__).with_name("rpart_quality.R")
        printed = subprocess.check_output(["Rscript", script, folder, *limits])
    return np.array(printed.split(), float).reshape(-1, table.n_classes or 1)


def small_trees(**limit: int) -> dict[str, Method]:
    """List the methods that keep to a limit on size."""
    return {
        "Greedy": partial(ours, **limit),
        "Look-ahead": partial(ours, splitter="lookahead", **limit),
        "scikit-learn": partial(tuned_scikit_learn, grid=LEAF_SIZES, **limit),
        "rpart": partial(rpart, **limit),
    }


# The first method of each is the yardstick.
COMPARISONS: dict[str, dict[str, Method]] = {
    "Depth 4": small_trees(max_depth=4),
    "16 leaves": small_trees(max_leaf_nodes=16),
    "Any size": {
        "Pruned": partial(ours, ccp_alpha="cv"),
        "Shrunk": partial(ours, shrinkage="cv"),
        "Both": partial(ours, shrinkage="cv", ccp_alpha="cv"),
        "scikit-learn": partial(
            tuned_scikit_learn, grid=LEAF_SIZES | {"max_depth": [4, None]}
        ),
        "rpart": rpart,
    },
}


def load(settings: Settings, name: str) -> Table:
    """Read a table, and hold out a random quarter of it again and again."""
    source = SOURCES[name]
    X, target = datasets.raw_table(settings.path(name), source)
    if name == "sms_spam":
        words, _ = datasets.sms_spam(settings.path(name))
        X = pd.DataFrame(
            words[:, np.argsort(-words.getnnz(0))[:MOST_COLUMNS]].toarray()
        )
    y = target.to_numpy(float) if source.is_regression else pd.factorize(target)[0]
    kept = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
    X, y = X.iloc[kept, :: math.ceil(X.shape[1] / MOST_COLUMNS)], y[kept]
    n_splits = min(
        MOST_SPLITS, ROWS_IN_ALL_SPLITS / len(y), VALUES_IN_ALL_SPLITS / X.size
    )
    splitter = ShuffleSplit(math.ceil(n_splits), test_size=0.25, random_state=0)
    return Table(X, y, list(splitter.split(y)))


def errors(predicted: Floats, table: Table) -> tuple[float, float]:
    """Give the share of mistakes and the Brier score, or the squared error twice."""
    y = table.y[np.concatenate([test for _, test in table.splits])]
    truth = np.eye(table.n_classes)[y] if table.n_classes else y[:, None]
    squared = float(((predicted - truth) ** 2).sum(axis=1).mean())
    if not table.n_classes:
        return squared, squared
    return float(np.mean(predicted.argmax(axis=1) != y)), squared


def run(settings: Settings) -> None:
    """Print each method's error over the yardstick's: mistakes / squared error."""
    warnings.simplefilter("ignore")  # Of rare classes, and of columns of identifiers.
    names = [name for name in SOURCES if settings.has(name) and settings.wants(name)]
    tables = {name: load(settings, name) for name in names}
    for title, methods in COMPARISONS.items():
        if not shutil.which("Rscript"):
            methods.pop("rpart")
        print_header(title, *list(methods)[1:])
        ratios = []
        for name, table in tables.items():
            yardstick, *others = (
                errors(each(table), table) for each in methods.values()
            )
            ratios.append(np.divide(others, yardstick))
            print_row(name, *map(_cell, ratios[-1]))
        print_row("**Median**", *map(_cell, np.median(ratios, axis=0)))
        print_row("**Worst**", *map(_cell, np.max(ratios, axis=0)))


def _cell(ratios: Floats) -> str:
    mistakes, squared = ratios
    return (
        f"{squared:.3f}" if mistakes == squared else f"{mistakes:.3f} / {squared:.3f}"
    )
