"""What the page is told about rows that the tree was not fitted on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._model._survival import Survival
from cartrs._model._tree import FittedTree
from cartrs._report import TextColumn, write_column
from cartrs.export._reports._evaluation import evaluate, write_medians
from cartrs.export._subject import Subject, choose_target
from cartrs.export._wording._numbers import Writer, percentages, quantities

_MOST_POINTS = 200  # on the gains chart
_QUANTILE_CRITERIA = ("absolute_error", "quantile")


class NewRows:
    """The result of `evaluate`, carried up from the leaves to every node."""

    def __init__(
        self, model: Subject, X: Any, y: Any, exposure: Any, target_class: object
    ) -> None:
        if not isinstance(model, FittedTree):
            raise TypeError("Only a cartrs tree can be shown with new rows, X and y.")
        self._report = report = evaluate(model, X, y, target_class, exposure=exposure)
        self._measure = "rows" if exposure is None else "exposure"
        self._by_leaf = {record["leaf"]: record for record in report}
        self._is_rate, self._has_targets = bool(model.task.classes), y is not None
        target = choose_target(model, target_class)
        self._has_gains = not self._is_rate or target is not None
        # Each node's figure in training, on the new rows' terms: no class weights.
        self.trained = model.task.as_trained(model, target)

        left, right = model.nodes.children_left, model.nodes.children_right
        leaves, values = report.field("leaf"), self._floats("value")
        weights = report._weights
        sums = np.zeros((len(left), 3))
        sums[leaves] = np.column_stack(
            [report.field("rows"), weights, np.where(weights, values * weights, 0)]
        )
        for node in np.flatnonzero(left >= 0)[::-1]:  # children before their parents
            sums[node] = sums[left[node]] + sums[right[node]]
        rows, weights, totals = sums.T
        self.rows = rows.astype(np.int64)
        # Each node's figure on the new rows, or NaN. Only a mean, or the rate of one
        # class, follows from the leaves' figures.
        self.values = np.full(len(left), np.nan)
        self._is_survival = isinstance(model.task, Survival)
        is_mean = not (self._is_survival or model.task.criterion in _QUANTILE_CRITERIA)
        if self._has_gains and is_mean:
            self.values = totals / np.where(weights, weights, np.nan)
        self.values[leaves] = values

    def describe(self, shown: list[int]) -> dict[str, Any]:
        """Describe the nodes `shown`, and the rows as a whole, as JSON data."""
        return {
            "rows": self.rows[shown].tolist(),
            "drift": f"{self._report.drift:.3f}",
            "measure": self._measure,
            "gains": self._gains() if self._has_gains else None,
        }

    def columns(self, nodes: list[int]) -> list[TextColumn]:
        """Write their figures for a table of `nodes`. Only leaves have an interval."""
        columns = [write_column("new rows", self.rows[nodes].tolist())]
        if not self._has_targets:
            return columns
        values = self.values[nodes]
        low, high, lift = (self._floats(key, nodes) for key in ("low", "high", "lift"))
        intervals = zip(self._texts(low), self._texts(high), strict=True)
        heading = "new rate" if self._is_rate else "new value"
        if self._is_survival:
            heading, events = "new risk", self._floats("events", nodes).tolist()
            medians = write_medians([self._by_leaf.get(node) for node in nodes])
            columns.append(write_column("new events", events, ",.0f"))
            columns.append(TextColumn("new median", medians))
        return [
            *columns,
            TextColumn(heading, self._texts(values)),
            TextColumn(
                "95% interval", [a and b and f"{a} to {b}" for a, b in intervals]
            ),
            write_column("lift", lift.tolist(), ".2f"),
        ]

    def _texts(self, values: NDArray[np.float64]) -> list[str]:
        write: Writer = percentages(values) if self._is_rate else quantities(values)
        return [write(each) if np.isfinite(each) else "" for each in values.tolist()]

    def _floats(self, key: str, nodes: list[int] | None = None) -> NDArray[np.float64]:
        records = self._report if nodes is None else map(self._by_leaf.get, nodes)
        return np.array([each and each.get(key) for each in records], np.float64)

    def _gains(self) -> list[list[float]] | None:
        """List the curve's points. A target of both signs has no shares to draw."""
        keys = "cumulative_rows", "cumulative_target"
        points = np.column_stack(list(map(self._floats, keys))).round(4)
        if not ((points >= 0) & (points <= 1)).all():
            return None
        steps = np.linspace(0, 1, _MOST_POINTS)
        kept = np.unique(points[:, 0].searchsorted(steps))
        return [
            [0, 0],
            *(points if len(points) <= len(steps) else points[kept]).tolist(),
        ]
