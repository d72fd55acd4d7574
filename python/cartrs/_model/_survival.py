"""The task of predicting a relative risk from censored times.

On a clock that reads the cumulative hazard of all rows, events come at a rate of one.
A Poisson tree with those readings as exposure is LeBlanc and Crowley's (1992) tree.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._caching import cached_property
from cartrs._data._lifetimes import read_lifetimes, read_times
from cartrs._data._matrix import Matrix
from cartrs._data._sparse import Sparse
from cartrs._data._weights import Weights
from cartrs._model import _evaluation
from cartrs._model._evaluation import Figures, Outcomes, Routed, Tally
from cartrs._model._exposure import as_rates
from cartrs._model._life_tables import Cohort, Curve, LifeTables
from cartrs._model._regression import Regression
from cartrs._model._task import NodeFacts, NodeStatistics, Target, Task


class Totals(NamedTuple):
    """What the life tables below each node add up to."""

    # Sample weights, whereas the engine's weights are expected events.
    weights: NDArray[np.float64]
    n_events: NDArray[np.int64]
    n_early: NDArray[np.int64]


class GrowingSurvival(Regression):
    """The task until the tree has its leaves. No fitted model keeps it, or its rows."""

    name, shrinks_by_exposure = "survival", True

    def __init__(self, cohort: Cohort) -> None:
        super().__init__("poisson", 1)
        self._cohort = cohort

    @classmethod
    def target(cls, y: Any, weights: Weights | None, n_rows: int) -> Target:
        """Read training targets as the Poisson regression that grows the tree."""
        lifetimes = read_lifetimes(y, weights, n_rows)
        _check_range(weights)
        event_times, rows, lines = cohort = Cohort.of(lifetimes)
        if not len(event_times):
            raise ValueError("y has no events, or none with a positive weight.")
        expected = np.zeros(n_rows)
        expected[rows] = lines.pooled(event_times).cumulative_hazard()[lines.periods]
        return _as_target(cls(cohort), lifetimes.events, weights, expected)

    def at_leaves(self, tree: _core.Tree, table: Matrix, n_jobs: int | None) -> Task:
        leaves = tree.apply(
            table.by_row() if isinstance(table, Sparse) else table, n_jobs
        )
        _, right = tree.children()
        return Survival(LifeTables.of(self._cohort, leaves, len(right)), right)


class Survival(Regression):
    """A risk relative to the root's, and a survival curve for each node."""

    name, shrinks_by_exposure = "survival", True

    def __init__(self, tables: LifeTables, children_right: NDArray[np.int64]) -> None:
        super().__init__("poisson", 1)
        self.tables, self._right = tables, children_right

    def read(
        self, y: Any, weights: Weights | None, n_rows: int, class_weight: Any = None
    ) -> Target:
        times, events, _ = read_lifetimes(y, weights, n_rows)
        return _as_target(self, events, weights, self._expected(times, events))

    def pruned_to(self, tree: _core.Tree) -> Task:
        _, right = tree.children()
        if len(right) == len(self._right):
            return self
        kept = np.zeros(len(right), np.intp)  # each node's number before pruning
        for split in np.flatnonzero(right >= 0).tolist():
            kept[split + 1] = kept[split] + 1
            kept[right[split]] = self._right[kept[split]]
        # In pre-order, the nodes that a new leaf replaces come straight after it.
        owners = np.arange(len(kept)).repeat(np.diff(kept, append=len(self._right)))
        return Survival(self.tables.merged(owners), right)

    def curve(self, node: int) -> Curve:
        """Give the curve of a node's rows, or its parent's if a refit left it none."""
        start, stop = self._spans[node]
        return self.tables.lines.take(slice(start, stop)).curve(self.tables.event_times)

    def survival(self, leaves: NDArray[np.intp], times: Any) -> NDArray[np.float64]:
        """Read the curve of each row's leaf at these times."""
        times = np.atleast_1d(read_times(times, "times"))
        if times.ndim != 1:
            raise ValueError(f"times must be a list, but has shape {times.shape}.")
        reached, of_row = np.unique_inverse(leaves)
        by_leaf = [self.curve(leaf).survival(times) for leaf in reached.tolist()]
        return np.reshape(by_leaf, (len(reached), len(times)))[of_row]

    @cached_property
    def totals(self) -> Totals:
        """Each node's totals."""
        _, n_events, n_early, n_lines, (_, failed, censored) = self.tables
        leaves = np.arange(len(n_lines)).repeat(n_lines)
        weights = np.bincount(leaves, failed + censored, len(n_lines))
        totals = np.column_stack([weights, n_events, n_early])
        for split in np.flatnonzero(self._right >= 0)[::-1].tolist():
            totals[split] = totals[split + 1] + totals[self._right[split]]
        return Totals(totals[:, 0], *totals[:, 1:].T.astype(np.int64))

    def describe(self, tree: NodeStatistics, nodes: list[int]) -> list[NodeFacts]:
        (facts,) = super().describe(tree, nodes)
        facts["weight"] = self.totals.weights[nodes].tolist()
        facts["events"] = self.totals.n_events[nodes].tolist()
        facts["median_survival"] = [self.curve(node).median() for node in nodes]
        return [facts]

    def evaluate(
        self, tree: NodeStatistics, rows: Routed, y: Any, target: int | None
    ) -> tuple[Tally, Figures]:
        lifetimes = read_lifetimes(y, rows.weights, len(rows.leaves))
        times, events, weights = lifetimes
        tally = Tally.of(Outcomes(*rows, events.astype(np.float64)))
        observed, expected = (
            np.bincount(rows.leaves, weights * each, rows.n_nodes).astype(np.float64)
            for each in (events, self._expected(times, events))
        )
        tables = LifeTables.of(Cohort.of(lifetimes), rows.leaves, rows.n_nodes)
        medians, found = np.full(rows.n_nodes, np.nan), Survival(tables, self._right)
        for leaf in np.flatnonzero(tables.n_events).tolist():
            medians[leaf] = found.curve(leaf).median()
        figures: dict[str, NDArray[Any]] = {
            "events": tables.n_events,
            "median_survival": medians,
        }
        return tally, _evaluation.event_ratios(tally, observed, expected) | figures

    def name_values(self, target: int | None) -> str:
        return "relative risks"

    def _expected(
        self, times: NDArray[np.float64], events: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """Give the events to expect of each row, at the training rows' hazard.

        The hazard is zero until the first event in training, so an earlier event is
        moved to that time. It would otherwise have an infinite rate.
        """
        event_times, lines = self.tables.event_times, self.tables.lines
        periods = np.maximum(event_times.searchsorted(times, "right"), events)
        return np.asarray(lines.pooled(event_times).cumulative_hazard()[periods])

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        """Where each node's lines start and stop, or its parent's if it has none."""
        stops = self.tables.n_lines.cumsum()
        starts, right = (stops - self.tables.n_lines).tolist(), self._right.tolist()
        splits = np.flatnonzero(self._right >= 0).tolist()
        for split in reversed(splits):
            stops[split] = stops[right[split]]
        spans = list(zip(starts, stops.tolist(), strict=True))
        for split in splits:
            for child in split + 1, right[split]:
                # Rows that left before the first event say nothing of a curve.
                if not self.tables.lines.periods[slice(*spans[child])].any():
                    spans[child] = spans[split]
        return spans


def _check_range(weights: Weights | None) -> None:
    """Refuse weights whose sums, or whose products with hazards, could be lost."""
    if weights is None:
        return
    if weights.max() > 1e50 or weights.min(where=weights > 0, initial=1) < 1e-50:
        raise ValueError(
            "A survival tree needs each sample_weight to be 0, or from 1e-50 to 1e50."
        )


def _as_target(
    task: Task,
    events: NDArray[np.bool_],
    weights: Weights | None,
    expected: NDArray[np.float64],
) -> Target:
    if weights is not None:
        events, expected = events & (weights > 0), expected * (weights > 0)
    if not expected.any():
        raise ValueError("No row of y was followed up to the first event in training.")
    counts = Target(Regression("poisson", 1), events.astype(np.float64), weights)
    return as_rates(counts, expected)._replace(task=task)


def refuse_survival(task: Task, wanted: str, advice: str) -> None:
    """Refuse a request that would give false figures for a survival tree."""
    if isinstance(task, Survival):
        raise TypeError(f"A survival tree does not support {wanted}. {advice}")
