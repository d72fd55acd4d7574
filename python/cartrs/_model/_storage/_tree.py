"""A saved tree, and its agreement with the schema.

A JSON file has a list for each field of the nodes, and a pickle has the engine's packed
arrays. The engine checks that either forms a tree, but knows nothing of columns.
"""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import fields

from cartrs import _core
from cartrs._model._schema import Column, Schema
from cartrs._model._storage._types import (
    Float,
    Integer,
    Saved,
    checked,
    require,
    to_plain,
)

_DAY = 86_400e6
# In microseconds: how far NumPy's times reach when counted in seconds.
_FURTHEST_TIME = 2.0**62 * 1e6


class _SavedNodes(Saved):
    n_outputs: Annotated[int, Meta(ge=1, lt=2**31)]
    gain_exponent: Annotated[int, Meta(ge=-(2**31), lt=2**31)]
    prune_on: Literal["impurity", "error"]
    shrinkage: float
    feature: list[Integer]
    threshold: list[Float]
    missing_go_to_left: list[bool]
    value: list[Float]
    n_node_samples: list[Integer]
    weighted_n_node_samples: list[Float]
    impurity: list[Float]
    gain: list[Float]
    float32_misplaced: list[Integer]
    class_counts: list[Integer]
    error: list[Float]
    losses: list[Float]
    n_surrogates: list[Integer]
    present_gain: list[Float]
    surrogate_feature: list[Integer]
    surrogate_threshold: list[Float]
    surrogate_is_reversed: list[bool]
    surrogate_agreement: list[Float]
    surrogate_adjusted: list[Float]
    n_levels: list[Integer]
    others_side: list[Integer]
    level: list[Integer]
    level_goes_left: list[bool]
    pinned: list[Integer]
    raw_shares: list[Float] = msgspec.field(default_factory=list)


_DTYPES: dict[Any, Any] = {
    list[Integer]: np.int64,
    list[Float]: np.float64,
    list[bool]: np.bool_,
}


def write_nodes(tree: _core.Tree) -> dict[str, Any]:
    """Flatten a tree to a few scalars and an array for each field of its nodes."""
    arrays: dict[str, Any] = tree.arrays() | {"n_outputs": tree.n_outputs}
    arrays["value"] = arrays["value"].ravel()
    written = {name: arrays[name] for name in _SavedNodes.__struct_fields__}
    if not len(written["raw_shares"]):
        del written["raw_shares"]
    return written


def read_tree(saved: dict[str, Any], schema: Schema, sizes: list[int]) -> _core.Tree:
    """Rebuild a tree. ``sizes`` counts each output's classes, if there are any."""
    if not isinstance(saved.get("splits"), np.ndarray):
        saved = _core.Forest([_read_nodes(saved, schema, sizes)]).packed()
    forest = read_packed(saved, schema, sizes)
    require(len(forest) == 1, "tree must hold just one tree")
    return forest[0]


def _read_nodes(saved: dict[str, Any], schema: Schema, sizes: list[int]) -> _core.Tree:
    nodes, arrays = checked(to_plain(saved), _SavedNodes, "tree"), {}
    for field in fields(nodes):
        value, dtype = getattr(nodes, field.name), _DTYPES.get(field.type)
        arrays[field.name] = value if dtype is None else np.array(value, dtype)
    shape = len(nodes.feature), nodes.n_outputs, max(sizes, default=1)
    require(
        len(nodes.value) == shape[0] * shape[1] * shape[2],
        "tree.value must have an item for each node, output and class",
    )
    arrays["value"] = arrays["value"].reshape(shape)
    return _core.Tree(arrays | {"n_features": len(schema.columns)})


def read_packed(
    arrays: dict[str, Any], schema: Schema, sizes: list[int]
) -> _core.Forest:
    """Rebuild trees from `_core.Forest.packed`, with arguments as for `read_tree`."""
    native = {
        name: np.require(array, array.dtype.newbyteorder("="), ["C", "A", "E"])
        for name, array in arrays.items()
        if isinstance(array, np.ndarray)
    }
    forest = _core.Forest.from_packed(native, len(schema.columns), sizes, None)
    _check_questions(forest, schema)
    return forest


def _check_questions(trees: _core.Forest, schema: Schema) -> None:
    for feature, use in trees.usage().items():
        column = schema.columns[feature]
        lowest, limit = _span(column)
        cannot = f'which feature {feature} cannot have as a "{column.kind}" column'
        for threshold in use["thresholds"] or ():
            is_within = lowest <= threshold < limit or threshold == np.inf
            require(
                is_within and column.kind != "levels",
                f"the tree has a threshold of {threshold}, {cannot}",
            )
        if use["levels"] is not None:
            require(column.kind == "levels", f"the tree lists levels, {cannot}")
            last = max(use["levels"], default=-1)
            require(
                last < limit,
                f"the tree lists level {last}, but feature {feature} has {limit}",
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
