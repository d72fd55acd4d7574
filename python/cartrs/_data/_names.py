"""A table's column labels as names, and matching those to the fitted ones."""

from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from cartrs._warnings import warn

_NAMES_SHOWN = 5
# The position of a fitted column that a table lacks.
ABSENT = -1


class Header(NamedTuple):
    """What a table's columns are called.

    Labels that are not text, such as 2023, are named by their text. An array has no
    names. Nor has a frame with pandas' default labels, 0, 1, 2 and so on, but those are
    still matched by label to a frame that has them in another order.
    """

    names: tuple[str, ...] | None = None
    has_nontext_labels: bool = False

    def spelled(self, n_features: int) -> tuple[str, ...]:
        """Give the names, or the default labels as text, or nothing for an array."""
        if self.names or not self.has_nontext_labels:
            return self.names or ()
        return tuple(map(str, range(n_features)))


def read_header(labels: list[Any]) -> Header:
    """Name the columns. Repeated labels are refused, unless none of them is text."""
    if not labels:
        return Header()
    types = set(map(type, labels))
    if types == {int} and labels == list(range(len(labels))):
        return Header(None, has_nontext_labels=True)
    are_text = [issubclass(kind, str) for kind in types]
    names = tuple(labels if types == {str} else map(spell, labels))
    if len(set(names)) < len(names) and not all(are_text):
        counts = Counter(names)
        names = tuple(  # Quotation marks tell the label "1" from the label 1.
            repr(name) if isinstance(label, str) and counts[name] > 1 else name
            for label, name in zip(labels, names, strict=True)
        )
    if len(set(names)) == len(names):
        return Header(names, not all(are_text))
    if not any(are_text):
        return Header()
    ((label, count),) = Counter(labels).most_common(1)
    raise ValueError(f"Expected unique column names, but {count} are {label!r}.")


def spell(label: Any) -> str:
    """Write a column's label as text, alike for equal labels such as 1 and 1.0."""
    return str(_plain(label))


def _plain(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    if isinstance(label, np.number | np.bool_ | np.str_):
        label = label.item()
    return int(label) if isinstance(label, float) and label.is_integer() else label


def bare_name(name: str) -> str:
    """Drop what reading a CSV file can leave on a name: a byte-order mark or spaces."""
    return name.removeprefix("\N{BYTE ORDER MARK}").strip()


def match_columns(
    given: Header, fitted: Header, n_given: int, n_fitted: int
) -> list[int] | None:
    """Find where each fitted column is, or give None if all are in place."""
    if given.names and fitted.names:
        is_same = given.names == fitted.names
        return None if is_same else _positions(given.names, fitted.names)
    if n_given != n_fitted:
        raise ValueError(
            f"X has {n_given} features, but cartrs is expecting {n_fitted} features as "
            "input."
        )
    if not (given.names or fitted.names):
        return None
    given_labels, fitted_labels = given.spelled(n_given), fitted.spelled(n_fitted)
    if set(given_labels) == set(fitted_labels):
        return _positions(given_labels, fitted_labels)
    if fitted.names:
        _warn("X does not have valid feature names, but the tree was fitted with them")
    else:
        _warn("X has feature names, but the tree was fitted without feature names")
    return None


def match_needed(
    given: Sequence[str], fitted: Sequence[str], needed: Sequence[int]
) -> list[int]:
    """Find each fitted column, or ABSENT, in a table that must have those needed."""
    if not set(fitted) <= set(given):
        given, fitted = _bare_if_distinct(given), _bare_if_distinct(fitted)
    position = {name: index for index, name in enumerate(given)}
    if missing := {fitted[feature] for feature in needed} - position.keys():
        raise ValueError(
            "X lacks columns that the model asks about.\n"
            + _listed("Feature names seen at fit time, yet now missing", missing)
        )
    return [position.get(name, ABSENT) for name in fitted]


def find_column(key: Any, fitted: Header, n_features: int, parameter: str) -> int:
    """Find the column that a name or label stands for, or else that a position does."""
    names = fitted.names or ()
    position = {bare_name(name): index for index, name in enumerate(names)}
    position |= {name: index for index, name in enumerate(names)}
    is_whole = isinstance(key, Integral) and not isinstance(key, bool)
    if spell(key) in position and (fitted.has_nontext_labels or not is_whole):
        return position[spell(key)]
    if is_whole and 0 <= key < n_features:
        return int(key)
    known = f"are {list(names)!r:.400}" if names else f"are 0 to {n_features - 1}"
    raise ValueError(f"{parameter} names {key!r:.80}, but the columns {known}.")


def _positions(given: Sequence[str], fitted: Sequence[str]) -> list[int]:
    if set(given) != set(fitted):
        given, fitted = _bare_if_distinct(given), _bare_if_distinct(fitted)
    position = {name: index for index, name in enumerate(given)}
    unseen, missing = position.keys() - fitted, fitted - position.keys()
    if unseen or missing:
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            + _listed("Feature names unseen at fit time", unseen)
            + _listed("Feature names seen at fit time, yet now missing", missing)
        )
    return [position[name] for name in fitted]


def _bare_if_distinct(names: Sequence[str]) -> Sequence[str]:
    bare = list(map(bare_name, names))
    return bare if len(set(bare)) == len(bare) else names


def _listed(heading: str, names: set[str]) -> str:
    shown = sorted(names)[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
    return f"{heading}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""


def _warn(cause: str) -> None:
    warn(f"{cause}; columns are matched by position.")
