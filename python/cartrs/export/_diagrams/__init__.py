"""Boxes and arrows in scikit-learn's style, through Graphviz or matplotlib."""
