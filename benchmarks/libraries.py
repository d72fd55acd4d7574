"""Each library, set up to grow one unregularised tree."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import lightgbm
import sklearn.tree
import xgboost

import cartrs
from benchmarks.datasets import Dataset

# Builds an estimator for a data set, a depth and a thread count, or None if it cannot.
Builder = Callable[[Dataset, int | None, int], Any]


def _tree(module: Any, data: Dataset, **options: Any) -> Any:
    if data.n_classes:
        return module.DecisionTreeClassifier(**options)
    return module.DecisionTreeRegressor(**options)


def _onedal(data: Dataset, depth: int | None, threads: int) -> Any:
    if find_spec("sklearnex") is None:  # It is built only for x86-64.
        return None
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    forest = RandomForestClassifier if data.n_classes else RandomForestRegressor
    return forest(
        1, bootstrap=False, max_features=None, max_depth=depth, n_jobs=threads
    )


def _xgboost(method: str) -> Builder:
    def build(data: Dataset, depth: int | None, threads: int) -> Any:
        if data.n_classes > 2 or (depth is None and method == "hist"):
            return None
        return xgboost.XGBRegressor(
            tree_method=method,
            n_estimators=1,
            max_depth=depth or 1000,
            learning_rate=1,
            reg_lambda=0,
            min_child_weight=0,
            n_jobs=threads,
        )

    return build


def _lightgbm(data: Dataset, depth: int | None, threads: int) -> Any:
    if data.n_classes > 2 or depth is None:
        return None
    return lightgbm.LGBMRegressor(
        n_estimators=1,
        max_depth=depth,
        num_leaves=2**depth,
        learning_rate=1,
        min_child_samples=1,
        min_child_weight=0,
        n_jobs=threads,
        verbose=-1,
    )


LIBRARIES: dict[str, Builder] = {
    "cartrs": lambda data, depth, threads: _tree(
        cartrs, data, max_depth=depth, n_jobs=threads
    ),
    "scikit-learn": lambda data, depth, _: _tree(sklearn.tree, data, max_depth=depth),
    "oneDAL": _onedal,
    "XGBoost exact": _xgboost("exact"),
    "XGBoost hist": _xgboost("hist"),
    "LightGBM": _lightgbm,
}
