"""Partial dependence by the weighted walk that scikit-learn calls recursion."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs._model._fitted import FittedModel
from cartrs._model._schema import Schema


def partial_dependence(
    model: FittedModel, grid: Any, features: ArrayLike
) -> NDArray[np.float64]:
    """Average each output over all but ``features``, set to each row of ``grid``."""
    positions = np.asarray(features, np.intp).tolist()
    X = _callers_table()
    if hasattr(X, "columns"):
        table, library = model.schema.open(X)
        if order := model.schema.locate(library.names(table), table.shape[1]):
            positions = [order.index(position) for position in positions]
    schema = Schema(None, tuple(model.schema.columns[each] for each in positions))
    means = model._engine.partial_dependence(schema.read(grid), positions)
    return means.reshape(-1, model.n_outputs).T


def _callers_table() -> Any:
    """Find the ``X`` of the call to ``sklearn.inspection.partial_dependence``, if any.

    That function gives a tree only positions in ``X``, whose columns may be in another
    order than in the fit. It has no hook that shows ``X``, so its frame is asked.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        is_sklearns = str(frame.f_globals.get("__name__")).startswith("sklearn.")
        if is_sklearns and frame.f_code.co_name == "partial_dependence":
            return frame.f_locals["X"]
    return None
