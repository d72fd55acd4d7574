"""The saved lists of a tree, and their agreement with the schema and the classes.

The engine checks that the lists form a tree. It knows nothing of columns or labels.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._model._schema import Column, Schema
from cartrs._model._storage._fields import Field
from cartrs._model._trimming import list_questions

_SCALARS = ("n_outputs", "gain_exponent", "prune_on")
_LISTS: dict[str, Any] = {
    "feature": np.int64,
    "threshold": np.float64,
    "missing_go_to_left": np.bool_,
    "value": np.float64,
    "n_node_samples": np.int64,
    "weighted_n_node_samples": np.float64,
    "impurity": np.float64,
    "gain": np.float64,
    "float32_misplaced": np.int64,
    "class_counts": np.int64,
    "error": np.float64,
    "losses": np.float64,
    "n_surrogates": np.int64,
    "present_gain": np.float64,
    "surrogate_feature": np.int64,
    "surrogate_threshold": np.float64,
    "surrogate_is_reversed": np.bool_,
    "surrogate_agreement": np.float64,
    "surrogate_adjusted": np.float64,
    "n_levels": np.int64,
    "others_side": np.int64,
    "level": np.int64,
    "level_goes_left": np.bool_,
}
_BY_NODE = (
    "threshold",
    "missing_go_to_left",
    "n_node_samples",
    "weighted_n_node_samples",
    "impurity",
    "gain",
    "float32_misplaced",
)

_INT32 = np.iinfo(np.int32)
_ROUNDING = 1e-9
_DAY = 86_400e6
# In microseconds: how far NumPy's times reach when counted in seconds.
_FURTHEST_TIME = 2.0**62 * 1e6


def write_tree(tree: _core.Tree) -> dict[str, Any]:
    """Flatten a tree to a few scalars and one-dimensional arrays."""
    arrays: dict[str, Any] = tree.arrays() | {"n_outputs": tree.n_outputs}
    scalars = {name: arrays[name] for name in _SCALARS}
    return scalars | {name: arrays[name].ravel() for name in _LISTS}


def read_tree(saved: Field, schema: Schema, sizes: list[int]) -> _core.Tree:
    """Rebuild a tree. ``sizes`` counts each output's classes, if there are any."""
    saved.require_keys((*_SCALARS, *_LISTS))
    n_outputs = saved["n_outputs"].integer(1, _INT32.max)
    if sizes and n_outputs != len(sizes):
        saved["n_outputs"].refuse(f"{len(sizes)}, the length of classes")
    features = saved["feature"].borrow(np.int64)
    n_nodes, width = len(features), max(sizes, default=1)
    lengths = dict.fromkeys(_BY_NODE, n_nodes) | {"value": n_nodes * n_outputs * width}
    if not sizes:
        lengths |= {"class_counts": 0, "losses": 0}

    arrays: dict[str, NDArray[Any]] = {"feature": features} | {
        name: saved[name].borrow(kind, lengths.get(name))
        for name, kind in _LISTS.items()
        if name != "feature"
    }
    arrays["value"] = arrays["value"].reshape(n_nodes, n_outputs, width)
    header = {
        "n_features": len(schema.columns),
        "gain_exponent": saved["gain_exponent"].integer(_INT32.min, _INT32.max),
        "prune_on": saved["prune_on"].choice(("impurity", "error")),
    }
    tree = _core.Tree(header | arrays)
    _check_questions(arrays, schema)
    if sizes:
        _check_classes(arrays, sizes)
    return tree


def _check_questions(arrays: dict[str, NDArray[Any]], schema: Schema) -> None:
    if not (schema._non_numeric or len(arrays["n_levels"])):
        return  # Every question is a threshold on a number, where any will do.
    nodes, features, thresholds = list_questions(arrays)
    used, position = np.unique(features, return_inverse=True)
    columns = [schema.columns[feature] for feature in used.tolist()]
    lowest, limit = np.reshape(list(map(_span, columns)), (-1, 2))[position].T
    has_levels = np.array([column.kind == "levels" for column in columns], bool)

    asks_levels = np.isnan(thresholds)
    is_within = (thresholds >= lowest) & (thresholds < limit) | (thresholds == np.inf)
    suits = np.where(has_levels[position], asks_levels, is_within)
    if not suits.all():
        wrong = suits.argmin()
        kind = columns[position[wrong]].kind
        raise ValueError(
            f"node {nodes[wrong]} has a threshold of {thresholds[wrong]}, which "
            f'feature {features[wrong]} cannot have as a "{kind}" column.'
        )

    asker = np.repeat(np.flatnonzero(asks_levels), arrays["n_levels"])
    exists = arrays["level"] < limit[asker]
    if not exists.all():
        wrong = asker[exists.argmin()]
        raise ValueError(
            f"node {nodes[wrong]} lists level {arrays['level'][exists.argmin()]}, but "
            f"feature {features[wrong]} has {limit[wrong]:.0f} levels."
        )


def _span(column: Column) -> tuple[float, float]:
    """Bound the numbers that stand for a column's values. The end is excluded."""
    match column.kind:
        case "number":
            return -np.inf, np.inf
        case "boolean":
            return 0, 2
        case "levels" | "ordered":
            return 0, len(column.levels)
        case "time":
            return -column.origin, _DAY - column.origin
        case _:
            return -_FURTHEST_TIME, _FURTHEST_TIME


def _check_classes(arrays: dict[str, NDArray[Any]], sizes: list[int]) -> None:
    shares, counts = arrays["value"], arrays["class_counts"]
    is_padding = np.arange(max(sizes)) >= np.array(sizes)[:, None]

    def require(holds: NDArray[np.bool_], complaint: str) -> None:
        if not holds.all():
            node = np.unravel_index(holds.argmin(), holds.shape)[0]
            raise ValueError(f"node {node} has {complaint}.")

    most = np.where(is_padding, 0, 1 + _ROUNDING)
    require((shares >= 0) & (shares <= most), "a value that is not a probability")
    total = np.einsum("noc->no", shares)  # `sum` is slow over so short an axis.
    require(abs(total - 1) <= _ROUNDING, "probabilities that do not sum to 1")
    if len(counts):
        counts = counts.reshape(shares.shape)
        require(~is_padding | (counts == 0), "a count for a class that does not exist")
        require(
            np.einsum("noc->no", counts) == arrays["n_node_samples"][:, None],
            "class counts that do not sum to its rows",
        )
