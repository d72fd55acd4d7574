"""Arguments that have a value for every row, none of which may be missing."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._labels import is_missing
from cartrs._warnings import warn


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
    """Make the error for a missing value in an argument that allows none."""
    return ValueError(f"Input {name} contains {found}. Drop or fill in those rows.")


def warn_of_row_order(X: Any, **arguments: Any) -> None:
    """Warn of each pandas argument that has X's index in another order."""
    if not hasattr(type(X), "iloc"):
        return
    for name, values in arguments.items():
        if isinstance(values, dict):
            warn_of_row_order(X, **{f"{name}[{key!r}]": values[key] for key in values})
        elif hasattr(type(values), "iloc") and _is_reordered(values.index, X.index):
            warn(
                f"{name} has the index of X in another order, but rows are paired by "
                f"position. To pair them by label, pass {name}.loc[X.index]; if the "
                f"order is right, pass {name}.to_numpy()."
            )


def _is_reordered(index: Any, other: Any) -> bool:
    if len(index) != len(other) or index.nlevels != other.nlevels:
        return False
    return not index.equals(other) and bool(
        index.isin(other).all() and other.isin(index).all()
    )
