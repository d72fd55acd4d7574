"""A model's nodes as scikit-learn's compiled ``Tree``."""

from copy import copy
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.tree._tree import NODE_DTYPE, Tree

from cartrs._model import Model

_FIELD_OF = {"children_left": "left_child", "children_right": "right_child"}
_VIEWS: WeakKeyDictionary[Model, "TreeView | TreeArrays"] = WeakKeyDictionary()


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


class TreeArrays:
    """The arrays of a ``Tree``, for a model whose splits one cannot describe.

    It is of another type so that tools refuse it, and do not misread its thresholds.
    """

    def __init__(self, model: Model) -> None:
        nodes, widths = model.nodes, _widths(model)
        vars(self).update(
            nodes._asdict(),
            node_count=len(nodes.value),
            capacity=len(nodes.value),
            n_leaves=model.n_leaves,
            max_depth=model.depth,
            n_features=model.n_features,
            n_outputs=model.n_outputs,
            n_classes=np.array(widths, np.intp),
            max_n_classes=max(widths),
        )

    __setattr__ = TreeView.__setattr__


def tree_view(model: Model) -> TreeView | TreeArrays:
    """Get the model's view, which is built on first use and never pickled with it."""
    if model not in _VIEWS:
        is_foreign = foreign_split(model) is not None
        _VIEWS[model] = (
            TreeArrays(model) if is_foreign else convert_model(model, TreeView)
        )
    return _VIEWS[model]


def foreign_split(model: Model) -> str | None:
    """Name a kind of split in the model that is not a threshold on X's own numbers."""
    features = model.nodes.feature
    for feature in np.unique(features[features >= 0]).tolist():
        kind = model.schema.columns[feature].kind
        if kind not in ("number", "boolean"):
            held = {"levels": "categories", "ordered": "ordered categories"}
            name = model.feature_names[feature] if model.feature_names else feature
            return f"splits on the {held.get(kind, f'{kind}s')} of column {name!r}"
    return None if model.is_plain else "surrogate splits"


def _widths(model: Model) -> list[int]:
    """Count each output's values."""
    if model.classes is None:
        return [1] * model.n_outputs
    return list(map(len, model.classes))


def convert_model(model: Model, kind: type[Tree] = Tree) -> Any:
    """Copy a model into a new ``Tree``, or a subclass of it."""
    nodes, n_features, widths = model.nodes, model.n_features, _widths(model)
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
    state = {"max_depth": model.depth, "node_count": len(records), "nodes": records}
    Tree.__setstate__(tree, state | {"values": np.ascontiguousarray(nodes.value)})
    return tree
