"""Matching a new table's columns to the fitted ones."""

from cartrs._sparse import Sparse
from cartrs._table import Matrix, Table
from cartrs._warnings import warn

_NAMES_SHOWN = 5


def align(table: Table, names: tuple[str, ...] | None, n_features: int) -> Matrix:
    """Put the columns in fitted order: by name if both sides have names."""
    values = table.values
    if names and table.names and not isinstance(values, Sparse):
        if table.names == names:
            return values
        return values[:, _positions(table.names, names)]
    if values.shape[1] != n_features:
        raise ValueError(
            f"X has {values.shape[1]} features, but cartrs is expecting {n_features} "
            "features as input."
        )
    if names is not None:
        _warn("X does not have valid feature names, but the tree was fitted with them")
    elif table.names is not None:
        _warn("X has feature names, but the tree was fitted without feature names")
    return values


def _positions(given: tuple[str, ...], fitted: tuple[str, ...]) -> list[int]:
    position = {name: index for index, name in enumerate(given)}
    unseen, missing = position.keys() - fitted, fitted - position.keys()
    if unseen or missing:
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            + _listed("Feature names unseen at fit time", unseen)
            + _listed("Feature names seen at fit time, yet now missing", missing)
        )
    return [position[name] for name in fitted]


def _listed(heading: str, names: set[str]) -> str:
    shown = sorted(names)[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
    return f"{heading}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""


def _warn(cause: str) -> None:
    warn(f"{cause}; columns are matched by position.")
