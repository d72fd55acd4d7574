"""Labels, numeric targets and weights, as the engine takes them."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._table import as_floats

# Integer labels within this span are counted, which is much quicker than sorting.
_COUNTED_SPAN = 1 << 16


class Target(NamedTuple):
    """What a tree is fitted to."""

    criterion: str
    values: NDArray[np.uint32] | NDArray[np.float64]
    weights: NDArray[np.float64] | None
    classes: NDArray[Any] | None = None

    @property
    def n_classes(self) -> int:
        """The number of classes, or 0 for regression."""
        return 0 if self.classes is None else len(self.classes)


def read_numbers(y: Any, n_rows: int) -> NDArray[np.float64]:
    """Read a regression target. The engine refuses values that are not finite."""
    return _as_vector(as_floats(_one_output(y, n_rows), "y"))


def read_labels(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """Find the sorted classes, and each row's position among them."""
    labels = _one_output(y, n_rows)
    if labels.dtype.kind in "biuf":
        classes, codes = _encode_numbers(labels)
    else:
        classes, codes = _encode_objects(labels)
    if n_rows > 20 and len(classes) > round(n_rows / 2):
        warnings.warn(
            "The number of unique classes is greater than 50% of the number of "
            "samples. If y is a quantity, use DecisionTreeRegressor.",
            stacklevel=6,
        )
    return classes, codes


def read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """Read one weight for each row, or one for all."""
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, "sample_weight")
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(
            f"sample_weight.shape == {weights.shape}, expected {(n_rows,)}. Sample "
            "weights must be 1D array or scalar."
        )
    return _checked_weights(np.broadcast_to(weights, n_rows), "sample_weight")


def weigh_classes(
    class_weight: Any,
    classes: NDArray[Any],
    codes: NDArray[np.uint32],
    weights: NDArray[np.float64] | None,
) -> NDArray[np.float64]:
    """Multiply each row's weight by that of its class."""
    if isinstance(class_weight, list) and len(class_weight) == 1:
        (class_weight,) = class_weight
    if isinstance(class_weight, Mapping):
        of_class = _look_up_weights(class_weight, classes)
    elif class_weight == "balanced":
        totals = _class_totals(codes, weights)
        share = totals.sum() / np.count_nonzero(totals)
        of_class = np.divide(share, totals, np.zeros(len(totals)), where=totals > 0)
    else:
        raise ValueError(
            "class_weight must have one dict for each output, and y has one output."
        )
    return of_class[codes] if weights is None else of_class[codes] * weights


def _class_totals(
    codes: NDArray[np.uint32], weights: NDArray[np.float64] | None
) -> NDArray[Any]:
    if weights is None:
        return np.bincount(codes)
    order = np.argsort(weights)  # So that the sums round alike in any order of rows.
    return np.bincount(codes[order], weights[order])


def _look_up_weights(
    weight_of: Mapping[Any, Any], classes: NDArray[Any]
) -> NDArray[np.float64]:
    labels = classes.tolist()
    unweighted = [label for label in labels if label not in weight_of]
    # A key may name a class that this fold lacks; with a class left out, it is a slip.
    if unweighted and len(labels) - len(unweighted) < len(weight_of):
        raise ValueError(f"The classes, {unweighted}, are not in class_weight.")
    weights = as_floats([weight_of.get(label, 1) for label in labels], "class_weight")
    return _checked_weights(weights, "class_weight")


def _checked_weights(weights: NDArray[Any], name: str) -> NDArray[np.float64]:
    lowest, highest = weights.min(), weights.max()
    if lowest < 0:
        raise ValueError(f"Negative values in {name} are not allowed; one is {lowest}.")
    if not np.isfinite(highest):
        raise ValueError(f"Input {name} contains NaN or infinity.")
    return _as_vector(weights)


def _as_vector(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.require(values, np.float64, ["C_CONTIGUOUS", "ALIGNED"])


def _one_output(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("A tree requires y to be passed, but the target y is None.")
    if np.ma.is_masked(y):
        raise ValueError("Input y contains masked values.")
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"y should be a 1d array, but its shape is {values.shape}.")
    if len(values) != n_rows:
        raise ValueError(
            f"Number of labels={len(values)} does not match number of samples={n_rows}"
        )
    return values


def _encode_numbers(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    lowest, highest = labels.min().item(), labels.max().item()
    _check_label(lowest)
    _check_label(highest)
    if max(-lowest, highest) < _COUNTED_SPAN:
        whole = labels.astype(np.intp, copy=False)
        if labels.dtype.kind != "f" or np.array_equal(whole, labels):
            offsets = whole - int(lowest) if lowest else whole
            is_used = np.zeros(int(highest - lowest) + 1, bool)
            is_used[offsets] = True
            classes = (np.flatnonzero(is_used) + int(lowest)).astype(labels.dtype)
            return classes, (np.cumsum(is_used) - 1).astype(np.uint32).take(offsets)
    return _encode_objects(labels)


def _encode_objects(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    objects = labels.tolist()
    distinct = set(objects)
    for label in distinct:
        _check_label(label)
    try:
        code_of = {label: code for code, label in enumerate(sorted(distinct))}
    except TypeError as error:
        raise TypeError(f"The labels in y cannot be put in order: {error}") from None
    classes = np.fromiter(code_of, labels.dtype, len(code_of))
    return classes, np.fromiter(map(code_of.get, objects), np.uint32, len(objects))


def _check_label(label: Any) -> None:
    # NaN and NaT differ from themselves, and pandas' NA gives neither answer.
    if label is None or str(label == label) != "True":
        raise ValueError("Input y contains NaN or another missing value.")
    if isinstance(label, complex):
        raise ValueError(f"Complex data not supported, but y contains {label}.")
    if label in (np.inf, -np.inf):
        raise ValueError("Input y contains infinity.")
    if isinstance(label, Real) and label % 1 != 0:
        raise ValueError(
            f"Unknown label type: continuous. y contains {label}, but a classifier "
            "expects discrete classes; use DecisionTreeRegressor for a quantity."
        )
