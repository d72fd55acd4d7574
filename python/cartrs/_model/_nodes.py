"""A tree's nodes and questions, as Python reads them."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Nodes(NamedTuple):
    """A tree's nodes in pre-order, as read-only arrays named as in scikit-learn."""

    children_left: NDArray[np.int64]
    children_right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    missing_go_to_left: NDArray[np.bool_]
    impurity: NDArray[np.float64]
    n_node_samples: NDArray[np.int64]
    weighted_n_node_samples: NDArray[np.float64]
    value: NDArray[np.float64]


class Question(NamedTuple):
    """What a split, or one of its surrogates, asks of one feature.

    It cannot place a missing value, nor a level on neither side unless `others_go_left`
    says where those go.

    Attributes
    ----------
    feature : int
        The column's position.
    threshold : float
        Values up to it go left. NaN for a question about levels.
    left_levels, right_levels : tuple of int
        Positions among the column's levels.
    is_reversed : bool
        Whether values up to the threshold go right instead, as a surrogate's may.
    agreement : float
        The share of the weight that it sends the split's way.
    adjusted : float
        The same, from 0 for guessing the heavier side to 1 for never erring.
    others_go_left : bool or None
        The side of every label that is not listed, whether pooled or unseen. None if
        the node pooled nothing; they then go as missing values do.
    """

    feature: int
    threshold: float
    left_levels: tuple[int, ...] = ()
    right_levels: tuple[int, ...] = ()
    is_reversed: bool = False
    agreement: float = 1.0
    adjusted: float = 1.0
    others_go_left: bool | None = None


def read_node(node: Any, n_leaves: int) -> int:
    """Check a node's number, as the caller gave it."""
    last = 2 * n_leaves - 2
    is_whole = isinstance(node, Integral) and not isinstance(node, bool)
    if not (is_whole and 0 <= node <= last):
        raise ValueError(
            f"The tree has no node {node!r:.60}; its nodes are 0 to {last}."
        )
    return int(node)
