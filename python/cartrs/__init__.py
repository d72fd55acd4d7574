"""Exact, multithreaded CART decision trees with scikit-learn's interface."""

from cartrs._classifier import DecisionTreeClassifier, ExtraTreeClassifier
from cartrs._core import __version__
from cartrs._model import Model
from cartrs._regressor import DecisionTreeRegressor, ExtraTreeRegressor
from cartrs.export import export_graphviz, export_text, plot_tree

__all__ = [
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
