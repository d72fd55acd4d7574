"""How a forest combines its trees, stated once for the exports that run elsewhere.

It adds the values of a row's leaves in the trees' order, and divides. It predicts the
class with the greatest mean probability, or else the least mean loss.
"""

import numpy as np
from numpy.typing import NDArray

from cartrs._model._forest import FittedForest
from cartrs._model._tree import FittedTree

# A probability or loss within this factor of the best ties with it. The first wins.
# This is the engine's rule, with RELATIVE_TOLERANCE from rust/src/params.rs.
TIE = 1 - 1e-12


def trees_of(model: FittedTree | FittedForest) -> list[FittedTree]:
    """List trees that all read the model's columns. A tree is a forest of one."""
    if isinstance(model, FittedTree):
        return [model]
    return list(map(model._untrimmed_tree, range(model.n_trees)))


def overflow_guard(n_trees: int) -> float:
    """Find a power of two, which rounds nothing, to keep a sum over trees finite."""
    return 0.5 ** (n_trees - 1).bit_length()


def class_scores(tree: FittedTree, output: int) -> NDArray[np.float64]:
    """Give each node's probability of each class, or its loss if there is a matrix."""
    shares = tree.nodes.value[:, output, : tree.task.widths[output]]
    return shares if tree.loss_matrix is None else shares @ tree.loss_matrix


def check_size(count: int, most: int, what: str, system: str) -> None:
    """Refuse a forest that needs more than `most` of something."""
    if count > most:
        raise ValueError(
            f"This forest is too large for {system}: it needs {count:,} {what}, and "
            f"the limit is {most:,}. Fit fewer trees, or smaller ones with "
            "max_leaf_nodes or min_samples_leaf."
        )
