"""The regression forests."""

from collections.abc import Callable
from functools import partialmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import ensemble
from sklearn.metrics import r2_score

from cartrs import _sklearn
from cartrs._data._weights import Weights
from cartrs._estimator._regressor import Regressor, current_criterion
from cartrs._model._task import Target
from cartrs.ensemble._base import BaseForest
from cartrs.ensemble._docs import with_forest_docs
from cartrs.ensemble._model import ForestModel
from cartrs.ensemble._out_of_bag import OutOfBag
from cartrs.tree._regressor import DecisionTreeRegressor, ExtraTreeRegressor


class ForestRegressor(Regressor[ForestModel], BaseForest):
    """What the two regressors share."""

    _parameter_constraints = _sklearn.forest_constraints(
        DecisionTreeRegressor._parameter_constraints
    )

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        feature_costs: Any = None,
        categorical_features: Any = "from_dtype",
        min_level_count: int | str = "auto",
        missing: str = "learn",
        max_surrogates: int = 5,
        quantile: float = 0.5,
        keep_targets: bool = False,
    ) -> None:
        criterion = current_criterion(criterion)
        self._store(locals())

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Self:
        """Grow the trees, or with ``warm_start`` those that the forest still lacks.

        Parameters
        ----------
        X, y, sample_weight
            As for `RandomForestClassifier.fit`.
        exposure : array-like of shape (n_samples,), optional
            With ``criterion="poisson"``, what each count in ``y`` was observed over,
            such as years. Predictions are then rates. A row may have none if it has no
            events, and is then dropped. It multiplies the weights, and is refused
            together with ``keep_targets``.

        Returns
        -------
        self
            The estimator. If fitting fails, it keeps any earlier model.
        """
        return self._fit(X, y, sample_weight, exposure)

    def predict_quantiles(self, X: Any, quantiles: ArrayLike) -> NDArray[np.float64]:
        """Predict each row's quantiles, as `ForestModel.predict_quantiles` does."""
        return self._fitted_model().predict_quantiles(X, quantiles, n_jobs=self.n_jobs)

    @property
    def _keeps_targets(self) -> bool:
        return bool(self.keep_targets)

    def _out_of_bag_attributes(self, found: OutOfBag, target: Target) -> dict[str, Any]:
        actual, predicted = target.by_output.T, found.values[..., 0]
        if actual.shape[1] == 1:
            predicted, actual = predicted[:, 0], actual[:, 0]
        rows, weights = found.is_scored, target.weights
        exposure = (
            weights[rows] if target.task.has_exposure and weights is not None else None
        )
        score = self._score_values(actual[rows], predicted[rows], exposure)
        return {"oob_prediction_": predicted, "oob_score_": score}

    def _score_values(
        self,
        actual: NDArray[np.float64],
        predicted: NDArray[np.float64],
        exposure: Weights | None,
    ) -> Any:
        if not len(actual) or (exposure is not None and not exposure.any()):
            return np.nan
        if not callable(self.oob_score):
            return r2_score(actual, predicted, sample_weight=exposure)
        if exposure is None:
            return self.oob_score(actual, predicted)
        # The caller's function takes no weights, so it is given counts and not rates.
        counts = ((each.T * exposure).T[exposure > 0] for each in (actual, predicted))
        return self.oob_score(*counts)


@with_forest_docs
class RandomForestRegressor(ForestRegressor, ensemble.RandomForestRegressor):  # type: ignore[misc]
    """A random forest of exact regression trees.

    Parameters
    ----------
    criterion, quantile
        As for `DecisionTreeRegressor`. The forest predicts the mean of its trees.
    keep_targets : bool, default=False
        Whether to keep the training targets, which `predict_quantiles` needs. They are
        then part of the model wherever it is pickled or saved.
    max_features : int, float, "sqrt", "log2" or None, default=1.0
        How many features each node draws at random: a count, a fraction, or a function
        of their number. Those that are constant in the node do not count.
    {parameters}

    Attributes
    ----------
    oob_prediction_ : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        With ``oob_score``, each training row's mean over the trees that never drew it,
        or NaN if there are none.
    {attributes}

    Examples
    --------
    >>> from cartrs import RandomForestRegressor
    >>> X, y = [[0]] * 50 + [[1]] * 50, [1, 3] * 25 + [10, 30] * 25
    >>> forest = RandomForestRegressor(keep_targets=True, random_state=0).fit(X, y)
    >>> forest.predict_quantiles([[0], [1]], [0.1, 0.9]).tolist()
    [[1.0, 3.0], [10.0, 30.0]]
    """

    __module__ = "cartrs"
    _tree_class = DecisionTreeRegressor


class ExtraTreesRegressor(ForestRegressor, ensemble.ExtraTreesRegressor):  # type: ignore[misc]
    """A forest of extremely randomised regression trees.

    Each node tries one random threshold for each feature that it draws, and the default
    is ``bootstrap=False``. The rest is as for `RandomForestRegressor`.
    """

    __module__ = "cartrs"
    _tree_class = ExtraTreeRegressor

    if not TYPE_CHECKING:  # Type checkers then see the same parameters, inherited.
        __init__ = partialmethod(ForestRegressor.__init__, bootstrap=False)
