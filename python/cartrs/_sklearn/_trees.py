"""A model's nodes as scikit-learn's compiled ``Tree``."""

from copy import copy
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.tree._tree import NODE_DTYPE, Tree

from cartrs._model import Model, Nodes

_FIELD_OF = {"children_left": "left_child", "children_right": "right_child"}
_VIEWS: WeakKeyDictionary[Model, "TreeView"] = WeakKeyDictionary()


def _read_only(name: str) -> property:
    def get(tree: "TreeView") -> Any:
        array = getattr(Tree, name).__get__(tree)
        array.flags.writeable = False
        return array

    return property(get)


class TreeView(Tree):  # type: ignore[misc]
    """A read-only scikit-learn ``Tree``, for tools that insist on that type.

    The model does the predicting, so an edit here would be ignored. It raises instead.
    """

    children_left = _read_only("children_left")
    children_right = _read_only("children_right")
    feature = _read_only("feature")
    threshold = _read_only("threshold")
    missing_go_to_left = _read_only("missing_go_to_left")
    impurity = _read_only("impurity")
    n_node_samples = _read_only("n_node_samples")
    weighted_n_node_samples = _read_only("weighted_n_node_samples")
    value = _read_only("value")

    def compute_node_depths(self) -> Any:
        """Count levels from 1. scikit-learn's version needs writable arrays."""
        return copy(self).compute_node_depths()

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"tree_ is read-only, so its {name} cannot be set.")

    def __setstate__(self, state: Any) -> NoReturn:
        raise AttributeError("tree_ is read-only, so its state cannot be set.")


def tree_view(model: Model) -> TreeView:
    """Get the model's view, which is built on first use and never pickled with it."""
    if model not in _VIEWS:
        _VIEWS[model] = convert_model(model, TreeView)
    return _VIEWS[model]


def convert_model(model: Model, kind: type[Tree] = Tree) -> Any:
    """Copy a model into a new ``Tree``, or a subclass of it."""
    widths = (
        [len(labels) for labels in model.classes]
        if model.classes is not None
        else [1] * model.nodes.value.shape[1]
    )
    return convert_nodes(model.nodes, model.n_features, widths, model.depth, kind)


def convert_nodes(
    nodes: Nodes,
    n_features: int,
    widths: list[int],
    depth: int,
    kind: type[Tree] = Tree,
) -> Any:
    """Copy nodes into a new ``Tree``. ``widths`` counts each output's values."""
    # The layout of a node differs between versions, so it is filled by field name.
    records = np.zeros(len(nodes.value), NODE_DTYPE)
    for name, array in nodes._asdict().items():
        if name != "value":
            records[_FIELD_OF.get(name, name)] = array
    arguments = [n_features, np.array(widths, np.intp), len(widths)]
    if "split_kind" in NODE_DTYPE.names:
        # Since 1.10: -1 marks a leaf, and a feature without categories.
        records["split_kind"] = np.where(nodes.feature < 0, -1, 0)
        arguments.append(np.full(n_features, -1, np.intp))
    tree = kind(*arguments)
    state = {"max_depth": depth, "node_count": len(records), "nodes": records}
    Tree.__setstate__(tree, state | {"values": np.ascontiguousarray(nodes.value)})
    return tree
