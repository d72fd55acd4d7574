"""One output's class labels as JSON data, and back, with their NumPy dtype intact."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._model._storage._fields import Field
from cartrs._model._storage._labels import label_from_state, label_to_state

# NumPy's own parser also takes records and sub-arrays, which no label needs.
_DTYPES = re.compile(r"[<>|](b1|[iuf]\d\d?|[SU]\d{1,8}|[Mm]8\[\d{0,9}\w\w?\]|O)|T")
# A dtype's width is a few bytes in a file, and must not be able to exhaust memory.
_MOST_BYTES = 2**30


def write_classes(labels: NDArray[Any]) -> dict[str, Any]:
    """Describe the labels, or raise TypeError if they would not come back the same."""
    dtype = "T" if labels.dtype.kind == "T" else labels.dtype.str
    if not _DTYPES.fullmatch(dtype) or labels.nbytes > _MOST_BYTES:
        raise TypeError(f"Labels of dtype {labels.dtype} cannot be saved.")
    states = _label_states(labels)
    if labels.dtype == object:
        for label, state in zip(labels, states, strict=True):
            if label_from_state(state) != label:
                raise TypeError(f"The label {label!r} cannot be saved exactly.")
    return {"dtype": dtype, "labels": states}


def read_classes(field: Field) -> NDArray[Any]:
    """Read what `write_classes` wrote, or a pickle's array, which may hold anything."""
    if isinstance(field.value, np.ndarray) and field.value.ndim == 1:
        return np.array(field.value)
    field.require_keys(("dtype", "labels"))
    labels = [_read_label(item) for item in field["labels"].items()]
    dtype = _read_dtype(field["dtype"], len(labels))
    try:
        with np.errstate(all="raise"):
            array = np.array(labels, np.int64 if dtype.kind in "Mm" else dtype)
        array = array.astype(dtype, copy=False)
        # NumPy silently cuts text short and rounds numbers to make them fit.
        if _label_states(array) == field["labels"].value:
            return array
    except (ArithmeticError, TypeError, ValueError):
        pass
    field["labels"].refuse(f"values of dtype {dtype}")


def _label_states(labels: NDArray[Any]) -> list[Any]:
    if labels.dtype.kind in "Mm":
        labels = labels.astype(np.int64)
    values = labels.tolist()
    if labels.dtype.type is np.longdouble:  # No Python float holds one.
        values = [int(value) if value.is_integer() else value for value in values]
    return list(map(label_to_state, values))


def _read_label(field: Field) -> Any:
    try:
        return label_from_state(field.value)
    except ValueError:
        field.refuse("a label")


def _read_dtype(field: Field, n_labels: int) -> np.dtype[Any]:
    if isinstance(field.value, str) and _DTYPES.fullmatch(field.value):
        try:
            dtype = np.dtype(field.value)
            if dtype.itemsize * n_labels <= _MOST_BYTES:
                return dtype
        except (TypeError, ValueError):
            pass
    field.refuse(f"a NumPy type string that holds the labels in {_MOST_BYTES:,} bytes")
