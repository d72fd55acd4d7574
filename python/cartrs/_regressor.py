"""The regression tree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import tree

from cartrs import _sklearn
from cartrs._docs import with_shared_docs
from cartrs._estimator import BaseTree
from cartrs._target import Target, read_numbers


@with_shared_docs
class DecisionTreeRegressor(BaseTree, tree.DecisionTreeRegressor):  # type: ignore[misc]
    """An exact CART regression tree.

    Parameters
    ----------
    criterion : {"squared_error"}, default="squared_error"
        The impurity that splits reduce.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from cartrs import DecisionTreeRegressor
    >>> tree = DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8]], [10, 20, 90])
    >>> tree.predict([[4], [6]]).tolist()
    [15.0, 90.0]
    """

    __module__ = "cartrs"
    _parameter_constraints = _sklearn.constraints(
        tree.DecisionTreeRegressor, {"squared_error"}
    )

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _read_target(
        self, y: Any, weights: NDArray[np.float64] | None, n_rows: int
    ) -> Target:
        return Target(self.criterion, read_numbers(y, n_rows), weights)
