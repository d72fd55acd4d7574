"""Show a fitted tree as text, as Graphviz source or on matplotlib axes.

Exports read a `Model`. Only `_subject` knows that it may be a scikit-learn tree's.
"""

from cartrs.export._graphviz import export_graphviz
from cartrs.export._plot import plot_tree
from cartrs.export._text import export_text

__all__ = ["export_graphviz", "export_text", "plot_tree"]
