"""The bridge to scikit-learn, and the only module that uses its private names."""

from numbers import Integral
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
import sklearn
from sklearn.tree import _tree
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils._sparse import _align_api_if_sparse

from cartrs._model import Model, Nodes

_FIELD_OF = {"children_left": "left_child", "children_right": "right_child"}
_VIEWS: WeakKeyDictionary[Model, "TreeView"] = WeakKeyDictionary()


def constraints(stock: Any, criteria: set[str]) -> dict[str, list[Any]]:
    """List the values that each parameter of a stock estimator may take here."""
    return {
        **stock._parameter_constraints,
        "criterion": [StrOptions(criteria)],
        "splitter": [StrOptions({"best"})],
        "monotonic_cst": [None],
        "n_jobs": [
            Interval(Integral, 1, None, closed="left"),
            Interval(Integral, None, -1, closed="right"),
            None,
        ],
    }


def validate_parameters(estimator: Any) -> None:
    """Raise scikit-learn's own error for a parameter that breaks its constraints."""
    if not sklearn.get_config()["skip_parameter_validation"]:
        estimator._validate_params()


def as_configured(matrix: Any) -> Any:
    """Convert to a sparse matrix or a sparse array, as scikit-learn is set to use."""
    return _align_api_if_sparse(matrix)


def _read_only(name: str) -> property:
    def get(tree: "TreeView") -> Any:
        array = getattr(_tree.Tree, name).__get__(tree)
        array.flags.writeable = False
        return array

    return property(get)


class TreeView(_tree.Tree):  # type: ignore[misc]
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

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"tree_ is read-only, so its {name} cannot be set.")

    def __setstate__(self, state: Any) -> NoReturn:
        raise AttributeError("tree_ is read-only, so its state cannot be set.")


def tree_view(model: Model) -> TreeView:
    """Get the model's view, which is built on first use and never pickled with it."""
    if model not in _VIEWS:
        _VIEWS[model] = _build_view(model.nodes, model.n_features, model.depth)
    return _VIEWS[model]


def _build_view(nodes: Nodes, n_features: int, depth: int) -> TreeView:
    # The layout of a node differs between versions, so it is filled by field name.
    records = np.zeros(len(nodes.value), _tree.NODE_DTYPE)
    for name, array in nodes._asdict().items():
        if name != "value":
            records[_FIELD_OF.get(name, name)] = array
    arguments = [n_features, np.array(nodes.value.shape[2:], np.intp), 1]
    if "split_kind" in _tree.NODE_DTYPE.names:
        # Since 1.10: -1 marks a leaf, and a feature without categories.
        records["split_kind"] = np.where(nodes.feature < 0, -1, 0)
        arguments.append(np.full(n_features, -1, np.intp))
    view = TreeView(*arguments)
    state = {"max_depth": depth, "node_count": len(records), "nodes": records}
    _tree.Tree.__setstate__(view, state | {"values": nodes.value})
    return view
