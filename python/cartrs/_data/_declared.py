"""The parameter ``categorical_features``."""

from collections.abc import Hashable
from enum import Enum, auto
from typing import Any

import numpy as np

from cartrs._data._names import bare_name, read_header, spell
from cartrs._warnings import warn


class Declared(Enum):
    """What the parameter says of one column."""

    CATEGORICAL = auto()
    BY_DTYPE = auto()
    UNLISTED = auto()  # Categorical only if its values are not numbers or times.
    NOT_CATEGORICAL = auto()


def read_declared(
    categorical_features: Any, labels: list[Any], n_features: int
) -> tuple[set[int], Declared]:
    """Find the columns that are listed, and what is said of all the others."""
    if categorical_features is None:
        return set(), Declared.NOT_CATEGORICAL
    if isinstance(categorical_features, str) and categorical_features == "from_dtype":
        return set(), Declared.BY_DTYPE
    is_one = isinstance(categorical_features, str) or not np.iterable(
        categorical_features
    )
    items: list[Any] = [None] if is_one else list(map(_python, categorical_features))
    kinds = {np.dtype(type(item)).kind for item in items}
    if kinds == {"b"}:
        return _masked(items, n_features), Declared.NOT_CATEGORICAL
    names, has_nontext_labels = read_header(labels)
    is_labelled = bool(names and has_nontext_labels and not is_one)
    if kinds <= {"i", "u"}:
        if not is_labelled or _are_positions(items, labels):
            return _indexed(items, n_features), Declared.UNLISTED
        return _named(items, labels, names), Declared.UNLISTED
    if kinds == {"U"} or (is_labelled and all(isinstance(i, Hashable) for i in items)):
        return _named(items, labels, names), Declared.UNLISTED
    raise ValueError(
        "categorical_features must be an array-like of bool, int or str, "
        f'"from_dtype" or None, but is {categorical_features!r:.80}.'
    )


def _python(item: Any) -> Any:
    """Unwrap an Arrow scalar."""
    return item.as_py() if hasattr(item, "as_py") else item


def _are_positions(integers: list[int], labels: list[Any]) -> bool:
    """Take integers as positions, as scikit-learn does, if they all can be."""
    if not all(0 <= integer < len(labels) for integer in integers):
        return False
    if set(integers) <= set(labels) and {labels[i] for i in integers} != set(integers):
        warn(
            "The integers in categorical_features are taken as positions, though they "
            "are also labels of other columns. Give labels as text, such as "
            f"'{integers[0]}', or give a boolean mask."
        )
    return True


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


def _named(
    listed: list[Any], labels: list[Any], names: tuple[str, ...] | None
) -> set[int]:
    if names is None:
        raise ValueError(
            "categorical_features holds names, but X has no feature names. Give "
            "indices or a boolean mask."
        )
    position = {bare_name(name): index for index, name in enumerate(names)}
    for keys in names, labels:
        position |= {key: index for index, key in enumerate(keys)}
    found = set()
    for label in listed:
        index = position.get(label, position.get(spell(label)))
        if index is None:
            raise ValueError(
                f"categorical_features holds {spell(label)!r}, which is not a valid "
                f"feature name. X has {labels!r:.400}."
            )
        found.add(index)
    return found
