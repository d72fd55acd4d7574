"""Keeping a tree's questions, and working out its figures from other rows."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._matrix import table_shape
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._sparse import Sparse, compress
from cartrs._data._weights import Weights, read_weights
from cartrs._model._classification import Classification
from cartrs._model._exposure import as_rates
from cartrs._model._pruning import TOLERANCE
from cartrs._model._survival import GrowingSurvival, Survival
from cartrs._model._task import Target
from cartrs._model._tree import FittedTree

_Tree = TypeVar("_Tree", bound=FittedTree)


def refit(
    model: _Tree, data: tuple[Any, Any, Any, Any], class_weight: Any, n_jobs: int | None
) -> _Tree:
    """Do the work of `Model.refit`. ``data`` is X, y, the weights and the exposure."""
    X, y, sample_weight, exposure = data
    warn_of_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
    table = model.schema.read(X, n_jobs)
    tables = table, compress(X, by_row=False) if isinstance(table, Sparse) else table
    n_rows, _ = table_shape(table)
    weights = read_weights(sample_weight, n_rows)
    target = as_rates(reread_target(model, y, weights, n_rows, class_weight), exposure)
    signs = [] if model.monotonic_cst is None else model.monotonic_cst.tolist()
    found = _core.refit(model._tree, tables, target, model.priors, signs, n_jobs)

    # Unused columns may not have been read, and trimming has renumbered the levels.
    asked, has_labels = list(model._tree.usage()), model.schema.is_categorical
    measured = [at for at in asked if has_labels is None or not has_labels[at]]
    refitted = replace(
        model,
        _tree=found["tree"],
        schema=model.schema.noting_unseen(table, asked),
        task=target.task.under_priors(found["prior_factors"]),
        had_missing=_updated(model.had_missing, found["had_missing"], asked),
        whole_numbers=_updated(model.whole_numbers, found["whole_numbers"], measured),
        feature_ranges=_updated(
            model.feature_ranges, found["feature_ranges"], measured
        ),
    )
    refitted = refitted._shrunk(model.shrinkage)._with_leaves_of(table, n_jobs)
    if model.cv_table is None or all(map(_are_alike, model.nodes, refitted.nodes)):
        return refitted
    return replace(refitted, cv_table=None)


def reread_target(
    model: FittedTree, y: Any, weights: Weights | None, n_rows: int, class_weight: Any
) -> Target:
    """Read targets for an edit. Without a ``class_weight``, classes keep their weights.

    Under priors they have none yet, since the engine weighs them by these rows.
    """
    task = model.task
    if isinstance(task, Survival):  # Its hazard and curves are learned anew.
        return GrowingSurvival.target(y, weights, n_rows)
    if model.priors is not None:
        task, class_weight = Classification(task.criterion, task.classes), None
    return task.read(y, weights, n_rows, class_weight)


def _updated(old: NDArray[Any], new: NDArray[Any], features: list[int]) -> NDArray[Any]:
    updated = old.copy()
    updated[features] = new[features]
    return updated


def _are_alike(first: NDArray[Any], second: NDArray[Any]) -> bool:
    return np.allclose(first, second, rtol=TOLERANCE, atol=0, equal_nan=True)
