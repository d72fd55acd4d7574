"""Sample weights and class weights, as one weight for each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._matrix import as_floats
from cartrs._data._row_values import as_array

Weights = NDArray[np.float64]


def read_weights(
    given: Any, n_rows: int, name: str = "sample_weight"
) -> Weights | None:
    """Read one weight for each row, or one for all."""
    if given is None:
        return None
    if isinstance(given, np.ndarray) and given.ndim == 0:
        raise TypeError(f"{name} must be a number or a 1D array, not a 0D array.")
    weights = as_floats(as_array(given, name), name)
    if weights.shape not in ((), (n_rows,)):
        subject = "Sample weights" if name == "sample_weight" else "It"
        raise ValueError(
            f"{name}.shape == {weights.shape}, expected {(n_rows,)}. {subject} must "
            "be 1D array or scalar."
        )
    return _checked(np.broadcast_to(weights, n_rows), name)


def weigh_classes(
    class_weight: Any,
    classes: tuple[NDArray[Any], ...],
    codes: NDArray[np.uint32],
    weights: Weights | None,
) -> tuple[Weights, ...]:
    """Find the weight of each class in each output."""
    of_output = []
    rules = _one_for_each_output(class_weight, len(classes))
    for rule, labels, output in zip(rules, classes, codes, strict=True):
        if rule is None or isinstance(rule, Mapping):
            of_output.append(_look_up(rule or {}, labels))
        elif rule == "balanced":
            of_output.append(_balance(output, len(labels), weights))
        else:
            raise ValueError(
                f'class_weight has {rule!r} for an output, not a dict or "balanced".'
            )
    return tuple(of_output)


def weigh_rows(
    class_weights: tuple[Weights, ...],
    codes: NDArray[np.uint32],
    weights: Weights | None,
) -> Weights:
    """Multiply each row's weight by that of its class in each output."""
    product = np.ones(codes.shape[1]) if weights is None else weights.copy()
    for of_class, output in zip(class_weights, codes, strict=True):
        product *= of_class[output]
    if not product.any() and (weights is None or weights.any()):
        raise ValueError("class_weight gives every row a weight of zero.")
    return product


def _one_for_each_output(class_weight: Any, n_outputs: int) -> list[Any]:
    if isinstance(class_weight, str):
        return [class_weight] * n_outputs
    rules = class_weight if isinstance(class_weight, list) else [class_weight]
    if len(rules) != n_outputs:
        raise ValueError(
            "For multi-output, the number of elements in class_weight should match "
            f"number of outputs. Give one dict for each output; y has {n_outputs}."
        )
    return rules


def _balance(
    codes: NDArray[np.uint32], n_classes: int, weights: Weights | None
) -> Weights:
    totals: NDArray[Any]
    if weights is None:
        totals = np.bincount(codes, minlength=n_classes)
    else:
        order = np.argsort(weights)  # So that the sums round alike in any row order.
        totals = np.bincount(codes[order], weights[order], n_classes)
    share = totals.sum() / (np.count_nonzero(totals) or 1)
    balance = np.zeros(len(totals))
    np.divide(share, totals, out=balance, where=totals > 0)
    return balance


def _look_up(weight_of: Mapping[Any, Any], classes: NDArray[Any]) -> Weights:
    labels = classes.tolist()
    unweighted = [label for label in labels if label not in weight_of]
    # An extra key may name a class that this fold lacks. But an extra key together
    # with a class that has none suggests a misspelling.
    if unweighted and len(labels) - len(unweighted) < len(weight_of):
        raise ValueError(f"The classes, {unweighted}, are not in class_weight.")
    weights = as_floats([weight_of.get(label, 1) for label in labels], "class_weight")
    return _checked(weights, "class_weight")


def _checked(weights: NDArray[Any], name: str) -> Weights:
    lowest, highest = weights.min(), weights.max()
    if lowest < 0:
        raise ValueError(f"Negative values in {name} are not allowed; one is {lowest}.")
    if not np.isfinite(highest):
        raise ValueError(f"Input {name} contains NaN or infinity.")
    return np.require(weights, np.float64, ["C", "A"])
