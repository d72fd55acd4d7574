"""An estimator's parameters as the plain counts that the engine takes."""

import math
from numbers import Integral
from typing import NamedTuple

# A larger limit cannot bind, and might not fit the engine's integers.
_NO_LIMIT = 2**31


class Growth(NamedTuple):
    """When a tree stops growing, and which features its nodes draw."""

    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    min_weight_fraction_leaf: float
    min_impurity_decrease: float
    max_leaf_nodes: int | None
    max_features: int
    seed: int


def limit(count: int | None) -> int | None:
    """Read an optional upper limit."""
    return None if count is None else min(int(count), _NO_LIMIT)


def count_rows(amount: float, n_rows: int) -> int:
    """Read a number of rows, or a fraction of them."""
    count = amount if isinstance(amount, Integral) else math.ceil(amount * n_rows)
    return min(int(count), _NO_LIMIT)


def count_features(amount: float | str | None, n_features: int) -> int:
    """Read ``max_features``."""
    if amount is None:
        return n_features
    if isinstance(amount, str):
        amount = {"sqrt": math.sqrt, "log2": math.log2}[amount](n_features)
    elif not isinstance(amount, Integral):
        amount *= n_features
    return min(max(1, int(amount)), _NO_LIMIT)
