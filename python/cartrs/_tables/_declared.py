"""The parameter ``categorical_features``."""

from enum import Enum, auto
from typing import Any

import numpy as np

from cartrs._tables._names import bare_name


class Declared(Enum):
    """What the parameter says of one column."""

    CATEGORICAL = auto()
    BY_DTYPE = auto()
    UNLISTED = auto()  # Only if its values cannot be quantities.
    NOT_CATEGORICAL = auto()


def read_declared(
    categorical_features: Any, names: tuple[str, ...] | None, n_features: int
) -> tuple[set[int], Declared]:
    """Find the columns that are listed, and what is said of all the others."""
    if categorical_features is None:
        return set(), Declared.NOT_CATEGORICAL
    if isinstance(categorical_features, str) and categorical_features == "from_dtype":
        return set(), Declared.BY_DTYPE
    array = np.asarray(categorical_features, object)
    items: list[Any] = array.tolist() if array.ndim == 1 else [None]
    kinds = {np.dtype(type(item)).kind for item in items}
    if kinds == {"b"}:
        return _masked(items, n_features), Declared.NOT_CATEGORICAL
    if kinds <= {"i", "u"}:
        return _indexed(items, n_features), Declared.UNLISTED
    if kinds == {"U"}:
        return _named(items, names), Declared.UNLISTED
    raise ValueError(
        "categorical_features must be an array-like of bool, int or str, "
        f'"from_dtype" or None, but is {categorical_features!r:.80}.'
    )


def _masked(mask: list[bool], n_features: int) -> set[int]:
    if len(mask) != n_features:
        raise ValueError(
            f"categorical_features as a boolean mask must have shape ({n_features},), "
            f"but has shape ({len(mask)},)."
        )
    return set(np.flatnonzero(mask).tolist())


def _indexed(indices: list[int], n_features: int) -> set[int]:
    for index in indices:
        if not 0 <= index < n_features:
            raise ValueError(
                "Indices in categorical_features must be in [0, n_features - 1], but "
                f"one is {index} and X has {n_features} features."
            )
    return set(map(int, indices))


def _named(listed: list[str], names: tuple[str, ...] | None) -> set[int]:
    if names is None:
        raise ValueError(
            "categorical_features holds names, but X has no feature names. Give "
            "indices or a boolean mask."
        )
    position = {bare_name(name): index for index, name in enumerate(names)}
    position |= {name: index for index, name in enumerate(names)}
    for name in listed:
        if name not in position:
            raise ValueError(
                f"categorical_features holds {str(name)!r}, which is not a valid "
                f"feature name. X has {list(names)!r:.400}."
            )
    return {position[name] for name in listed}
