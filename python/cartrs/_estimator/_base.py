"""An estimator that keeps all that it learns in one model."""

from abc import abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from cartrs import _sklearn
from cartrs._data._weights import Weights
from cartrs._fit._costs import Costs
from cartrs._model._fitted import FittedModel
from cartrs._model._task import ByOutput, Target

M = TypeVar("M", bound=FittedModel)


class Estimator(BaseEstimator, Generic[M]):  # type: ignore[misc]
    """The parameters, and the fitted attributes, of any tree or forest."""

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments untouched, as scikit-learn requires."""
        self.__dict__.update(item for item in arguments.items() if item[1] is not self)

    def _validate_params(self) -> None:
        _sklearn.validate_parameters(self)

    @abstractmethod
    def _read_target(
        self, y: Any, weights: Weights | None, n_rows: int
    ) -> tuple[Target, Costs]:
        """Learn this estimator's task from y."""

    def _adopt(self, model: M) -> None:
        """Set the fitted attributes. Nothing here can fail and leave half of them."""
        self.model_ = model
        self.n_features_in_ = model.n_features
        self.n_outputs_ = model.n_outputs
        self.is_categorical_ = model.schema.is_categorical
        if model.feature_names is None or model.schema.has_nontext_labels:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(model.feature_names, dtype=object)

    def _fitted_model(self) -> M:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' "
                "with appropriate arguments before using this estimator."
            ) from None

    def shap_values(self, X: Any) -> ByOutput:
        """Share each prediction among the features, as `Model.shap_values` does."""
        return self._fitted_model().shap_values(X, n_jobs=self.n_jobs)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the total decrease in impurity."""
        return self._fitted_model().feature_importances

    @property
    def expected_value_(self) -> Any:
        """The mean prediction, or probabilities, from which `shap_values` start."""
        return self._fitted_model().expected_value

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Give defaults to parameters that are newer than the pickle."""
        kind: Any = type(self)
        super().__setstate__(_sklearn.defaults(kind) | state)
