"""The task of predicting numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._matrix import Matrix
from cartrs._data._targets import read_numbers
from cartrs._data._weights import Weights
from cartrs._model import _evaluation
from cartrs._model._evaluation import Figures, Outcomes, Routed, Tally
from cartrs._model._task import (
    ByOutput,
    NodeFacts,
    NodeStatistics,
    Predictor,
    Target,
    Task,
)


class Regression(Task):
    """A number for each output."""

    name = "regression"

    def __init__(self, criterion: str, n_outputs: int, quantile: float = 0.5) -> None:
        self.criterion, self.quantile = criterion, quantile
        self.widths = [1] * n_outputs

    @classmethod
    def learn(
        cls,
        y: Any,
        weights: Weights | None,
        n_rows: int,
        criterion: str,
        quantile: float,
    ) -> Target:
        """Read training targets."""
        values = read_numbers(y, n_rows)
        return Target(cls(criterion, len(values), quantile), values.T.ravel(), weights)

    def read(
        self, y: Any, weights: Weights | None, n_rows: int, class_weight: Any = None
    ) -> Target:
        return Target(self, read_numbers(y, n_rows).T.ravel(), weights)

    def predict(
        self, engine: Predictor, table: Matrix, n_jobs: int | None
    ) -> NDArray[Any]:
        values, n_outputs = engine.values(table, n_jobs), len(self.widths)
        return values if n_outputs == 1 else values.reshape(-1, n_outputs)

    def reshape(self, values: NDArray[np.float64], *shape: int) -> ByOutput:
        n_outputs = len(self.widths)
        return values.reshape(shape if n_outputs == 1 else (*shape, n_outputs))

    def describe(self, tree: NodeStatistics, nodes: list[int]) -> list[NodeFacts]:
        by_output = tree.nodes.value[nodes, :, 0].T.tolist()
        return [{"prediction": values} for values in by_output]

    def evaluate(
        self, tree: NodeStatistics, rows: Routed, y: Any, target: int | None
    ) -> tuple[Tally, Figures]:
        by_output = read_numbers(y, len(rows.leaves))
        self._require_outputs(len(by_output))
        outcomes = Outcomes(*rows, by_output[0])
        if not np.isfinite(outcomes.values).all():
            raise ValueError("Input y contains NaN or infinity.")
        # About their own mean, rows without events sum to exactly zero. The training
        # value serves where that mean overflows.
        rough, trained = Tally.of(outcomes).mean, tree.nodes.value[:, 0, 0]
        tally = Tally.of(outcomes, np.where(np.isfinite(rough), rough, trained))
        shares = {
            "q05": np.full(rows.n_nodes, 0.05),
            "q95": np.full(rows.n_nodes, 0.95),
        }
        if self._predicted_share is None:
            return tally, _evaluation.means(tally) | _evaluation.quantiles(
                outcomes, shares
            )
        shares = _evaluation.quantile_shares(tally, self._predicted_share) | shares
        return tally, _evaluation.quantiles(outcomes, shares)

    def as_trained(
        self, tree: NodeStatistics, target: int | None
    ) -> NDArray[np.float64]:
        return tree.nodes.value[:, 0, 0]

    def name_values(self, target: int | None) -> str:
        share = self._predicted_share
        return {None: "means", 0.5: "medians"}.get(share, f"quantiles at {share}")

    @property
    def _predicted_share(self) -> float | None:
        """The share of the weight that lies below a prediction, unless it is a mean."""
        return {"absolute_error": 0.5, "quantile": self.quantile}.get(self.criterion)
