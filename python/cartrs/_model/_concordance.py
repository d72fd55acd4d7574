"""Harrell's concordance of risks with censored times."""

import numpy as np
from numpy.typing import NDArray

from cartrs._data._lifetimes import Lifetimes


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
