"""Partial dependence by the weighted walk that scikit-learn calls recursion."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs._model import Model
from cartrs._schema import Schema


def partial_dependence(
    model: Model, grid: Any, features: ArrayLike
) -> NDArray[np.float64]:
    """Average each output over all but ``features``, set to each row of ``grid``."""
    positions = np.asarray(features, np.intp).tolist()
    schema = Schema(None, tuple(model.schema.columns[each] for each in positions))
    means = model._tree.partial_dependence(schema.read(grid), positions)
    return means.reshape(-1, model.n_outputs).T
