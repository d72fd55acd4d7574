"""What every classifier does with its labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score

from cartrs._data._row_values import warn_of_row_order
from cartrs._data._targets import mark_correct
from cartrs._estimator._base import Estimator, M
from cartrs._fit._costs import Costs, read_costs, refuse_priors_with_weights
from cartrs._model._classification import Classification
from cartrs._model._task import ByOutput, Target


class Classifier(Estimator[M]):
    """A tree or a forest that predicts classes."""

    def _read_target(
        self, y: Any, weights: NDArray[np.float64] | None, n_rows: int
    ) -> tuple[Target, Costs]:
        refuse_priors_with_weights(self.priors, self.class_weight)
        target = Classification.learn(
            y, weights, n_rows, self.criterion, self._whole_class_weight()
        )
        return target, read_costs(self.priors, self.loss_matrix, target.task)

    def _whole_class_weight(self) -> Any:
        """Give the ``class_weight`` that applies to the whole table."""
        return self.class_weight

    @property
    def classes_(self) -> Any:
        """The sorted labels, or a list of them by output. Set it to rename them."""
        classes = list(self._fitted_model().task.classes)
        return classes if len(classes) > 1 else classes[0]

    @classes_.setter
    def classes_(self, labels: Any) -> None:
        model = self._fitted_model()
        self._adopt(model.relabelled(labels if model.n_outputs > 1 else [labels]))

    @property
    def n_classes_(self) -> Any:
        """The number of classes, or an array of them by output."""
        sizes = np.array(self._fitted_model().task.widths)
        return sizes if len(sizes) > 1 else sizes[0]

    def predict_log_proba(self, X: Any) -> ByOutput:
        """Predict the natural logarithm of each row's class probabilities.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Minus infinity for a class that no leaf of the row holds.
        """
        probabilities: ByOutput = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            if isinstance(probabilities, list):
                return [np.log(output) for output in probabilities]
            return np.log(probabilities, out=probabilities)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure accuracy, on any labels that `fit` takes.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            The weighted share of rows whose class is predicted, in every output.
        """
        warn_of_row_order(X, y=y, sample_weight=sample_weight)
        is_correct = mark_correct(self.predict(X), y)
        always = np.ones_like(is_correct)
        return float(accuracy_score(always, is_correct, sample_weight=sample_weight))
