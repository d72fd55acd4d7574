"""The survival tree."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import tree

from cartrs import _sklearn
from cartrs._data._lifetimes import lifetime_names, read_lifetimes
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._weights import Weights, read_weights
from cartrs._fit._costs import Costs
from cartrs._fit._growth import Growth
from cartrs._fit._leakage import warn_of_target_column
from cartrs._model._concordance import concordance
from cartrs._model._survival import GrowingSurvival
from cartrs._model._task import Target
from cartrs._model._tree import FittedTree
from cartrs.tree._base import BaseTree


class SurvivalTree(BaseTree):
    """LeBlanc and Crowley's relative-risk tree, for times that may be censored.

    `predict` gives a risk relative to that of all the training rows, and
    `predict_survival` gives each leaf's Kaplan-Meier curve. The attributes and other
    methods are those of `DecisionTreeRegressor`, but `to_sklearn` is refused.

    Parameters
    ----------
    min_samples_split, min_samples_leaf : int or float, default=20 and 7
        The fewest rows to split, and in a leaf, or those fractions of all rows.
    shrinkage : float or "cv", default=1.0
        Pulls each risk towards its ancestors', as that many average rows would, so a
        leaf with no events has a positive one. At zero, every leaf must have an event.
        Curves are never shrunk.
    max_depth, max_leaf_nodes, min_impurity_decrease, ccp_alpha, cv, monotonic_cst
        As for `DecisionTreeRegressor`.
    categorical_features, min_level_count, missing, max_surrogates
        As for `DecisionTreeRegressor`.
    feature_costs, max_features, random_state, n_jobs, verbose
        As for `DecisionTreeRegressor`.

    Examples
    --------
    >>> from cartrs import SurvivalTree
    >>> y = {"time": [1, 2, 3, 6, 8, 9], "event": [1, 1, 1, 1, 0, 0]}
    >>> tree = SurvivalTree(min_samples_split=2, min_samples_leaf=3)
    >>> tree = tree.fit([[70], [75], [80], [40], [45], [50]], y)
    >>> tree.predict_survival([[42], [78]], times=[2, 7]).round(2).tolist()
    [[1.0, 0.67], [0.33, 0.0]]
    """

    __module__ = "cartrs"
    _parameter_constraints = _sklearn.constraints(
        tree.DecisionTreeRegressor, {"poisson"}
    )

    # The regressor's parameters that are not offered.
    criterion, splitter, prune_on = "poisson", "best", "impurity"
    min_weight_fraction_leaf, time_limit, class_weight = 0.0, None, None

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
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
        shrinkage: float | str = 1.0,
        cv: Any = 10,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None
    ) -> Self:
        """Grow and prune the tree, and estimate each leaf's curve.

        Parameters
        ----------
        X, sample_weight, groups
            As for `DecisionTreeRegressor.fit`.
        y : data frame, dict or structured array
            The columns ``time``, a number from zero up, and ``event``, which is no if
            the row was censored then. Or scikit-survival's array, with any field names.

        Returns
        -------
        self
            The estimator. If fitting fails, it keeps any earlier model.
        """
        return self._fit(X, y, sample_weight, groups=groups)

    def _finish_fit(self, grown: FittedTree, growth: Growth, y: Any) -> Self:
        for name in lifetime_names(y):
            if name in (grown.feature_names or ()):
                warn_of_target_column(name)
        # The columns of y are not outputs, so they do not name the prediction.
        return super()._finish_fit(grown, growth, None)

    def _read_target(
        self, y: Any, weights: Weights | None, n_rows: int
    ) -> tuple[Target, Costs]:
        return GrowingSurvival.target(y, weights, n_rows), Costs()

    def predict_survival(self, X: Any, times: Any) -> NDArray[np.float64]:
        """Predict the chance of outliving each time, as `Model.predict_survival`."""
        return self._fitted_model().predict_survival(X, times, n_jobs=self.n_jobs)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure Harrell's concordance.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. A pair weighs the product of its rows' weights.

        Returns
        -------
        float
            Among pairs in which one row is known to have had its event first, the share
            in which that row has the higher risk. Equal risks count a half.
        """
        warn_of_row_order(X, y=y, sample_weight=sample_weight)
        risks = self.predict(X)
        weights = read_weights(sample_weight, len(risks))
        return concordance(read_lifetimes(y, weights, len(risks)), risks)
