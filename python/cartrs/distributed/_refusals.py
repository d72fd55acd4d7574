"""Refusing, before any work starts, what a cluster cannot do."""

from typing import TYPE_CHECKING, Any

import dask
import numpy as np
from dask.distributed import Client, Future, get_client
from dask.task_spec import Alias

from cartrs._data._libraries import library_of
from cartrs._data._matrix import check_shape
from cartrs._data._row_values import refuse_column_name
from cartrs._data._sparse import is_sparse_matrix
from cartrs._fit._costs import refuse_priors_with_weights
from cartrs._fit._leakage import warn_of_target_column

if TYPE_CHECKING:
    from cartrs.tree._base import BaseTree

_SUPPORTED_VALUES: dict[str, tuple[object, ...]] = {
    "criterion": ("gini", "entropy", "log_loss", "squared_error", "poisson"),
    "splitter": ("best",),
    "missing": ("learn",),
}
_MUST_BE_NONE = ("monotonic_cst", "priors", "loss_matrix", "time_limit")
# How Dask's names for the partitions of a shuffled, sorted or merged frame begin.
_SHUFFLES = ("p2pshuffle", "hashjoinp2p", "diskshuffle", "taskshuffle", "simpleshuffle")


def check_estimator(estimator: "BaseTree") -> None:
    """Name every parameter whose value only a local fit supports."""
    # Workers import this module too, and importing the class would load scikit-learn.
    if not hasattr(estimator, "_fitted_model") or isinstance(estimator, type):
        raise TypeError(
            f"estimator must be a cartrs tree or forest, not {_type_name(estimator)}."
        )
    if hasattr(estimator, "predict_survival"):
        raise NotImplementedError("A fit on a cluster does not support SurvivalTree.")
    estimator._validate_params()
    given = estimator.get_params()
    refuse_priors_with_weights(given.get("priors"), estimator.class_weight)
    if refused := list_local_options(estimator):
        raise NotImplementedError(
            f"A fit on a cluster does not support {', '.join(refused)}."
        )


def list_local_options(estimator: "BaseTree") -> list[str]:
    """List the settings under which a tree cannot be grown over partitions."""
    given = estimator.get_params()
    refused = [
        f"{name}={given[name]!r}"
        for name, supported in _SUPPORTED_VALUES.items()
        if given[name] not in supported
    ]
    refused += [name for name in _MUST_BE_NONE if given.get(name) is not None]
    refused += [
        f"{name}={given[name]!r}"
        for name in ("ccp_alpha", "shrinkage")
        if isinstance(given[name], str)
    ]
    return refused


def check_for_tree(X: Any, y: Any) -> None:
    """Refuse the data that only a forest's fit takes."""
    if is_sparse(X):
        raise NotImplementedError(
            "A tree's fit on a cluster does not support sparse X. Make it dense."
        )
    if y.ndim == 2 and count_columns(y) != 1:
        raise NotImplementedError(
            "A tree's fit on a cluster does not support several outputs, but y has "
            f"{count_columns(y)} columns."
        )


def is_sparse(collection: Any) -> bool:
    """Whether a Dask collection's chunks are SciPy's sparse matrices."""
    return is_sparse_matrix(collection._meta)


def check_features(X: Any) -> None:
    """Require a Dask array or frame with at least one column."""
    _check_collection(X, "X")
    check_shape((1, count_columns(X)) if X.ndim == 2 else X._meta.shape)


def check_target(y: Any, **amounts: Any) -> None:
    """Require one target for each row, and each amount for each row or for all."""
    refuse_column_name(y, "y")
    _check_collection(y, "y")
    if y.ndim not in (1, 2):
        raise ValueError(f"y should have one dimension, but it has {y.ndim}.")
    for name, amount in amounts.items():
        if amount is not None and not np.isscalar(amount):
            _check_collection(amount, name)
            if amount.ndim != 1:
                raise ValueError(f"{name} must be 1D array or scalar.")


def check_own_column(X: Any, y: Any) -> None:
    """Warn if y is a column of X. Dask gives equal expressions equal names."""
    is_named = hasattr(X, "columns") and y.ndim == 1 and y.name in list(X.columns)
    if is_named and X[y.name]._name == y._name:
        warn_of_target_column(y.name)


def check_row_order(X: Any, **outcomes: Any) -> None:
    """Refuse rows that come from different shuffles, and so in different orders.

    Dask plans a shuffle anew for each array or persisted piece taken from a frame.
    """
    shuffles = _find_shuffles(X)
    for name, values in outcomes.items():
        if dask.is_dask_collection(values) and _find_shuffles(values) != shuffles:
            raise ValueError(
                f"X and {name} are shuffled, sorted or merged separately, so their "
                "rows may not match. Pass columns of one frame as they are, or call "
                "persist() on that frame before taking them."
            )


def current_client() -> Client:
    """Find the client in use, or say how to start one."""
    try:
        return get_client()
    except ValueError:
        raise ValueError(
            "No Dask client is running. Connect with dask.distributed.Client(address), "
            "or start workers on this machine with Client()."
        ) from None


def count_columns(collection: Any) -> int:
    """Find the width of a Dask array or frame without computing it."""
    is_frame = hasattr(collection, "columns")
    width = len(collection.columns) if is_frame else collection.shape[1]
    if np.isnan(width):
        raise ValueError(
            "The number of columns is unknown. Call compute_chunk_sizes() first."
        )
    return int(width)


def _check_collection(values: Any, name: str) -> None:
    if not (dask.is_dask_collection(values) and hasattr(values, "_meta")):
        raise TypeError(
            f"{name} must be a Dask array, frame or series, not {_type_name(values)}."
        )
    chunk = values._meta
    container: type = type(chunk)
    is_dense = isinstance(chunk, np.ndarray) or library_of(container)
    if not (is_dense or (name == "X" and is_sparse_matrix(chunk))):
        raise NotImplementedError(
            f"A cluster does not support {name} made of {_type_name(chunk)}. Use NumPy "
            "arrays or pandas frames."
        )


def _find_shuffles(collection: Any) -> set[str]:
    """Name the shuffles that are still to run. A persisted one has a fixed order."""
    tasks = collection.__dask_graph__().items()
    pending = (key for key, task in tasks if not isinstance(task, Future | Alias))
    names = {str(key[0]) for key in pending if isinstance(key, tuple)}
    return {name for name in names if name.startswith(_SHUFFLES)}


def _type_name(value: Any) -> str:
    return f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
