"""Exact, multithreaded CART trees and forests with scikit-learn's interface."""

from typing import TYPE_CHECKING

from cartrs._core import __version__
from cartrs._lazy import lazy_getattr as _lazy_getattr
from cartrs._thread_limit import obey_threadpoolctl as _obey_threadpoolctl

if TYPE_CHECKING:
    from sklearn.tree import BaseDecisionTree

    from cartrs._loading import load
    from cartrs._sklearn import _tree as _tree
    from cartrs.ensemble._classifier import ExtraTreesClassifier, RandomForestClassifier
    from cartrs.ensemble._model import ForestModel
    from cartrs.ensemble._regressor import ExtraTreesRegressor, RandomForestRegressor
    from cartrs.export._diagrams._graphviz import export_graphviz
    from cartrs.export._diagrams._plot import plot_tree
    from cartrs.export._html import export_html
    from cartrs.export._onnx import export_onnx
    from cartrs.export._pruning_plot import plot_pruning
    from cartrs.export._reports._dict import export_dict
    from cartrs.export._reports._rules import export_rules
    from cartrs.export._reports._text import export_text
    from cartrs.export._sql import export_sql
    from cartrs.export._surface import plot_surface
    from cartrs.tree._classifier import DecisionTreeClassifier, ExtraTreeClassifier
    from cartrs.tree._model import Model
    from cartrs.tree._regressor import DecisionTreeRegressor, ExtraTreeRegressor
    from cartrs.tree._survival import SurvivalTree

__all__ = [
    "BaseDecisionTree",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "ForestModel",
    "Model",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "SurvivalTree",
    "__version__",
    "export_dict",
    "export_graphviz",
    "export_html",
    "export_onnx",
    "export_rules",
    "export_sql",
    "export_text",
    "load",
    "plot_pruning",
    "plot_surface",
    "plot_tree",
]

# Each name is imported on first use, so that a process which only loads a model and
# predicts never waits for scikit-learn.
_MODULES = {
    # scikit-learn's own, so that isinstance is true of both libraries' trees.
    "BaseDecisionTree": "sklearn.tree",
    "DecisionTreeClassifier": "cartrs.tree._classifier",
    "DecisionTreeRegressor": "cartrs.tree._regressor",
    "ExtraTreeClassifier": "cartrs.tree._classifier",
    "ExtraTreeRegressor": "cartrs.tree._regressor",
    "ExtraTreesClassifier": "cartrs.ensemble._classifier",
    "ExtraTreesRegressor": "cartrs.ensemble._regressor",
    "ForestModel": "cartrs.ensemble._model",
    "Model": "cartrs.tree._model",
    "RandomForestClassifier": "cartrs.ensemble._classifier",
    "RandomForestRegressor": "cartrs.ensemble._regressor",
    "SurvivalTree": "cartrs.tree._survival",
    "_tree": "cartrs._sklearn",  # For the idiom tree._tree.TREE_LEAF.
    "distributed": "cartrs.distributed",  # Not in __all__, since it needs an extra.
    "export_dict": "cartrs.export._reports._dict",
    "export_graphviz": "cartrs.export._diagrams._graphviz",
    "export_html": "cartrs.export._html",
    "export_onnx": "cartrs.export._onnx",
    "export_rules": "cartrs.export._reports._rules",
    "export_sql": "cartrs.export._sql",
    "export_text": "cartrs.export._reports._text",
    "load": "cartrs._loading",
    "plot_pruning": "cartrs.export._pruning_plot",
    "plot_surface": "cartrs.export._surface",
    "plot_tree": "cartrs.export._diagrams._plot",
}

_obey_threadpoolctl()


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __getattr__ = _lazy_getattr(__name__, _MODULES)
