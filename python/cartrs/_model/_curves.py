"""Statistics of censored times: Nelson-Aalen, Kaplan-Meier and Harrell's C."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._data._lifetimes import Lifetimes

# A product of fractions that is this near to a half is one, but for rounding.
_ROUNDING = 1e-9


class Steps(NamedTuple):
    """A function of time that takes each of its values from one of its times on."""

    times: NDArray[np.float64]
    values: NDArray[np.float64]

    def at(self, times: NDArray[np.float64], start: float) -> NDArray[np.float64]:
        """Evaluate it, given its value before the first step."""
        return np.append(start, self.values)[self.times.searchsorted(times, "right")]


class Curves(NamedTuple):
    """The leaves' Kaplan-Meier curves, end to end, with a step for each event time.

    The first three fields have an entry for every node, which is zero for a split.
    """

    n_events: NDArray[np.int64]
    weights: NDArray[np.float64]
    n_steps: NDArray[np.int64]
    times: NDArray[np.float64]
    survival: NDArray[np.float64]

    @classmethod
    def estimate(
        cls, rows: Lifetimes, leaves: NDArray[np.intp], n_nodes: int
    ) -> "Curves":
        """Estimate each leaf's curve from the rows that reach it."""
        owners, times, hazards = _hazards(rows, leaves)
        n_steps = np.bincount(owners, minlength=n_nodes)
        survival = 1 - hazards
        for curve in _runs(survival, owners):
            curve.cumprod(out=curve)
        counted = leaves[rows.events & (rows.weights > 0)]
        n_events = np.bincount(counted, minlength=n_nodes)
        weights = np.bincount(leaves, rows.weights, n_nodes).astype(np.float64)
        return cls(n_events, weights, n_steps, times, survival)

    def of(self, nodes: list[int]) -> list[Steps]:
        """Give these nodes' curves. That of a split has no steps."""
        ends = self.n_steps.cumsum()[nodes]
        spans = map(slice, (ends - self.n_steps[nodes]).tolist(), ends.tolist())
        return [Steps(self.times[span], self.survival[span]) for span in spans]


def median_survival(curve: Steps) -> float | None:
    """Find when a curve falls to a half, or the middle of a stay at exactly that."""
    (reached,) = (curve.values <= 0.5 + _ROUNDING).nonzero()
    if not len(reached):
        return None
    first = reached[0]
    stays = curve.values[first] >= 0.5 - _ROUNDING
    return float(curve.times[first : first + 1 + stays].mean())


def cumulative_hazard(rows: Lifetimes) -> Steps:
    """Give the Nelson-Aalen estimate for all the rows together."""
    _, times, hazards = _hazards(rows, np.zeros(len(rows.times), np.intp))
    return Steps(times, hazards.cumsum())


def concordance(rows: Lifetimes, risks: NDArray[np.float64]) -> float:
    """Find the share of pairs in which the row that failed first had the higher risk.

    Equal risks count a half. Two ranks first differ at just one bit, so a pass for each
    bit finds every such pair once, and no pairs need be listed.
    """
    # A row that is censored at the time of an event outlived it.
    stages = 2 * np.unique_inverse(rows.times).inverse_indices + ~rows.events
    ranks = np.unique_inverse(risks).inverse_indices
    weights = rows.weights / (rows.weights.max() or 1)
    failed = weights * rows.events
    pairs = failed @ _outliving(stages, np.zeros_like(ranks), weights)
    if not pairs > 0:
        raise ValueError("Concordance needs an event that another row outlived.")
    agreeing = failed @ _outliving(stages, ranks, weights) / 2
    for bit in range(int(ranks.max()).bit_length()):
        is_higher = ranks >> bit & 1
        lower = _outliving(stages, ranks >> bit + 1, weights * (1 - is_higher))
        agreeing += (failed * is_higher) @ lower
    return float(agreeing / pairs)


def _outliving(
    stages: NDArray[np.intp], groups: NDArray[np.intp], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each row, sum the weights of those in its group that have a later stage."""
    n_stages = stages.max() + 1
    keys, key_of_row = np.unique_inverse(groups * n_stages + stages)
    so_far = np.bincount(key_of_row, weights).cumsum()
    last_of_group = keys.searchsorted((keys // n_stages + 1) * n_stages) - 1
    return np.asarray((so_far[last_of_group] - so_far)[key_of_row], np.float64)


def _hazards(
    rows: Lifetimes, groups: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
    """List each group's event times, with the share of those at risk that fail then."""
    times, ranks = np.unique_inverse(rows.times)
    keys, key_of_row = np.unique_inverse(groups * len(times) + ranks)
    owners, ranks = np.divmod(keys, len(times))
    failing = np.bincount(key_of_row, rows.weights * rows.events)
    at_risk = np.bincount(key_of_row, rows.weights)
    for leaving in _runs(at_risk, owners):
        leaving[::-1] = leaving[::-1].cumsum()
    kept = failing > 0
    return owners[kept], times[ranks[kept]], failing[kept] / at_risk[kept]


def _runs(values: NDArray[Any], owners: NDArray[np.intp]) -> list[NDArray[Any]]:
    """View the values of each owner in turn, given that the owners are sorted."""
    edges = np.flatnonzero(np.diff(owners, prepend=-1, append=-1)).tolist()
    return [values[start:stop] for start, stop in pairwise(edges)]
