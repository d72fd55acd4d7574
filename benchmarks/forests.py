"""Default forests in cartrs, scikit-learn and oneDAL: speed, size and error."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.measure import FIT_BUDGET_SECONDS, library_time
from benchmarks.report import (
    EXTRA_TREES,
    RANDOM_FORESTS,
    Times,
    leads,
    milliseconds,
    print_header,
    print_row,
    print_summary,
    times,
)
from benchmarks.settings import Settings
from benchmarks.storage import measure_storage

N_TREES = {
    "gaussian-classes": 40,
    "gaussian-regression": 20,
    "covertype": 20,
    "weatherAUS": 40,
    "adult": 100,
    "magic_gamma": 100,
    "letter": 100,
    "california_housing": 100,
    "nci60": 100,
}
GAUSSIAN_ROWS = {"gaussian-classes": 250_000, "gaussian-regression": 125_000}
MODULES = {
    "cartrs": "cartrs.ensemble",
    "scikit-learn": "sklearn.ensemble",
    "oneDAL": "sklearnex.ensemble",
}
FAMILIES = {"random": "RandomForest", "extra": "ExtraTrees"}
RAW_TABLES = ("weatherAUS", "adult")
# shap takes seconds a row on the forests of larger tables.
SHAP_ROWS, MOST_ROWS_FOR_SHAP = 8, 50_000
USES = ["Fit", "`predict`", "`predict_proba`", "One row"]
OVER_SCIKIT_LEARN = ["In memory", "Pickled", "Saved", "Save", "Load", "SHAP values"]

# A library's figure for each measure, and each library's figures for each case.
Figures = dict[str, float]
Cases = dict[str, dict[str, Figures]]


def split(X: Any, y: Any) -> list[Dataset]:
    """Give a random four fifths of a table, and the other fifth."""
    order = np.random.default_rng(0).permutation(len(y))
    parts = np.split(order, [len(y) * 4 // 5])
    return [Dataset(X.take(rows, axis=0), y[rows]) for rows in parts]


def tables(settings: Settings) -> Iterator[tuple[str, Dataset]]:
    """Give each table that is wanted, with its name."""
    for name, load in datasets.available(settings).items():
        if name in N_TREES:
            sizes = {"n_rows": GAUSSIAN_ROWS[name]} if name in GAUSSIAN_ROWS else {}
            yield name, load(**sizes)


def measure_use(forest: Any, library: str, train: Dataset, test: Dataset) -> Figures:
    """Time fitting and predicting. A regressor's error is its MSE over the variance."""
    time = partial(library_time, library)
    figures = {
        "Fit": time(partial(forest.fit, *train), FIT_BUDGET_SECONDS),
        "`predict`": time(partial(forest.predict, test.X)),
        "One row": time(partial(forest.predict, test.X[:1]), 0.05),
    }
    predicted = forest.predict(test.X)
    if not train.n_classes:
        return figures | {"Error": np.mean((predicted - test.y) ** 2) / test.y.var()}
    return figures | {
        "`predict_proba`": time(partial(forest.predict_proba, test.X)),
        "Error": np.mean(predicted != test.y),
    }


def shap_time(forest: Any, library: str, rows: np.ndarray) -> float:
    """Time cartrs's own SHAP values, or shap's once its explainer has been built."""
    if library == "cartrs":
        return library_time(library, partial(forest.shap_values, rows))
    explain = import_module("shap").TreeExplainer(forest).shap_values
    return library_time(library, partial(explain, rows, check_additivity=False))


def measure(forest: Any, library: str, train: Dataset, test: Dataset) -> Figures:
    """Take every measure, but compare only oneDAL's speed and error."""
    figures = measure_use(forest, library, train, test)
    if library != "oneDAL":
        figures |= measure_storage(forest, library, test.X[:1000])
        if len(train.y) <= MOST_ROWS_FOR_SHAP:
            figures["SHAP values"] = shap_time(forest, library, test.X[:SHAP_ROWS])
    return figures


def across(libraries: dict[str, Figures], title: str) -> Times:
    """Pick one measure from each library that has it."""
    return {name: each[title] for name, each in libraries.items() if title in each}


def print_speeds(cases: Cases) -> None:
    """Print the times to fit, and each lead over the faster peer."""
    print_header("Data, family, trees", *MODULES, *USES)
    for case, libraries in cases.items():
        fits, *_ = uses = [across(libraries, title) for title in USES]
        cells = [milliseconds(fits[name]) if name in fits else "" for name in MODULES]
        cells += [times(leads(use)[1]) if use else "" for use in uses]
        print_row(case, *cells)


def print_sizes(cases: Cases) -> None:
    """Print each of scikit-learn's other figures over cartrs's, and the errors."""
    titles = "Saved, MB", *OVER_SCIKIT_LEARN, "Error", "scikit-learn's error"
    print_header("Data, family, trees", *titles)
    ratios: dict[str, list[float]] = {title: [] for title in OVER_SCIKIT_LEARN}
    for case, libraries in cases.items():
        ours, stock = libraries["cartrs"], libraries["scikit-learn"]
        cells = [f"{ours['Saved'] / 1e6:.3g}"]
        for title, found in ratios.items():
            if title in ours:
                found.append(stock[title] / ours[title])
            cells.append(times(found[-1]) if title in ours else "")
        print_row(case, *cells, f"{ours['Error']:.3f}", f"{stock['Error']:.3f}")
    means = [times(geometric_mean(found)) if found else "" for found in ratios.values()]
    print_row("Geometric mean", "", *means, "", "")


def print_tables(cases: Cases, raw_cases: Cases) -> None:
    """Print a summary of the prepared tables, then the speeds, then the sizes."""

    def gather(title: str, family: str = "") -> list[Times]:
        found = [across(each, title) for case, each in cases.items() if family in case]
        return list(filter(None, found))

    groups = {
        RANDOM_FORESTS: gather("Fit", "random"),
        EXTRA_TREES: gather("Fit", "extra"),
    }
    print_summary(groups | {f"{use}, both families": gather(use) for use in USES})
    print_speeds(cases | raw_cases)
    print_sizes(cases)


def run(settings: Settings) -> None:
    """Measure both families on each table."""
    # oneDAL is built only for x86-64.
    modules = {
        library: import_module(name)
        for library, name in MODULES.items()
        if find_spec(name.partition(".")[0])
    }
    # A slow fit is timed once, so each library first starts up on a small one.
    for module in modules.values():
        forest = module.RandomForestClassifier(2, n_jobs=settings.threads)
        forest.fit(*datasets.gaussian(is_regression=False, n_rows=1000))

    cases: Cases = {}
    raw_cases: Cases = {}
    for table, data in tables(settings):
        task = "Classifier" if data.n_classes else "Regressor"
        options = {"n_jobs": settings.threads, "random_state": 0}
        for family, prefix in FAMILIES.items():
            case = f"{table}, {family}, {N_TREES[table]}"
            build = {
                library: partial(
                    getattr(module, prefix + task), N_TREES[table], **options
                )
                for library, module in modules.items()
            }
            cases[case] = {
                library: measure(build[library](), library, *split(*data))
                for library in modules
            }
            if table in RAW_TABLES:
                # The peers cannot read it, so they keep the prepared table's times.
                X, _ = datasets.raw_table(settings.path(table), datasets.SOURCES[table])
                ours = measure_use(build["cartrs"](), "cartrs", *split(X, data.y))
                raw_cases[f"raw {case}"] = cases[case] | {"cartrs": ours}
    print_tables(cases, raw_cases)
