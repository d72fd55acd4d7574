"""Exact, multithreaded CART decision trees with scikit-learn's interface."""

from cartrs._classifier import DecisionTreeClassifier
from cartrs._core import __version__
from cartrs._model import Model
from cartrs._regressor import DecisionTreeRegressor
from cartrs.export import export_graphviz, export_text, plot_tree

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "Model",
    "__version__",
    "export_graphviz",
    "export_text",
    "plot_tree",
]
