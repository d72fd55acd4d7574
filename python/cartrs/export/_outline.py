"""The part of a tree that an export shows, as a flat list.

Depth can reach the number of rows, so exports loop over this and never recurse.
"""

from typing import NamedTuple

import numpy as np

from cartrs._model._nodes import Nodes


class Visit(NamedTuple):
    """A node and its place in the tree."""

    node: int
    parent: int  # -1 at the root
    depth: int
    is_left: bool
    is_leaf: bool
    is_beyond: bool  # deeper than max_depth: it stands in for its whole branch

    @property
    def shows_split(self) -> bool:
        return not (self.is_leaf or self.is_beyond)


def outline(nodes: Nodes, max_depth: int | None) -> list[Visit]:
    """List the nodes in pre-order, down to one level beyond `max_depth`."""
    left_child, right_child = nodes.children_left.item, nodes.children_right.item
    visits = []
    pending = [(0, -1, 0, False)]
    while pending:
        node, parent, depth, is_left = pending.pop()
        left = left_child(node)
        is_beyond = max_depth is not None and depth > max_depth
        visits.append(Visit(node, parent, depth, is_left, left < 0, is_beyond))
        if left >= 0 and not is_beyond:
            pending.append((right_child(node), node, depth + 1, False))
            pending.append((left, node, depth + 1, True))
    return visits


def branch_levels(nodes: Nodes, roots: list[int]) -> dict[int, int]:
    """Count the levels of the branch under each of `roots`, its own included."""
    levels = np.zeros(len(roots), dtype=np.intp)
    frontier, branch = np.array(roots, dtype=np.intp), np.arange(len(roots))
    level = 0
    while frontier.size:
        level += 1
        levels[branch] = level
        splits = nodes.children_left[frontier] >= 0
        frontier, branch = frontier[splits], branch[splits]
        frontier = np.concatenate(
            [nodes.children_left[frontier], nodes.children_right[frontier]]
        )
        branch = np.concatenate([branch, branch])
    return dict(zip(roots, levels.tolist(), strict=True))


def busiest_part(
    nodes: Nodes, n_splits: int, among: list[int] | None = None
) -> list[Visit]:
    """Outline the `n_splits` splits with most rows. Those below them count as leaves.

    They hang together, since a split has at least the rows of any below it. They are
    chosen from all splits, or from `among` those of another outline.
    """
    is_split = nodes.children_left >= 0
    splits = np.flatnonzero(is_split) if among is None else np.array(among, np.intp)
    ranked = splits[np.argsort(-nodes.n_node_samples[splits], kind="stable")]
    children = np.full_like(nodes.children_left, -1)
    children[ranked[:n_splits]] = nodes.children_left[ranked[:n_splits]]
    return outline(nodes._replace(children_left=children), None)


def leaf_counts(nodes: Nodes) -> list[int]:
    """Count the leaves in each node's branch."""
    left, right = nodes.children_left.tolist(), nodes.children_right.tolist()
    counts = [1] * len(left)
    for node in reversed(range(len(left))):  # children come after their parents
        if left[node] >= 0:
            counts[node] = counts[left[node]] + counts[right[node]]
    return counts
