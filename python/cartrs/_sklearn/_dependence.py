"""Partial dependence by scikit-learn's weighted walk, without its loss of precision."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs._model import Model
from cartrs._sklearn._trees import convert_nodes

_MOST_LEVELS = 2**24  # float32 holds every whole number up to here


def partial_dependence(
    model: Model, grid: ArrayLike, features: ArrayLike
) -> NDArray[np.float64]:
    """Average each output over all but ``features``, which take each row of ``grid``.

    The walk reads float32, so it is given ranks in place of values and thresholds:
    they compare alike, and are small whole numbers.
    """
    points, nodes = np.asarray(grid, np.float64), model.nodes
    levels = np.unique(points)
    if len(levels) > _MOST_LEVELS:
        raise ValueError(f"The grid has over {_MOST_LEVELS:,} distinct values.")
    ranks = levels.searchsorted(points, side="right")

    # The walk in 1.9 ignores missing values. NaN ranks highest, so it goes right, and
    # splits that send it left read a second copy of the columns, where it ranks lowest.
    copies = np.hstack([ranks, np.where(np.isnan(points), 0, ranks)])
    copies = np.ascontiguousarray(copies, np.float32)
    columns = np.asarray(features, np.intp)
    columns = np.concatenate([columns, columns + model.n_features])
    ranked = nodes._replace(
        feature=nodes.feature + model.n_features * nodes.missing_go_to_left,
        threshold=levels.searchsorted(nodes.threshold, side="right").astype(np.float64),
    )

    averages = np.zeros((nodes.value.shape[1], len(points)))
    for output, average in enumerate(averages):
        one_output = ranked._replace(value=nodes.value[:, [output]])
        tree = convert_nodes(one_output, 2 * model.n_features, [1], model.depth)
        tree.compute_partial_dependence(copies, columns, average)
    return averages
