"""An estimator's parameters as the plain values that the engine takes."""

import math
from collections.abc import Mapping, Set
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from cartrs._data._names import Header, find_column
from cartrs._model._schema import Schema

# A larger limit cannot bind, and might not fit the engine's integers.
_NO_LIMIT = 2**31


class Growth(NamedTuple):
    """How a tree grows."""

    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    min_weight_fraction_leaf: float
    min_impurity_decrease: float
    max_leaf_nodes: int | None
    max_features: int
    splitter: str
    monotonic_cst: list[int]
    seed: int
    min_level_count: int | None
    max_surrogates: int | None
    prune_on: str
    # Zero if it is to be cross-validated.
    ccp_alpha: float = 0.0
    time_limit: float | None = None
    # Whether a Poisson leaf may have no events.
    allows_zero_rates: bool = False
    # Empty if they are all the same.
    feature_costs: tuple[float, ...] = ()

    def before_shrinking(self, shrinkage: float | str) -> "Growth":
        """Allow the leaves without events that this shrinkage will give a rate.

        Looking ahead scores leaves before they are shrunk, so it cannot have any.
        """
        is_allowed = bool(shrinkage) and self.splitter != "lookahead"
        if is_allowed == self.allows_zero_rates:
            return self
        return self._replace(allows_zero_rates=is_allowed)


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


def read_constraints(
    monotonic_cst: Any, schema: Schema | None, n_features: int
) -> list[int]:
    """Read ``monotonic_cst``. The engine checks that it suits the data."""
    if monotonic_cst is None:
        return []
    if isinstance(monotonic_cst, Mapping):
        header = Header() if schema is None else schema.header
        by_name, monotonic_cst = monotonic_cst, [0] * n_features
        for key, sign in by_name.items():
            monotonic_cst[find_column(key, header, n_features, "monotonic_cst")] = sign
    signs = np.asarray(monotonic_cst)
    if signs.ndim != 1 or signs.size == 0 or not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError(
            "monotonic_cst must be None or an array-like of -1, 0 or 1, but got "
            f"{np.unique(signs)} in shape {signs.shape}."
        )
    return [int(sign) for sign in signs.tolist()]


def read_feature_costs(
    given: Any, header: Header, n_features: int
) -> tuple[float, ...]:
    """Read ``feature_costs``, or give none if they would change nothing."""
    if given is None:
        return ()
    # A pandas series is matched by its labels too, as its order may not be the table's.
    if hasattr(given, "items"):
        costs: list[Any] = [1.0] * n_features
        for key, cost in given.items():
            costs[find_column(key, header, n_features, "feature_costs")] = cost
    elif isinstance(given, Set):
        raise TypeError("feature_costs cannot be a set, which has no order.")
    else:
        costs = list(given)
    if len(costs) != n_features:
        raise ValueError(
            f"feature_costs has {len(costs)} items, but X has {n_features} columns."
        )
    for column, cost in zip(header.names or range(n_features), costs, strict=True):
        if not (isinstance(cost, Real | Decimal) and 1e-100 <= float(cost) <= 1e100):
            raise ValueError(
                "feature_costs must be positive numbers, from 1e-100 to 1e100, but "
                f"that of column {column!r} is {cost!r:.60}."
            )
    return tuple(map(float, costs)) if min(costs) < max(costs) else ()
