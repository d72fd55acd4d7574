"""Class labels as JSON data, and back, with their NumPy dtype intact."""

import re
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from cartrs._model._storage._labels import label_from_state, label_to_state
from cartrs._model._storage._types import Saved, checked

# NumPy's own parser also takes records and sub-arrays, which no label needs.
_DTYPES = re.compile(r"[<>|](b1|[iuf]\d\d?|[SU]\d{1,8}|[Mm]8\[\d{0,9}\w\w?\]|O)|T")
# A dtype's width is a few bytes in a file, and must not be able to exhaust memory.
_MOST_BYTES = 2**30


class _SavedLabels(Saved):
    dtype: str
    labels: Annotated[list[Any], Meta(min_length=1)]


def write_classes(labels: NDArray[Any]) -> dict[str, Any]:
    """Describe one output's labels, or raise TypeError if they would not come back."""
    dtype = "T" if labels.dtype.kind == "T" else labels.dtype.str
    if not _DTYPES.fullmatch(dtype) or labels.nbytes > _MOST_BYTES:
        raise TypeError(f"Labels of dtype {labels.dtype} cannot be saved.")
    states = _label_states(labels)
    if labels.dtype == object:
        for label, state in zip(labels, states, strict=True):
            if label_from_state(state) != label:
                raise TypeError(f"The label {label!r} cannot be saved exactly.")
    return {"dtype": dtype, "labels": states}


def read_classes(outputs: list[Any] | None) -> tuple[NDArray[Any], ...]:
    """Read each output's labels from what `write_classes` wrote, or from a pickle."""
    return tuple(
        np.array(saved)
        if isinstance(saved, np.ndarray) and saved.ndim == 1
        else _read_labels(checked(saved, _SavedLabels, f"classes[{output}]"))
        for output, saved in enumerate(outputs or ())
    )


def _read_labels(saved: _SavedLabels) -> NDArray[Any]:
    labels, dtype = list(map(label_from_state, saved.labels)), None
    with suppress(TypeError, ValueError):
        dtype = np.dtype(saved.dtype) if _DTYPES.fullmatch(saved.dtype) else None
    if dtype is None or dtype.itemsize * len(labels) > _MOST_BYTES:
        raise ValueError(
            "the classes' dtype must be a NumPy type string that holds the labels in "
            f"{_MOST_BYTES:,} bytes."
        )
    with suppress(ArithmeticError, TypeError, ValueError), np.errstate(all="raise"):
        array = np.array(labels, np.int64 if dtype.kind in "Mm" else dtype)
        array = array.astype(dtype, copy=False)
        # NumPy silently cuts text short and rounds numbers to make them fit.
        if _label_states(array) == saved.labels:
            return array
    raise ValueError(f"the classes' labels must be values of dtype {dtype}.")


def _label_states(labels: NDArray[Any]) -> list[Any]:
    if labels.dtype.kind in "Mm":
        labels = labels.astype(np.int64)
    values = labels.tolist()
    if labels.dtype.type is np.longdouble:  # No Python float holds one.
        values = [int(value) if value.is_integer() else value for value in values]
    return list(map(label_to_state, values))
