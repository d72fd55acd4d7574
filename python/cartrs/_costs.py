"""Priors and a loss matrix, in the order of the classes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._table import as_floats

# Priors typed to two decimals may miss one by this much.
_PRIOR_SLACK = 0.02


class Costs(NamedTuple):
    """What makes some classes matter more than their share of the rows."""

    # By output. The target's weights include them already.
    class_weights: tuple[NDArray[np.float64], ...] | None = None
    priors: NDArray[np.float64] | None = None
    losses: NDArray[np.float64] | None = None


def read_priors(priors: Any, classes: NDArray[Any]) -> NDArray[np.float64] | None:
    """Read a number for each class. The engine scales them to those that have rows."""
    if priors is None:
        return None
    given = _by_label(priors)
    everyone = list(given.values()) if isinstance(given, Mapping) else given
    total = _numbers(everyone, (len(everyone),), "priors").sum()
    if not abs(total - 1) <= _PRIOR_SLACK:
        raise ValueError(f"priors must sum to 1, but they sum to {total}.")
    return _numbers(_in_order(given, classes, "priors"), classes.shape, "priors")


def read_losses(matrix: Any, classes: NDArray[Any]) -> NDArray[np.float64] | None:
    """Read ``matrix[true][predicted]``, with its rows end to end."""
    if matrix is None:
        return None
    if hasattr(matrix, "iterrows"):
        # A pandas frame's own keys are its columns, which are the predicted classes.
        matrix = matrix.to_numpy() if _is_unlabelled(matrix.index) else _rows(matrix)
    rows = []
    for label, row in zip(
        classes.tolist(), _in_order(matrix, classes, "loss_matrix"), strict=True
    ):
        row = _by_label(row)
        row = {label: 0, **row} if isinstance(row, Mapping) else row
        rows.append(_in_order(row, classes, f"loss_matrix[{label!r}]"))
    return _numbers(rows, classes.shape * 2, "loss_matrix").ravel()


def _rows(frame: Any) -> dict[Any, Any]:
    return dict(frame.iterrows())


def _is_unlabelled(index: Any) -> bool:
    return type(index).__name__ == "RangeIndex"


def _by_label(values: Any) -> Any:
    """Turn a pandas series that has labels into a dict."""
    if hasattr(values, "to_dict") and not _is_unlabelled(values.index):
        return values.to_dict()
    return values


def _in_order(values: Any, classes: NDArray[Any], name: str) -> list[Any]:
    labels = classes.tolist()
    if isinstance(values, Mapping):
        # Other keys are allowed, since they may name classes that a fold lacks.
        if absent := [label for label in labels if label not in values]:
            raise ValueError(f"{name} has no entry for the classes {absent[:10]}.")
        return [values[label] for label in labels]
    if np.isscalar(values) or len(values) != len(labels):
        raise ValueError(
            f"{name} needs an entry for each of the {len(labels)} classes, in the "
            f"order of classes_ or keyed by label, but it is {values!r}."
        )
    return list(values)


def _numbers(values: Any, shape: tuple[int, ...], name: str) -> NDArray[np.float64]:
    numbers = np.ascontiguousarray(as_floats(values, name), np.float64)
    if numbers.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {numbers.shape}.")
    return numbers
