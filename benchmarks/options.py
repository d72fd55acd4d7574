"""Each of scikit-learn's options, timed in cartrs and in scikit-learn."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sklearn.tree

import cartrs
from benchmarks import datasets
from benchmarks.measure import best_times, library_time
from benchmarks.report import milliseconds, print_header, print_row, times
from benchmarks.settings import Settings

N_ROWS = 50_000
CLASSIFIER, REGRESSOR = "DecisionTreeClassifier", "DecisionTreeRegressor"


class Case(NamedTuple):
    """An estimator's name, its arguments for ``fit``, and its parameters."""

    estimator: str
    data: tuple[Any, ...]
    parameters: dict[str, Any]


def dense_cases(n_rows: int) -> Iterator[tuple[str, Case]]:
    """Vary one option at a time on the Gaussian data."""
    X, y = datasets.gaussian(is_regression=True, n_rows=n_rows)
    random = np.random.default_rng(1)
    weights = random.uniform(0.1, 2, n_rows)
    holed = np.where(random.random(X.shape) < 0.1, np.float32("nan"), X)
    outputs = np.column_stack([y, y * X[:, 6], y + X[:, 7]])
    counts = random.poisson(np.exp(y / 2))
    signs, deciles = y > 0, np.searchsorted(np.quantile(y, np.arange(1, 10) / 10), y)

    for criterion in ["gini", "entropy"]:
        options = {"criterion": criterion}
        yield criterion, Case(CLASSIFIER, (X, signs), options)
        yield f"{criterion}, weights", Case(CLASSIFIER, (X, signs, weights), options)
        yield f"{criterion}, 10 classes", Case(CLASSIFIER, (X, deciles), options)
    for criterion in ["squared_error", "absolute_error", "poisson"]:
        options = {"criterion": criterion}
        data = (X, counts if criterion == "poisson" else y)
        yield criterion, Case(REGRESSOR, data, options)
        yield f"{criterion}, weights", Case(REGRESSOR, (*data, weights), options)
    options = {"criterion": "quantile", "quantile": 0.9}
    yield "quantile 0.9", Case(REGRESSOR, (X, y), options)

    variations: dict[str, dict[str, Any]] = {
        "monotonic": {"monotonic_cst": [0, 0, 0, 1, 0, 1, -1] + [0] * 13},
        "best first": {"max_leaf_nodes": 1000},
        "sqrt features": {"max_features": "sqrt"},
        "random splitter": {"splitter": "random"},
        "random splitter, sqrt": {"splitter": "random", "max_features": "sqrt"},
    }
    for name, estimator, target, targets in [
        ("gini", CLASSIFIER, signs, outputs > 0),
        ("squared_error", REGRESSOR, y, outputs),
    ]:
        yield f"{name}, 10% NaN", Case(estimator, (holed, target), {})
        yield f"{name}, 3 outputs", Case(estimator, (X, targets), {})
        for variation, options in variations.items():
            yield f"{name}, {variation}", Case(estimator, (X, target), options)


def sparse_cases(settings: Settings) -> Iterator[tuple[str, Case]]:
    """Classify real and generated text."""
    if settings.has("sms_spam"):
        messages = datasets.sms_spam(settings.path("sms_spam"))
        yield "sparse, sms_spam", Case(CLASSIFIER, messages, {})
    yield "sparse, 20,000 × 20,000", Case(CLASSIFIER, datasets.documents(), {})


def fit_time(library: Any, case: Case, **more: Any) -> float:
    """Time a fit, in seconds."""
    parameters = case.parameters | more
    if library is sklearn.tree and parameters.pop("quantile", None):
        parameters["criterion"] = "absolute_error"  # The nearest that it has.
    estimator = getattr(library, case.estimator)(random_state=0, **parameters)
    name = "scikit-learn" if library is sklearn.tree else "cartrs"
    return library_time(name, partial(estimator.fit, *case.data))


def compare_weights(settings: Settings) -> None:
    """Print a fit's time with whole-number weights, over that with none."""
    print_header("Whole-number weights over none", "Depth 8", "Any depth")
    cases = dict(dense_cases(N_ROWS))
    repeats = np.random.default_rng(1).integers(1, 5, N_ROWS).astype(float)
    for name in filter(settings.wants, ["gini", "entropy", "squared_error"]):
        estimator, data, parameters = cases[name]
        tree = getattr(cartrs, estimator)(n_jobs=settings.threads, **parameters)
        cells = []
        for depth in (8, None):
            fit = partial(tree.set_params(max_depth=depth).fit, *data)
            weighted, plain = best_times([partial(fit, repeats), fit])
            cells.append(times(weighted / plain))
        print_row(name, *cells)


def run(settings: Settings) -> None:
    """Print a row for each option, and what whole-number weights cost."""
    over = "Over scikit-learn"
    print_header("Option", "Depth 8, ms", over, "Any depth, ms", over)
    for name, case in [*dense_cases(N_ROWS), *sparse_cases(settings)]:
        if settings.wants(name):
            cells = []
            for depth in (8, None):
                ours = fit_time(cartrs, case, max_depth=depth, n_jobs=settings.threads)
                stock = fit_time(sklearn.tree, case, max_depth=depth)
                cells += [milliseconds(ours), times(stock / ours)]
            print_row(name, *cells)
    compare_weights(settings)
