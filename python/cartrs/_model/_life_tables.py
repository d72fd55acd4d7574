"""Life tables, and the Kaplan-Meier and Nelson-Aalen estimates that come from them.

The distinct event times of all the rows divide time into periods. Period 0 comes before
the first, and period k starts at the k-th. Both estimates need only the weight that
failed, and the weight that was censored, in each period. So no censored time is kept,
and the tables of several leaves add up to that of their parent.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._data._lifetimes import Lifetimes

# A product of fractions that is this near to a half is one, but for rounding.
_ROUNDING = 1e-9


class Curve(NamedTuple):
    """One group's weight at risk at some event times, and its weight that failed then.

    The last time is the last at which any of the group was still at risk.
    """

    times: NDArray[np.float64]
    at_risk: NDArray[np.float64]
    failed: NDArray[np.float64]

    def survival(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give the Kaplan-Meier estimate of outliving each time."""
        steps = np.append(1, 1 - self.failed / self.at_risk).cumprod()
        return steps[self.times.searchsorted(times, "right")]

    def cumulative_hazard(self) -> NDArray[np.float64]:
        """Give the Nelson-Aalen estimate before its first time, and then at each."""
        return np.append(0, self.failed / self.at_risk).cumsum()

    def steps(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """List where survival falls, between where the curve starts and ends."""
        times = np.concatenate([self.times[self.failed > 0], self.times[-1:]])
        return np.append(0, times), np.append(1, self.survival(times))

    def median(self) -> float | None:
        """Find when survival first falls to a half or less, if it does.

        If it stays at exactly a half until a later event, take the middle, as R does.
        """
        times = self.times[self.failed > 0]
        survival = self.survival(times)
        (reached,) = (survival <= 0.5 + _ROUNDING).nonzero()
        if not len(reached):
            return None
        first = reached[0]
        stays = survival[first] >= 0.5 - _ROUNDING
        return float(times[first : first + 1 + stays].mean())


class Lines(NamedTuple):
    """The lines of a life table: the weight that left in each period, and how."""

    periods: NDArray[np.intp]
    failed: NDArray[np.float64]
    censored: NDArray[np.float64]

    def take(self, positions: NDArray[np.intp] | slice) -> "Lines":
        """Pick some of the lines."""
        return Lines(*(column[positions] for column in self))  # type: ignore[arg-type]

    def summed(self, is_first: NDArray[np.bool_]) -> "Lines":
        """Make one line of each run, given where each starts."""
        (firsts,), run = is_first.nonzero(), is_first.cumsum() - 1
        failed, censored = (_sums(run, each, len(firsts)) for each in self[1:])
        return Lines(self.periods[firsts], failed, censored)

    def pooled(self, event_times: NDArray[np.float64]) -> Curve:
        """Do as `curve` does without sorting, if the lines have every event time."""
        failed, censored = (
            _sums(self.periods, each, len(event_times) + 1)[1:] for each in self[1:]
        )
        return Curve(event_times, _at_risk(failed, censored), failed)

    def curve(self, event_times: NDArray[np.float64]) -> Curve:
        """Give the curve of any lines, such as those of several leaves."""
        lines = self
        if (self.periods[1:] <= self.periods[:-1]).any():
            lines = self.take(self.periods.argsort(kind="stable"))
            lines = lines.summed(_starts_run(lines.periods))
        periods, failed, censored = lines.take(lines.periods.nonzero()[0])
        return Curve(event_times[periods - 1], _at_risk(failed, censored), failed)


class Cohort(NamedTuple):
    """The rows of positive weight in order of time, with a line for each."""

    event_times: NDArray[np.float64]
    rows: NDArray[np.intp]
    lines: Lines

    @classmethod
    def of(cls, lifetimes: Lifetimes) -> "Cohort":
        """Sort the rows, which is done just once in a fit."""
        rows = lifetimes.times.argsort()
        if not lifetimes.weights.all():
            rows = rows[lifetimes.weights[rows] > 0]
        times, events, weights = lifetimes
        times, events, weights = times.take(rows), events.take(rows), weights.take(rows)
        failures = times.compress(events)
        event_times = failures.compress(_starts_run(failures))
        failed = weights * events
        lines = Lines(
            event_times.searchsorted(times, "right"), failed, weights - failed
        )
        return cls(event_times, rows, lines)


class LifeTables(NamedTuple):
    """The leaves' tables, end to end. Those who left in one period share a line.

    Each count has an entry for every node, which is 0 for a split. ``n_early`` is the
    rows that were censored before the first event. They have no exposure, so the engine
    does not count them.
    """

    event_times: NDArray[np.float64]
    n_events: NDArray[np.int64]
    n_early: NDArray[np.int64]
    n_lines: NDArray[np.int64]
    lines: Lines

    @classmethod
    def of(cls, cohort: Cohort, leaves: NDArray[np.intp], n_nodes: int) -> "LifeTables":
        """Tabulate the rows that reach each leaf."""
        event_times, rows, lines = cohort
        leaves = leaves.take(rows)
        n_events, n_early = (
            np.bincount(leaves.compress(is_counted), None, n_nodes)
            for is_counted in (lines.failed > 0, lines.periods == 0)
        )
        return cls(event_times, n_events, n_early, *_by_leaf(lines, leaves, n_nodes))

    def merged(self, owners: NDArray[np.intp]) -> "LifeTables":
        """Add each node's table to that of its owner, a node of a smaller tree."""
        order, n_nodes = self.lines.periods.argsort(kind="stable"), owners[-1] + 1
        leaves = owners.repeat(self.n_lines)[order]
        return LifeTables(
            self.event_times,
            _sums(owners, self.n_events, n_nodes).astype(np.int64),
            _sums(owners, self.n_early, n_nodes).astype(np.int64),
            *_by_leaf(self.lines.take(order), leaves, n_nodes),
        )


def _by_leaf(
    lines: Lines, leaves: NDArray[np.intp], n_nodes: int
) -> tuple[NDArray[np.int64], Lines]:
    """Group lines that are in order of period, and count each leaf's."""
    narrow = leaves.astype(np.min_scalar_type(n_nodes))  # which NumPy sorts by counting
    order = narrow.argsort(kind="stable")
    lines, narrow = lines.take(order), narrow.take(order)
    is_first = _starts_run(narrow) | _starts_run(lines.periods)
    return np.bincount(narrow.compress(is_first), None, n_nodes), lines.summed(is_first)


def _starts_run(values: NDArray[np.generic]) -> NDArray[np.bool_]:
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return is_first


def _sums(
    groups: NDArray[np.intp], values: NDArray[np.generic], n_groups: int
) -> NDArray[np.float64]:
    return np.asarray(np.bincount(groups, values, n_groups), np.float64)


def _at_risk(
    failed: NDArray[np.float64], censored: NDArray[np.float64]
) -> NDArray[np.float64]:
    return (failed + censored)[::-1].cumsum()[::-1]
