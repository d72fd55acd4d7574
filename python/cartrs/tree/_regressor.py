"""The regression trees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import tree
from sklearn.metrics import r2_score

from cartrs import _sklearn
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._targets import read_numbers
from cartrs._fit._costs import Costs
from cartrs._model._task import Regression, Target
from cartrs._warnings import warn
from cartrs.tree._base import BaseTree
from cartrs.tree._docs import with_shared_docs


@with_shared_docs
class DecisionTreeRegressor(BaseTree, tree.DecisionTreeRegressor):  # type: ignore[misc]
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
    class_weight = None  # scikit-learn's regressors have this attribute too.
    _parameter_constraints = _sklearn.constraints(
        tree.DecisionTreeRegressor,
        {"squared_error", "absolute_error", "poisson", "quantile", "friedman_mse"},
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
        ccp_alpha: float | str = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_level_count: int | str = "auto",
        missing: str = "learn",
        max_surrogates: int = 5,
        cv: Any = 10,
        prune_on: str = "impurity",
        quantile: float = 0.5,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        criterion = _current_name(criterion)
        self._store(locals())

    def _read_target(
        self, y: Any, weights: NDArray[np.float64] | None, n_rows: int
    ) -> tuple[Target, Costs]:
        criterion = _current_name(self.criterion)
        target = Regression.learn(y, weights, n_rows, criterion, self.quantile)
        if criterion != "quantile" and self.quantile != 0.5:
            warn(
                f"quantile={self.quantile} has no effect with criterion={criterion!r}. "
                'Pass criterion="quantile" to predict it.'
            )
        return target, Costs()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure R², on any targets that `fit` takes.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            The share of the variance that is explained, averaged over the outputs.
        """
        warn_of_row_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        targets = read_numbers(y, len(predicted)).T
        return float(r2_score(targets, predicted, sample_weight=sample_weight))

    def _compute_partial_dependence_recursion(
        self, grid: Any, target_features: Any
    ) -> NDArray[np.float64]:
        return _sklearn.partial_dependence(self._fitted_model(), grid, target_features)


class ExtraTreeRegressor(DecisionTreeRegressor, tree.ExtraTreeRegressor):  # type: ignore[misc]
    """An extremely randomised regression tree, for use in ensembles.

    It is a `DecisionTreeRegressor` whose defaults are ``splitter="random"`` and
    ``max_features=1.0``. Its parameters and attributes are otherwise the same.
    """

    __module__ = "cartrs"

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        random_state: int | np.random.RandomState | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float | str = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_level_count: int | str = "auto",
        missing: str = "learn",
        max_surrogates: int = 5,
        cv: Any = 10,
        prune_on: str = "impurity",
        quantile: float = 0.5,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        criterion = _current_name(criterion)
        self._store(locals())


def _current_name(criterion: str) -> str:
    if not (isinstance(criterion, str) and criterion == "friedman_mse"):
        return criterion
    warn(
        'The criterion "friedman_mse" is deprecated. It always gave the same trees '
        'as "squared_error", so use that.',
        FutureWarning,
    )
    return "squared_error"
