"""What a fitted tree and a fitted forest both hold, and both can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs._caching import cached_property
from cartrs._data._matrix import Matrix, table_shape
from cartrs._model._classification import relabel, require_classes
from cartrs._model._schema import Schema
from cartrs._model._task import ByOutput, Predictor, Task


class Engine(Predictor, Protocol):
    """The engine's tree or forest."""

    def usage(self) -> Mapping[int, Any]: ...
    def feature_importances(self) -> NDArray[np.float64]: ...
    def shap_values(self, table: Matrix, n_jobs: int | None) -> NDArray[np.float64]: ...
    def expected_value(self) -> NDArray[np.float64]: ...
    def partial_dependence(
        self, grid: Matrix, features: list[int]
    ) -> NDArray[np.float64]: ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedModel(ABC):
    """The engine's model in the caller's terms. `cartrs.Model` describes the fields."""

    schema: Schema
    task: Task
    missing: Literal["learn", "surrogate"]
    had_missing: NDArray[np.bool_]
    whole_numbers: NDArray[np.bool_]
    feature_ranges: NDArray[np.float64]
    pooled_levels: NDArray[np.int64]
    target_names: tuple[str, ...] | None = None
    ccp_alpha: float = 0.0
    # What the refit of a tree must go on obeying.
    monotonic_cst: NDArray[np.int64] | None = None
    priors: NDArray[np.float64] | None = None

    @property
    @abstractmethod
    def _engine(self) -> Engine: ...

    @abstractmethod
    def _trimmed(self) -> Self:
        """Copy the model, without the labels and ranges that no question uses."""

    @cached_property
    def _asked(self) -> frozenset[int]:
        """The features that any split or surrogate asks about."""
        return frozenset(self._engine.usage())

    def _read(self, X: Any, n_jobs: int | None) -> Matrix:
        """Convert rows only so far as the engine needs to route them."""
        # An array is seldom read by column, and listing the features visits every node.
        asked = None if type(X) is np.ndarray else self._asked
        return self.schema.read_with_order(X, n_jobs, asked)[0]

    @classmethod
    def _of(cls, fitted: "FittedModel") -> Self:
        """Give a model the methods of this subclass."""
        model = cls.__new__(cls)
        vars(model).update(vars(fitted))
        return model

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the fitted columns as text, if they had any."""
        return self.schema.names

    @property
    def n_features(self) -> int:
        """The number of fitted columns."""
        return len(self.had_missing)

    @property
    def n_outputs(self) -> int:
        """The number of targets that the model predicts."""
        return len(self.task.widths)

    @property
    def classes(self) -> tuple[NDArray[Any], ...] | None:
        """Each output's sorted labels, or None for regression."""
        return self.task.classes or None

    @property
    def feature_importances(self) -> NDArray[np.float64]:
        """Each feature's share of the total decrease in impurity."""
        return self._engine.feature_importances()

    def predict(self, X: Any, *, n_jobs: int | None = None) -> NDArray[Any]:
        """Predict each row's class or value.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The class, or the value, of each row's leaf. A forest averages its trees'
            values, or their probabilities.
        """
        return self.task.predict(self._engine, self._read(X, n_jobs), n_jobs)

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> ByOutput:
        """Predict each row's class probabilities.

        Parameters
        ----------
        X, n_jobs
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Each class's share of the weight in the row's leaf, or a forest's mean of
            those. With several outputs, a list of such arrays.
        """
        require_classes(self.task, "class probabilities")
        shares = self._engine.values(self._read(X, n_jobs), n_jobs)
        return self.task.reshape(shares, -1)

    def shap_values(self, X: Any, *, n_jobs: int | None = None) -> ByOutput:
        """Share each prediction among the features, by exact path-dependent TreeSHAP.

        A step that a surrogate decides is credited to the split's own feature.

        Parameters
        ----------
        X, n_jobs
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_values)
            With `expected_value`, a row's values sum to its prediction or its class
            probabilities. Features are in the order of ``X``'s columns. A classifier
            with several outputs gives a list of arrays.
        """
        table, order = self.schema.read_with_order(X, n_jobs)
        values, n_columns = self._engine.shap_values(table, n_jobs), self.n_features
        if order:
            by_feature = values.reshape(table_shape(table)[0], self.n_features, -1)
            n_columns = self.schema.open(X)[0].shape[1]
            # Columns that the table lacks have no credit, and go to a spare at the end.
            values = np.zeros((len(by_feature), n_columns + 1, by_feature.shape[2]))
            values[:, order] = by_feature
            values = np.ascontiguousarray(values[:, :-1])
        return self.task.reshape(values, -1, n_columns)

    @property
    def expected_value(self) -> Any:
        """The mean prediction, or probabilities, from which `shap_values` start."""
        mean = self.task.reshape(self._engine.expected_value())
        return mean if isinstance(mean, list) else mean[()]

    def relabelled(self, classes: Sequence[ArrayLike]) -> Self:
        """Copy the model, with other labels for its classes.

        Parameters
        ----------
        classes : sequence of array-like
            For each output, a label to replace each of the present ones.

        Returns
        -------
        Model
            The same model, predicting the new labels.
        """
        return replace(self, task=relabel(self.task, classes))
