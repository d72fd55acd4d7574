"""Counts over an exposure, as rates that are weighted by it.

Both have the same Poisson deviance, so the engine need not know of exposure.
"""

from typing import Any

import numpy as np

from cartrs._data._weights import read_weights
from cartrs._model._regression import Regression
from cartrs._model._task import Target


def as_rates(counts: Target, exposure: Any) -> Target:
    """Divide the counts by any exposure, and multiply their weights by it."""
    if exposure is None:
        return counts
    if counts.task.name == "survival":
        raise TypeError("A survival tree does not support exposure. Its y has times.")
    if not isinstance(counts.task, Regression) or counts.criterion != "poisson":
        raise ValueError(
            "exposure needs a regressor with criterion='poisson', not "
            f"criterion={counts.criterion!r}."
        )
    by_row = counts.by_output.T
    amounts = read_weights(exposure, len(by_row), "exposure")
    assert amounts is not None
    given = np.ones(len(by_row)) if counts.weights is None else counts.weights
    is_impossible = (amounts == 0) & (given > 0) & (by_row > 0).any(axis=1)
    if is_impossible.any():
        raise ValueError(
            f"y has events where exposure is zero, first in row "
            f"{is_impossible.argmax()}. Correct or drop those rows."
        )
    try:
        with np.errstate(over="raise", under="raise"):
            rates = by_row / np.where(amounts > 0, amounts, 1)[:, None]
            weights = given * amounts
    except FloatingPointError:
        raise ValueError(
            "exposure gives rates or weights that a float64 cannot hold. Rescale it."
        ) from None
    if given.any() and not weights.any():
        raise ValueError("exposure is zero in every row that has a weight.")
    return Target(counts.task, rates.ravel(), weights)
