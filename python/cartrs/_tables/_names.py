"""Checking a table's column names, and matching them to the fitted ones."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from cartrs._warnings import warn

_NAMES_SHOWN = 5


def read_names(columns: list[Any]) -> tuple[str, ...] | None:
    """Give the names if all are text, or None if none is."""
    if not columns:
        return None
    names = tuple(columns) if set(map(type, columns)) == {str} else _as_text(columns)
    if names and len(set(names)) < len(names):
        ((name, count),) = Counter(names).most_common(1)
        raise ValueError(f"Expected unique column names, but {count} are {name!r}.")
    return names


def _as_text(columns: list[Any]) -> tuple[str, ...] | None:
    are_text = [isinstance(column, str) for column in columns]
    if not any(are_text):
        return None
    if not all(are_text):
        raise TypeError(
            "Feature names are only supported if all input features have string names, "
            f"but one is named {columns[are_text.index(False)]!r}. Convert them with "
            "X.columns = X.columns.astype(str)."
        )
    return tuple(map(str, columns))


def bare_name(name: str) -> str:
    """Drop what reading a CSV file can leave on a name: a byte-order mark or spaces."""
    return name.removeprefix("\N{BYTE ORDER MARK}").strip()


def match_columns(
    given: tuple[str, ...] | None,
    fitted: tuple[str, ...] | None,
    n_given: int,
    n_fitted: int,
) -> list[int] | None:
    """Find where each fitted column is, or give None if all are in place."""
    if given and fitted:
        return None if given == fitted else _positions(given, fitted)
    if n_given != n_fitted:
        raise ValueError(
            f"X has {n_given} features, but cartrs is expecting {n_fitted} features as "
            "input."
        )
    if fitted:
        _warn("X does not have valid feature names, but the tree was fitted with them")
    elif given:
        _warn("X has feature names, but the tree was fitted without feature names")
    return None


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
