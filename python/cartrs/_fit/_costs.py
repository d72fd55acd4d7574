"""Priors and a loss matrix, in the order of the classes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._data._matrix import as_floats
from cartrs._model._task import Task

# Priors typed to two decimals may miss one by this much.
_PRIOR_SLACK = 0.02

_Entries: TypeAlias = Mapping[Any, Any] | Sequence[Any]


class Costs(NamedTuple):
    """Priors, and misclassification costs with their rows end to end."""

    priors: NDArray[np.float64] | None = None
    losses: NDArray[np.float64] | None = None


def read_costs(priors: Any, loss_matrix: Any, task: Task) -> Costs:
    """Read both parameters, given the classes that were found in y."""
    if priors is None and loss_matrix is None:
        return Costs()
    if len(task.classes) > 1:
        raise ValueError("priors and loss_matrix need y to have a single output.")
    (classes,) = task.classes
    return Costs(_read_priors(priors, classes), _read_losses(loss_matrix, classes))


def refuse_priors_with_weights(priors: Any, class_weight: Any) -> None:
    """Refuse the two together, since priors would cancel the class weights."""
    if priors is not None and class_weight is not None:
        raise ValueError(
            "Give priors or class_weight, not both: each sets how much a class weighs. "
            "To make some mistakes cost more under priors, use loss_matrix."
        )


def _read_priors(priors: Any, classes: NDArray[Any]) -> NDArray[np.float64] | None:
    """Read a number for each class. The engine scales them to those that have rows."""
    if priors is None:
        return None
    given = _entries(priors, "priors")
    everyone = list(given.values()) if isinstance(given, Mapping) else given
    total = _numbers(everyone, (len(everyone),), "priors").sum()
    if not abs(total - 1) <= _PRIOR_SLACK:
        raise ValueError(f"priors must sum to 1, but they sum to {total}.")
    return _numbers(_in_order(given, classes, "priors"), classes.shape, "priors")


def _read_losses(matrix: Any, classes: NDArray[Any]) -> NDArray[np.float64] | None:
    """Read ``matrix[true][predicted]``, with its rows end to end."""
    if matrix is None:
        return None
    rows = []
    given = _in_order(_entries(matrix, "loss_matrix"), classes, "loss_matrix")
    for label, row in zip(classes.tolist(), given, strict=True):
        name = f"loss_matrix[{label!r}]"
        losses = _entries(row, name)
        if isinstance(losses, Mapping):
            losses = {label: 0, **losses}
        rows.append(_in_order(losses, classes, name))
    return _numbers(rows, classes.shape * 2, "loss_matrix").ravel()


def _entries(values: Any, name: str) -> _Entries:
    """List a container's numbers or rows, keeping any labels that they have."""
    if isinstance(values, Mapping):
        return values
    if hasattr(values, "iloc"):
        labels = values.index.tolist()
        rows = [values.iloc[position] for position in range(len(labels))]
        is_unlabelled = labels == list(range(len(labels)))
        return rows if is_unlabelled else dict(zip(labels, rows, strict=True))
    if hasattr(values, "columns"):
        raise TypeError(
            f"{name} is a table whose rows have no labels. Give a list in the order of "
            "classes_, or a dict keyed by label."
        )
    entries = np.asarray(values).tolist() if hasattr(values, "__array__") else values
    if isinstance(entries, str) or not isinstance(entries, Sequence):
        raise TypeError(
            f"{name} needs an entry for each class, but is {values!r:.200}."
        )
    return entries


def _in_order(entries: _Entries, classes: NDArray[Any], name: str) -> list[Any]:
    labels = classes.tolist()
    if isinstance(entries, Mapping):
        # Other keys are allowed, since they may name classes that a fold lacks.
        if absent := [label for label in labels if label not in entries]:
            raise ValueError(
                f"{name} has no entry for the classes {absent[:10]}; its keys are "
                f"{list(entries)[:10]}. Inside an ensemble that renumbers the classes, "
                "give a list in their sorted order."
            )
        return [entries[label] for label in labels]
    if len(entries) != len(labels):
        raise ValueError(
            f"{name} needs an entry for each of the {len(labels)} classes, in the "
            f"order of classes_ or keyed by label, but it has {len(entries)}."
        )
    return list(entries)


def _numbers(values: Any, shape: tuple[int, ...], name: str) -> NDArray[np.float64]:
    numbers = np.ascontiguousarray(as_floats(values, name), np.float64)
    if numbers.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {numbers.shape}.")
    return numbers
