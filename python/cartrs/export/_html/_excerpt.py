"""Showing part of a tree: which part, and how much lies below it."""

import numpy as np

from cartrs._model._nodes import Nodes
from cartrs.export._outline import Visit, outline


def busiest_part(nodes: Nodes, n_splits: int) -> list[Visit]:
    """Outline the `n_splits` splits with most rows, and their children.

    They hang together, since a split has more rows than any below it.
    """
    splits = np.flatnonzero(nodes.children_left >= 0)
    ranked = splits[np.argsort(-nodes.n_node_samples[splits], kind="stable")]
    children = nodes.children_left.copy()
    children[ranked[n_splits:]] = -1
    return outline(nodes._replace(children_left=children), None)


def leaf_counts(nodes: Nodes) -> list[int]:
    """Count the leaves in each node's branch."""
    left, right = nodes.children_left.tolist(), nodes.children_right.tolist()
    counts = [1] * len(left)
    for node in reversed(range(len(left))):  # children come after their parents
        if left[node] >= 0:
            counts[node] = counts[left[node]] + counts[right[node]]
    return counts
