"""The task of predicting a relative risk from censored times.

On a clock that reads the cumulative hazard of all rows, events come at a rate of one.
A Poisson tree with those readings as exposure is LeBlanc and Crowley's (1992) tree.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._lifetimes import read_lifetimes, read_times
from cartrs._data._weights import Weights
from cartrs._model import _evaluation
from cartrs._model._curves import Curves, Steps, cumulative_hazard, median_survival
from cartrs._model._evaluation import Figures, Outcomes, Routed, Tally
from cartrs._model._exposure import as_rates
from cartrs._model._nodes import Nodes
from cartrs._model._regression import Regression
from cartrs._model._task import NodeFacts, NodeStatistics, Target, Task


class Survival(Regression):
    """A risk relative to the root's, and a survival curve for each leaf."""

    name = "survival"

    def __init__(self, baseline: Steps, curves: Curves) -> None:
        super().__init__("poisson", 1)
        self.baseline, self.curves = baseline, curves

    @staticmethod
    def training_target(y: Any, weights: Weights | None, n_rows: int) -> Target:
        """Read training targets as the Poisson regression that grows the tree."""
        rows = read_lifetimes(y, weights, n_rows)
        if not rows.weights[rows.events].any():
            raise ValueError("y has no events, or none with a positive weight.")
        counts = Target(Regression("poisson", 1), rows.events.astype(float), weights)
        return as_rates(counts, cumulative_hazard(rows).at(rows.times, 0))

    @classmethod
    def of_leaves(cls, routed: Routed, y: Any) -> "Survival":
        """Learn the curves of a finished tree from its training rows."""
        rows = read_lifetimes(y, routed.weights, len(routed.leaves))
        curves = Curves.estimate(rows, routed.leaves, routed.n_nodes)
        return cls(cumulative_hazard(rows), curves)

    def read(self, y: Any, weights: Weights | None, n_rows: int) -> Target:
        raise TypeError(
            "A survival tree does not support refit, with_split, competitors, "
            "stability or exposure."
        )

    def survival(self, leaves: NDArray[np.intp], times: Any) -> NDArray[np.float64]:
        """Read the curve of each row's leaf at these times."""
        times = np.atleast_1d(read_times(times, "times"))
        if times.ndim != 1:
            raise ValueError(f"times must be a list, but has shape {times.shape}.")
        reached, of_row = np.unique_inverse(leaves)
        by_leaf = [curve.at(times, 1) for curve in self.curves.of(reached.tolist())]
        return np.reshape(by_leaf, (len(reached), len(times)))[of_row]

    def node_totals(self, nodes: Nodes) -> NDArray[np.float64]:
        """Give each node's sample weight, and its events. The engine has exposures."""
        totals = np.column_stack([self.curves.weights, self.curves.n_events])
        right = nodes.children_right
        for split in np.flatnonzero(right >= 0)[::-1].tolist():
            totals[split] = totals[split + 1] + totals[right[split]]
        return totals.T

    def describe(self, tree: NodeStatistics, nodes: list[int]) -> list[NodeFacts]:
        (facts,) = super().describe(tree, nodes)
        weights, n_events = self.node_totals(tree.nodes)[:, nodes]
        facts["weight"] = weights.tolist()
        facts["events"] = n_events.astype(np.int64).tolist()
        facts["median_survival"] = list(map(median_survival, self.curves.of(nodes)))
        return [facts]

    def evaluate(
        self, tree: NodeStatistics, rows: Routed, y: Any, target: int | None
    ) -> tuple[Tally, Figures]:
        lifetimes = read_lifetimes(y, rows.weights, len(rows.leaves))
        times, events, weights = lifetimes
        tally = Tally.of(Outcomes(*rows, events.astype(np.float64)))
        observed, expected = (
            np.bincount(rows.leaves, weights * each, rows.n_nodes).astype(np.float64)
            for each in (events, self.baseline.at(times, 0))
        )
        curves = Curves.estimate(lifetimes, rows.leaves, rows.n_nodes)
        medians = map(median_survival, curves.of(list(range(rows.n_nodes))))
        n_events: NDArray[Any] = curves.n_events
        return tally, _evaluation.event_ratios(tally, observed, expected) | {
            "events": n_events,
            "median_survival": np.array(list(medians), np.float64),
        }

    def name_values(self, target: int | None) -> str:
        return "relative risks"


def refuse_survival(task: Task, wanted: str, advice: str) -> None:
    """Refuse a request that would give false figures for a survival tree."""
    if isinstance(task, Survival):
        raise TypeError(f"A survival tree does not support {wanted}. {advice}")
