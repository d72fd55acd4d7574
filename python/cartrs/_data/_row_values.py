"""Arguments that have a value for every row, none of which may be missing."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._labels import is_missing


def as_array(values: Any, name: str) -> NDArray[Any]:
    """Convert to NumPy, refusing the missing values that doing so would disguise."""
    refuse_column_name(values, name)
    if np.ma.is_masked(values):
        raise ValueError(f"Input {name} contains masked values.")
    # Arrow's own conversion can turn a dictionary's nulls into one of its entries.
    arrays = values.columns if hasattr(type(values), "column_names") else [values]
    if any(hasattr(type(each), "num_chunks") and each.null_count for each in arrays):
        raise missing_value(name)
    array = np.asarray(values)
    # In a list, a NaN beside text becomes text.
    if isinstance(values, list | tuple) and array.dtype.kind == "U":
        refuse_missing(np.array(values, object)[array == "nan"].tolist(), name)
    return array


def refuse_column_name(values: Any, name: str) -> None:
    """Refuse text, which is how other libraries are told which column to use."""
    if isinstance(values, str):
        raise ValueError(
            f"{name} is the text {values!r:.60}. Pass the column itself, and leave it "
            f"out of X: X=table.drop(columns={values!r:.60}), "
            f"{name}=table[{values!r:.60}]."
        )


def refuse_missing(labels: Iterable[Any], name: str) -> None:
    """Refuse blank text too, which is how some readers give a file's empty cell."""
    for label in labels:
        if isinstance(label, str) and not label.strip():
            raise missing_value(name, "blank text, which counts as a missing value")
        if is_missing(label):
            raise missing_value(name)


def missing_value(name: str, found: str = "NaN or another missing value") -> ValueError:
    """Describe a gap where there may be none."""
    return ValueError(f"Input {name} contains {found}. Drop or fill in those rows.")
