"""The regression trees."""

from functools import partialmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn import tree

from cartrs import _sklearn
from cartrs._estimator._docs import with_shared_docs
from cartrs._estimator._regressor import Regressor, current_criterion
from cartrs.tree._base import BaseTree
from cartrs.tree._model import Model

_CRITERIA = {"squared_error", "absolute_error", "poisson", "quantile", "friedman_mse"}


@with_shared_docs
class DecisionTreeRegressor(Regressor[Model], BaseTree, tree.DecisionTreeRegressor):  # type: ignore[misc]
    """An exact CART regression tree.

    Parameters
    ----------
    criterion : str, default="squared_error"
        The loss that splits reduce. Leaves predict a mean for "squared_error" and
        "poisson", a median for "absolute_error", and a quantile for "quantile".
    quantile : float, default=0.5
        The quantile to predict when ``criterion="quantile"``.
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
    _parameter_constraints = _sklearn.constraints(tree.DecisionTreeRegressor, _CRITERIA)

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
        ccp_alpha: float | str = 0.0,
        monotonic_cst: Any = None,
        feature_costs: Any = None,
        categorical_features: Any = "from_dtype",
        min_level_count: int | str = "auto",
        missing: str = "learn",
        max_surrogates: int = 5,
        shrinkage: float | str = 0.0,
        cv: Any = 10,
        prune_on: str = "impurity",
        quantile: float = 0.5,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        criterion = current_criterion(criterion)
        self._store(locals())

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        groups: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Grow the tree, and prune and shrink it as the parameters say.

        Parameters
        ----------
        X, y, sample_weight, check_input, groups
            As for `DecisionTreeClassifier.fit`.
        exposure : array-like of shape (n_samples,), optional
            With ``criterion="poisson"``, what each count in ``y`` was observed over,
            such as years. Predictions are then rates. A row may have none if it has no
            events, and is then dropped.

        Returns
        -------
        self
            The estimator. If fitting fails, it keeps any earlier model.
        """
        return self._fit(X, y, sample_weight, groups=groups, exposure=exposure)


class ExtraTreeRegressor(DecisionTreeRegressor, tree.ExtraTreeRegressor):  # type: ignore[misc]
    """An extremely randomised regression tree, for use in ensembles.

    It is a `DecisionTreeRegressor` whose defaults are ``splitter="random"`` and
    ``max_features=1.0``. Its parameters and attributes are otherwise the same,
    but its only other splitter is "best".
    """

    __module__ = "cartrs"
    _parameter_constraints = _sklearn.constraints(
        tree.DecisionTreeRegressor, _CRITERIA, {"best", "random"}
    )

    if not TYPE_CHECKING:  # Type checkers then see the same parameters, inherited.
        __init__ = partialmethod(
            DecisionTreeRegressor.__init__, splitter="random", max_features=1.0
        )
