"""A model's nodes as ``tree_``, which is scikit-learn's ``Tree`` where that is safe."""

from copy import copy
from functools import cache
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np

from cartrs._model._nodes import Nodes
from cartrs._model._tree import FittedTree
from cartrs._sklearn._private import PrivateNameError, private

# Tools that read a Tree round X to float32. Among many rows that moves a few across a
# cut by chance, so the tools are turned away only if it moves more than this share.
_MOST_MISPLACED = 1 / 1000
_FIELD_OF = {"children_left": "left_child", "children_right": "right_child"}
_VIEWS: WeakKeyDictionary[FittedTree, Any] = WeakKeyDictionary()


def _refuse_edit(tree: Any, name: str, value: Any) -> NoReturn:
    raise AttributeError(f"tree_ is read-only, so its {name} cannot be set.")


class TreeArrays:
    """The arrays of a ``Tree``, for a model that tools would misread as one.

    Such tools check the type, and so refuse this. Their messages tend to quote the
    object, which is why its ``repr`` says what to use instead.
    """

    def __init__(self, model: FittedTree, obstacle: str) -> None:
        vars(self).update(model.nodes._asdict(), **_sizes(model), _obstacle=obstacle)

    def __repr__(self) -> str:
        return f"<the arrays of a cartrs tree. {self._advice()}>"

    def _advice(self) -> str:
        return (
            f"Tools made for scikit-learn's trees cannot use this one. "
            f"{vars(self)['_obstacle']} Use the estimator's own shap_values, predict, "
            "apply or decision_path."
        )

    def _refuse_rows(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(self._advice())

    apply = predict = decision_path = compute_partial_dependence = _refuse_rows

    def compute_node_depths(self) -> Any:
        """Count each node's depth, from 1 at the root."""
        return _compile(vars(self), "compute_node_depths").compute_node_depths()

    def compute_feature_importances(self, normalize: bool = True) -> Any:
        """Sum the decrease in impurity at each feature's splits."""
        tree = _compile(vars(self), "compute_feature_importances")
        return tree.compute_feature_importances(normalize)

    __setattr__ = _refuse_edit


@cache
def _read_only(tree_class: Any) -> type:
    """Subclass ``Tree``. The model does the predicting, so an edit would be ignored."""

    class TreeView(tree_class):  # type: ignore[misc]
        """A read-only scikit-learn ``Tree``, for tools that insist on that type."""

        def compute_node_depths(self) -> Any:
            # scikit-learn's version needs writable arrays.
            return copy(self).compute_node_depths()

        def __setstate__(self, state: Any) -> NoReturn:
            _refuse_edit(self, "state", state)

        __setattr__ = _refuse_edit

    def frozen(field: str) -> property:
        def get(tree: Any) -> Any:
            array = getattr(tree_class, field).__get__(tree)
            array.flags.writeable = False
            return array

        return property(get)

    for field in Nodes._fields:
        setattr(TreeView, field, frozen(field))
    return TreeView


def tree_view(model: FittedTree) -> Any:
    """Get the model's view, which is built on first use and never pickled with it."""
    if model not in _VIEWS:
        _VIEWS[model] = _make_view(model)
    return _VIEWS[model]


def _make_view(model: FittedTree) -> Any:
    if split := foreign_split(model):
        return TreeArrays(model, f"It has {split}.")
    # A row that would cross two cuts counts twice, which errs towards refusing.
    n_misplaced = int(model.float32_misplaced.sum())
    n_rows = int(model.nodes.n_node_samples[0])
    if n_misplaced > _MOST_MISPLACED * n_rows:
        return TreeArrays(
            model,
            f"They round X to float32, which would misplace up to "
            f"{min(n_misplaced, n_rows):,} of its {n_rows:,} training rows.",
        )
    try:
        return convert_model(model, "Making tree_ a Tree", is_read_only=True)
    except PrivateNameError as error:
        return TreeArrays(model, str(error))


def foreign_split(model: FittedTree) -> str | None:
    """Name a kind of split in the model that is not a threshold on X's own numbers."""
    features = model.nodes.feature
    for feature in np.unique(features[features >= 0]).tolist():
        kind = model.schema.columns[feature].kind
        if kind not in ("number", "boolean"):
            held = {"levels": "categories", "ordered": "ordered categories"}
            name = model.feature_names[feature] if model.feature_names else feature
            return f"splits on the {held.get(kind, f'{kind}s')} of column {name!r}"
    return None if model.is_plain else "surrogate splits"


def convert_model(
    model: FittedTree, feature: str, *, is_read_only: bool = False
) -> Any:
    """Copy a model into a new ``Tree``, for the sake of the named feature."""
    return _compile(model.nodes._asdict() | _sizes(model), feature, is_read_only)


def _sizes(model: FittedTree) -> dict[str, Any]:
    """Give the attributes of a ``Tree`` other than its arrays of nodes."""
    widths = model.task.widths
    return {
        "node_count": len(model.nodes.value),
        "capacity": len(model.nodes.value),
        "n_leaves": model.n_leaves,
        "max_depth": model.depth,
        "n_features": model.n_features,
        "n_outputs": model.n_outputs,
        "n_classes": np.array(widths, np.intp),
        "max_n_classes": max(widths),
    }


def _compile(given: dict[str, Any], feature: str, is_read_only: bool = False) -> Any:
    """Make a ``Tree`` that has the given attributes."""
    tree_class, layout = private("Tree", feature), private("NODE_DTYPE", feature)
    # The layout of a node differs between versions, so it is filled by field name.
    records = np.zeros(given["node_count"], layout)
    for name in set(Nodes._fields) - {"value"}:
        records[_FIELD_OF.get(name, name)] = given[name]
    arguments = [given["n_features"], given["n_classes"], given["n_outputs"]]
    if "split_kind" in layout.names:
        # Since 1.10: -1 marks a leaf, and a feature without categories.
        records["split_kind"] = np.where(given["feature"] < 0, -1, 0)
        arguments.append(np.full(given["n_features"], -1, np.intp))
    tree = (_read_only(tree_class) if is_read_only else tree_class)(*arguments)
    state = {name: given[name] for name in ("max_depth", "node_count")}
    state |= {"nodes": records, "values": np.ascontiguousarray(given["value"])}
    tree_class.__setstate__(tree, state)
    return tree
