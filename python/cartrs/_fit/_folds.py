"""The rows that each fold of cross-validation fits and tests."""

from collections.abc import Iterator
from itertools import chain
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._data._row_values import as_array, refuse_missing
from cartrs._model._classification import Classification
from cartrs._model._survival import GrowingSurvival
from cartrs._model._task import Target

Rows: TypeAlias = NDArray[np.uint32]


def split_rows(
    cv: Any,
    data: tuple[Any, Any, Any],
    target: Target,
    n_rows: int,
    random: np.random.RandomState,
) -> tuple[int, Iterator[tuple[Rows, Rows]]]:
    """Count the folds, and give each one's rows in order when it is asked for.

    ``data`` is the caller's X, y and groups.
    """
    X, y, groups = data
    labels = None if groups is None else as_array(groups, "groups")
    if isinstance(cv, Integral):
        return _make_folds(int(cv), labels, target, n_rows, random)
    if isinstance(target.task, GrowingSurvival):
        y = target.values > 0  # A splitter can read the events, but not a table.
    if hasattr(cv, "split") and hasattr(cv, "get_n_splits"):
        n_folds, pairs = cv.get_n_splits(X, y, groups), cv.split(X, y, groups)
    else:
        pairs = list(cv.split(X, y, groups) if hasattr(cv, "split") else cv)
        n_folds = len(pairs)
    folds = (_read_pair(pair, n_rows) for pair in pairs)
    # Taking the first now finds most mistakes before any tree is grown.
    if (first := next(folds, None)) is None:
        raise ValueError("cv gave no folds. If it is a generator, make it a list.")
    return n_folds, chain([first], folds)


def _make_folds(
    n_folds: int,
    groups: NDArray[Any] | None,
    target: Target,
    n_rows: int,
    random: np.random.RandomState,
) -> tuple[int, Iterator[tuple[Rows, Rows]]]:
    """Assign rows to folds in turn, stratified by class or event, or whole groups.

    A unit is a row or a group. Units are shuffled and then sorted, rows by class and
    groups from the largest, so that taking turns gives each fold a like share.
    """
    weights = target.weights
    rows = np.arange(n_rows, dtype=np.uint32)
    rows = rows if weights is None else rows[weights > 0]
    if groups is not None:
        unit_of_row, sizes = _number_groups(groups, rows, n_rows)
        n_units, keys = len(sizes), -sizes
    else:
        n_units, unit_of_row, keys = len(rows), None, None
        if isinstance(target.task, Classification):
            # NumPy sorts narrow integers by counting.
            keys = target.values[rows].astype(np.min_scalar_type(target.n_classes))
        elif isinstance(target.task, GrowingSurvival):
            keys = (target.values[rows] > 0).astype(np.uint8)
    if n_units < 2:
        unit = "rows" if groups is None else "groups"
        raise ValueError(f"Cross-validation needs at least 2 {unit}, not {n_units}.")

    order = random.permutation(n_units)
    if keys is not None:
        order = order[np.argsort(keys[order], kind="stable")]
    n_folds = min(n_folds, n_units)
    fold_of = np.empty(n_units, np.min_scalar_type(n_folds))
    for fold in range(n_folds):
        fold_of[order[fold::n_folds]] = fold
    if unit_of_row is not None:
        fold_of = fold_of[unit_of_row]
    masks = (fold_of == fold for fold in range(n_folds))
    # On a scattered mask, compress is quicker than indexing.
    return n_folds, ((rows.compress(~mask), rows.compress(mask)) for mask in masks)


def _number_groups(
    groups: NDArray[Any], rows: Rows, n_rows: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    if groups.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups must have shape {(n_rows,)}, not {groups.shape}.")
    labels = groups.ravel()[rows]
    refuse_missing(set(labels.tolist()), "groups")
    try:
        found = np.unique_all(labels)
    except TypeError as error:
        raise TypeError(f"groups cannot be put in order: {error}") from None
    return found.inverse_indices, found.counts


def _read_pair(pair: Any, n_rows: int) -> tuple[Rows, Rows]:
    if isinstance(pair, Integral):
        raise ValueError(
            "cv holds numbers, not pairs of positions. To give each row's fold, use "
            "sklearn.model_selection.PredefinedSplit."
        )
    everyone = np.arange(n_rows, dtype=np.uint32)
    try:
        train, test = (
            np.sort(everyone[np.asarray(part) if len(part) else []], None)
            for part in pair
        )
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(
            f"Each fold of cv must be a pair of positions among {n_rows} rows, to fit "
            f"and to test: {error}"
        ) from None
    if not (len(train) and len(test)):
        raise ValueError("A fold of cv has no rows to fit, or none to test.")
    return train, test
