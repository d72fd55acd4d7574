"""Exact, multithreaded CART decision trees with scikit-learn's interface."""

# scikit-learn's own, so that isinstance is true of both libraries' trees.
from sklearn.tree import BaseDecisionTree

from cartrs._classifier import DecisionTreeClassifier, ExtraTreeClassifier
from cartrs._core import __version__
from cartrs._model import Model
from cartrs._regressor import DecisionTreeRegressor, ExtraTreeRegressor
from cartrs._sklearn import _tree as _tree  # For the idiom tree._tree.TREE_LEAF.
from cartrs.export import export_graphviz, export_text, plot_tree

__all__ = [
    "BaseDecisionTree",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "Model",
    "__version__",
    "export_graphviz",
    "export_text",
    "plot_tree",
]
