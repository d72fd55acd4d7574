"""Held-out targets, in the terms that a fitted tree is judged in."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._targets import Target, encode_labels, read_labels, read_numbers
from cartrs._data._weights import read_weights, weigh_rows

if TYPE_CHECKING:
    from cartrs._model._tree import Model


def read_held_out(model: "Model", y: Any, sample_weight: Any, n_rows: int) -> Target:
    """Read ``y`` in the model's terms, weighing its classes as in the fit."""
    weights = read_weights(sample_weight, n_rows)
    if model.classes is None:
        values = read_numbers(y, n_rows).ravel()
        return Target(model.criterion, values, weights, quantile=model.quantile)

    given, codes = read_labels(y, n_rows)
    if len(given) != model.n_outputs:
        raise ValueError(f"y has {len(given)} outputs, not {model.n_outputs}.")
    is_known = np.ones(n_rows, bool)
    for labels, fitted, output in zip(given, model.classes, codes, strict=True):
        position = {label: code for code, label in enumerate(fitted.tolist())}
        found = np.array([position.get(label, -1) for label in labels.tolist()])
        if found.max() < 0:
            raise ValueError(
                f"No label in y, such as {labels.tolist()[0]!r}, is among the fitted "
                f"classes, {list(position)[:10]}."
            )
        is_known &= found[output] >= 0
        output[:] = found.clip(0)[output]
    # Every subtree is equally wrong about a class that it never saw.
    weights = is_known * (1.0 if weights is None else weights)
    if model.class_weights is not None:
        weights = weigh_rows(model.class_weights, codes, weights)
    return Target(model.criterion, codes.ravel(), weights, model.classes)


def are_right(predicted: NDArray[Any], y: Any) -> NDArray[np.bool_]:
    """Mark the rows whose predicted class is their label, in every output."""
    n_rows = len(predicted)
    outputs = predicted.reshape(n_rows, -1).T
    given, codes = encode_labels(y, n_rows)
    if len(given) != len(outputs):
        raise ValueError(f"y has {len(given)} outputs, not {len(outputs)}.")
    is_right = np.ones(n_rows, bool)
    for labels, rows, output in zip(given, codes, outputs, strict=True):
        label, guess = labels[0], output[0]
        if isinstance(label, str) != isinstance(guess, str):
            raise ValueError(
                f"Only one of y and the fitted classes is text, so a label such as "
                f"{label!r} could never equal a class such as {guess!r}."
            )
        is_right &= labels.take(rows) == output
    return is_right
