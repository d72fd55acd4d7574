"""Counts over an exposure, as rates that are weighted by it.

Both have the same Poisson deviance, so a tree grows without knowing of exposure.
"""

from typing import Any

import numpy as np

from cartrs._data._weights import read_weights
from cartrs._model._regression import Regression
from cartrs._model._task import Target


class Rates(Regression):
    """Events for each unit of exposure."""

    has_exposure = shrinks_by_exposure = True

    def __init__(self, n_outputs: int) -> None:
        super().__init__("poisson", n_outputs)

    def name_values(self, target: int | None) -> str:
        return "rates, for each unit of exposure"


def as_rates(counts: Target, exposure: Any) -> Target:
    """Divide the counts by any exposure, and multiply their weights by it."""
    if exposure is None:
        if counts.task.has_exposure:
            raise ValueError(
                "This model was fitted with exposure, so y needs one too. If y holds "
                "rates already, pass exposure=1. A search or cross_validate passes it "
                "on only under metadata routing, with set_score_request(exposure=True)."
            )
        return counts
    if counts.task.name == "survival":
        raise TypeError("A survival tree does not support exposure. Its y has times.")
    require_poisson(counts.criterion)
    if (counts.values < 0).any():
        raise ValueError("Some values of y are negative, which a count cannot be.")
    rates = over_exposure(counts, exposure)
    if not np.any(rates.weights) and (counts.weights is None or counts.weights.any()):
        raise ValueError("exposure is zero in every row that has a weight.")
    return rates


def require_poisson(criterion: str) -> None:
    """Refuse an exposure under any other criterion."""
    if criterion != "poisson":
        raise ValueError(
            "exposure needs a regressor with criterion='poisson', not "
            f"criterion={criterion!r}."
        )


def over_exposure(counts: Target, exposure: Any, first_row: int = 0) -> Target:
    """Do the arithmetic of `as_rates`, for all of a table's rows or a run of them."""
    by_row = counts.by_output.T
    amounts = read_weights(exposure, len(by_row), "exposure")
    assert amounts is not None
    given = np.ones(len(by_row)) if counts.weights is None else counts.weights
    is_impossible = (amounts == 0) & (given > 0) & (by_row > 0).any(axis=1)
    if is_impossible.any():
        raise ValueError(
            f"y has events where exposure is zero, first in row "
            f"{first_row + is_impossible.argmax()}. Correct or drop those rows."
        )
    try:
        with np.errstate(over="raise", under="raise"):
            rates = by_row / np.where(amounts > 0, amounts, 1)[:, None]
            weights = given * amounts
    except FloatingPointError:
        raise ValueError(
            "exposure gives rates or weights that a float64 cannot hold. Rescale it."
        ) from None
    # Surrogates must place short exposures too, so they count rows, as in rpart.
    return Target(Rates(by_row.shape[1]), rates.ravel(), weights, amounts)
