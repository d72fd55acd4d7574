"""What every regressor does with its targets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score

from cartrs import _sklearn
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._targets import read_numbers
from cartrs._data._weights import read_weights
from cartrs._estimator._base import Estimator, M
from cartrs._fit._costs import Costs
from cartrs._model._exposure import as_rates
from cartrs._model._regression import Regression
from cartrs._model._task import Target
from cartrs._warnings import warn


class Regressor(Estimator[M]):
    """A tree or a forest that predicts numbers."""

    class_weight = None  # scikit-learn's regressors have this attribute too.

    def _read_target(
        self, y: Any, weights: NDArray[np.float64] | None, n_rows: int
    ) -> tuple[Target, Costs]:
        criterion = current_criterion(self.criterion)
        target = Regression.learn(y, weights, n_rows, criterion, self.quantile)
        if criterion != "quantile" and self.quantile != 0.5:
            warn(
                f"quantile={self.quantile} has no effect with criterion={criterion!r}. "
                'Pass criterion="quantile" to predict it.'
            )
        return target, Costs()

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> float:
        """Measure R², on any targets that `fit` takes.

        Parameters
        ----------
        X, y, sample_weight, exposure
            As for `fit`. With an exposure, rates are scored, and it weighs them.

        Returns
        -------
        float
            The share of the variance that is explained, averaged over the outputs.
        """
        warn_of_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
        predicted = self.predict(X)
        targets = read_numbers(y, len(predicted)).T
        task = self._fitted_model().task
        if exposure is not None or task.has_exposure:
            weights = read_weights(sample_weight, len(predicted))
            counts = Target(task, targets.ravel(), weights)
            rates = as_rates(counts, exposure)
            targets, sample_weight = rates.by_output.T, rates.weights
        return float(r2_score(targets, predicted, sample_weight=sample_weight))

    def _compute_partial_dependence_recursion(
        self, grid: Any, target_features: Any
    ) -> NDArray[np.float64]:
        return _sklearn.partial_dependence(self._fitted_model(), grid, target_features)


def current_criterion(criterion: str) -> str:
    """Replace a deprecated name, with a warning."""
    if not (isinstance(criterion, str) and criterion == "friedman_mse"):
        return criterion
    warn(
        'The criterion "friedman_mse" is deprecated. It always gave the same trees '
        'as "squared_error", so use that.',
        FutureWarning,
    )
    return "squared_error"
