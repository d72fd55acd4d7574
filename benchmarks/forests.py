"""Default forests in cartrs, scikit-learn and oneDAL: speed, size and error."""

import ctypes
import gc
import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

import cartrs
from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.measure import FIT_BUDGET_SECONDS, best_time
from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings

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
# shap takes up to a second a row on the larger forests.
SHAP_ROWS = 8
# Each measure's peers. Its ratio is the best of their figures over cartrs's.
PEERS = {
    "Fit, ms": ["scikit-learn", "oneDAL"],
    "Predict, ms": ["scikit-learn", "oneDAL"],
    "Probabilities, ms": ["scikit-learn", "oneDAL"],
    "One row, ms": ["scikit-learn", "oneDAL"],
    "In memory, MB": ["scikit-learn"],
    "Pickled, MB": ["scikit-learn"],
    "Saved, MB": ["scikit-learn"],
    "Save, ms": ["scikit-learn"],
    "Load, ms": ["scikit-learn"],
    "SHAP values, ms a row": ["scikit-learn"],
    "Held-out error": ["scikit-learn"],
}

Figures = dict[str, float]


def tables(settings: Settings) -> Iterator[tuple[str, Dataset, Dataset]]:
    """Give each table's name, a random four fifths of it, and the other fifth."""
    for name, load in datasets.available(settings).items():
        if name in N_TREES:
            sizes = {"n_rows": GAUSSIAN_ROWS[name]} if name in GAUSSIAN_ROWS else {}
            X, y = load(**sizes)
            order = np.random.default_rng(0).permutation(len(y))
            train, test = np.split(order, [len(y) * 4 // 5])
            yield name, Dataset(X[train], y[train]), Dataset(X[test], y[test])


def milliseconds(call: Callable[[], object], *budget: float) -> float:
    """Time a call's quickest run."""
    return best_time(call, *budget) * 1e3


def measure_use(forest: Any, train: Dataset, test: Dataset) -> Figures:
    """Time fitting and predicting. A regressor's error is its MSE over the variance."""
    row = test.X[:1]
    figures = {
        "Fit, ms": milliseconds(lambda: forest.fit(*train), FIT_BUDGET_SECONDS),
        "Predict, ms": milliseconds(lambda: forest.predict(test.X)),
        "One row, ms": milliseconds(lambda: forest.predict(row)),
    }
    predicted = forest.predict(test.X)
    if not train.n_classes:
        error = np.mean((predicted - test.y) ** 2) / test.y.var()
        return figures | {"Held-out error": error}
    return figures | {
        "Probabilities, ms": milliseconds(lambda: forest.predict_proba(test.X)),
        "Held-out error": np.mean(predicted != test.y),
    }


def resident_bytes() -> int:
    """Read this process's resident memory, after giving back what it has freed."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE")


def bytes_to_hold(path: Path, module: str, rows: np.ndarray) -> int:
    """Measure, in a new process, what a pickled forest takes once it has predicted."""
    import_module(module).RandomForestClassifier(1).fit([[0], [1]], [0, 1])
    before = resident_bytes()
    with path.open("rb") as file:
        forest = pickle.load(file)
    forest.predict(rows)
    return resident_bytes() - before


def measure_storage(forest: Any, library: str, rows: np.ndarray) -> Figures:
    """Size the forest, and time its file: a pickle, or cartrs's own format."""

    def dump(path: Path) -> None:
        with path.open("wb") as file:
            pickle.dump(forest, file, pickle.HIGHEST_PROTOCOL)

    def unpickle(path: Path) -> object:
        with path.open("rb") as file:
            return pickle.load(file)

    save, load = (forest.save, cartrs.load) if library == "cartrs" else (dump, unpickle)
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as process,
    ):
        pickled, saved = Path(folder, "pickled"), Path(folder, "saved")
        dump(pickled)
        held = process.submit(bytes_to_hold, pickled, MODULES[library], rows).result()
        return {
            "In memory, MB": held / 1e6,
            "Pickled, MB": pickled.stat().st_size / 1e6,
            "Save, ms": milliseconds(lambda: save(saved)),
            "Load, ms": milliseconds(lambda: load(saved)),
            "Saved, MB": saved.stat().st_size / 1e6,
        }


def measure_shap(forest: Any, library: str, rows: np.ndarray) -> Figures:
    """Time cartrs's own SHAP values, or shap's once its explainer has been built."""
    if library == "cartrs":
        total = milliseconds(lambda: forest.shap_values(rows))
    elif library == "scikit-learn":
        explainer = import_module("shap").TreeExplainer(forest)
        total = milliseconds(
            lambda: explainer.shap_values(rows, check_additivity=False)
        )
    else:
        return {}
    return {"SHAP values, ms a row": total / len(rows)}


def print_measure(title: str, cases: dict[str, dict[str, Figures]]) -> None:
    """Print each library's figure for each case, and the ratios' geometric mean."""
    print_header(title, *MODULES, f"{' or '.join(PEERS[title])} over cartrs")
    ratios = []
    for case, by_library in cases.items():
        found = {
            name: each[title] for name, each in by_library.items() if title in each
        }
        if found:
            best = min(found[name] for name in PEERS[title] if name in found)
            ratios.append(best / found["cartrs"])
            cells = [f"{found[name]:.4g}" if name in found else "" for name in MODULES]
            print_row(case, *cells, f"{ratios[-1]:.2f}x")
    if ratios:
        print_row(
            "Geometric mean", *[""] * len(MODULES), f"{geometric_mean(ratios):.2f}x"
        )


def run(settings: Settings) -> None:
    """Measure both families on each table, and then print a table for each measure."""
    cases: dict[str, dict[str, Figures]] = {}
    for table, train, test in tables(settings):
        task = "Classifier" if train.n_classes else "Regressor"
        for family in ("RandomForest", "ExtraTrees"):
            by_library = cases[f"{table}, {family}, {N_TREES[table]} trees"] = {}
            for library, module in MODULES.items():
                # oneDAL is built only for x86-64.
                if find_spec(module.partition(".")[0]) is None:
                    continue
                kind = getattr(import_module(module), family + task)
                forest = kind(N_TREES[table], n_jobs=settings.threads, random_state=0)
                figures = measure_use(forest, train, test)
                figures |= measure_storage(forest, library, test.X[:1000])
                figures |= measure_shap(forest, library, test.X[:SHAP_ROWS])
                by_library[library] = figures
    for title in PEERS:
        print_measure(title, cases)
