"""What some rows come to in each leaf: rates, means and quantiles, with intervals."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._weights import Weights

# Named figures, each with an entry for every node. Those without rows have NaN.
Figures: TypeAlias = dict[str, NDArray[np.float64]]

# Intervals cover 95%, so they end at this quantile, which for a normal variable is Z.
_UPPER = 0.975
_Z = 1.959963984540054


class Routed(NamedTuple):
    """Each row's leaf, and its weight."""

    n_nodes: int
    leaves: NDArray[np.intp]
    weights: Weights | None


class Outcomes(NamedTuple):
    """`Routed` rows with a number for each, as the engine takes them."""

    n_nodes: int
    leaves: NDArray[np.intp]
    weights: Weights | None
    values: NDArray[np.float64]


class Tally(NamedTuple):
    """The rows in each node, and the mean and variance of their numbers."""

    rows: NDArray[np.float64]
    weight: NDArray[np.float64]
    # Kish's effective size: how many equal rows would give a mean as precise.
    size: NDArray[np.float64]
    mean: NDArray[np.float64]
    variance: NDArray[np.float64]

    @classmethod
    def of(
        cls, outcomes: Outcomes, centres: NDArray[np.float64] | None = None
    ) -> "Tally":
        """Sum the rows. A centre near each node's mean keeps its variance precise."""
        centres = np.zeros(outcomes.n_nodes) if centres is None else centres
        sums = _core.sum_by_leaf(outcomes, np.ascontiguousarray(centres))
        rows, weight, squared_weight, first, second = sums.reshape(-1, 5).T
        with np.errstate(all="ignore"):
            offset = first / weight
            variance = (second / weight - offset**2).clip(0)
            size = weight**2 / squared_weight
        return cls(rows, weight, size, centres + offset, variance)


def rates(tally: Tally) -> Figures:
    """Give the mean of an indicator, with Wilson's score interval."""
    rate, pull = tally.mean, _Z**2 / tally.size
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull)
    low, high = (centre - reach).clip(0, rate), (centre + reach).clip(rate, 1)
    return {"value": rate, "low": low, "high": high}


def means(tally: Tally) -> Figures:
    """Give the mean, with Student's interval. A lone row has none."""
    from scipy.special import stdtrit  # Slow to import, and needed only here.

    freedom = np.where(tally.size > 1, tally.size - 1, np.nan)
    reach = stdtrit(freedom, _UPPER) * np.sqrt(tally.variance / freedom)
    return {"value": tally.mean, "low": tally.mean - reach, "high": tally.mean + reach}


def event_ratios(
    tally: Tally, observed: NDArray[np.float64], expected: NDArray[np.float64]
) -> Figures:
    """Give observed over expected events, with Garwood's exact Poisson interval."""
    from scipy.special import gammaincinv  # Slow to import, and needed only here.

    with np.errstate(all="ignore"):
        # The weight of one event, in a sample of equal rows that is as precise.
        unit = tally.weight / tally.size
        count = observed / unit
        step = np.where(expected > 0, unit / expected, np.nan)
    low = np.where(count > 0, gammaincinv(count, 1 - _UPPER), 0)
    high = gammaincinv(count + 1, _UPPER)
    return {"value": count * step, "low": low * step, "high": high * step}


def quantile_shares(tally: Tally, share: float) -> Figures:
    """Give the shares at which a quantile and the ends of its interval lie."""
    reach = _Z * np.sqrt(share * (1 - share) / tally.size)
    return {"value": share + 0 * reach, "low": share - reach, "high": share + reach}


def quantiles(outcomes: Outcomes, shares: Figures) -> Figures:
    """Find each node's quantiles. One at a share outside 0 to 1 is NaN."""
    by_node = np.column_stack(list(shares.values()))
    found = _core.quantiles_by_leaf(outcomes, by_node.ravel()).reshape(by_node.shape)
    found[(by_node < 0) | (by_node > 1)] = np.nan
    return dict(zip(shares, found.T, strict=True))


def population_stability(
    expected: NDArray[np.float64], found: NDArray[np.float64], n_rows: tuple[int, int]
) -> float:
    """Compare two sets of weights. An empty leaf counts as half a row."""
    before, after = (
        np.where(weights > 0, weights / weights.sum(), 0.5 / count)
        for weights, count in zip((expected, found), n_rows, strict=True)
    )
    terms = (after - before) * np.log(after / before)
    return float(terms[(expected > 0) | (found > 0)].sum())
