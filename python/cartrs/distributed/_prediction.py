"""Lazy predictions, one partition at a time."""

from typing import TYPE_CHECKING, Any

import dask
import numpy as np
from numpy.typing import NDArray

from cartrs._data._libraries import open_table
from cartrs._model._classification import Classification, require_classes
from cartrs._model._fitted import FittedModel
from cartrs.distributed._locks import unlock_expressions
from cartrs.distributed._partitions import whole_rows
from cartrs.distributed._refusals import check_features, count_columns, is_sparse

if TYPE_CHECKING:
    from cartrs._estimator._base import Estimator


def predict(estimator: "Estimator[Any] | FittedModel", X: Any) -> Any:
    """Predict each row's class or value, lazily.

    Parameters
    ----------
    estimator : fitted tree or forest, Model or ForestModel
        A model with one output, wherever it was fitted.
    X : Dask array or frame of shape (n_samples, n_features)
        Columns are matched by name, or by position if there are no names.

    Returns
    -------
    Dask array or series of shape (n_samples,)
        Partitioned as ``X`` is. A frame gives a series with the same index.
    """
    model = _checked_model(estimator, X)
    values = (
        model.task.classes[0] if isinstance(model.task, Classification) else np.empty(0)
    )
    return _map_rows(model, "predict", X, values[:0])


def predict_proba(estimator: "Estimator[Any] | FittedModel", X: Any) -> Any:
    """Predict each row's class probabilities, lazily.

    Parameters
    ----------
    estimator, X
        As for `predict`. The model must be a classifier.

    Returns
    -------
    Dask array or frame of shape (n_samples, n_classes)
        In ``classes_`` order. A frame gives a frame with a column named for each class.
    """
    model = _checked_model(estimator, X)
    require_classes(model.task, "class probabilities")
    (classes,) = model.task.classes
    return _map_rows(model, "predict_proba", X, np.empty((0, len(classes))), classes)


def _checked_model(estimator: "Estimator[Any] | FittedModel", X: Any) -> FittedModel:
    if isinstance(estimator, FittedModel):
        model = estimator
    elif hasattr(estimator, "_fitted_model"):
        model = estimator._fitted_model()
    else:
        raise TypeError(
            f"estimator must be a cartrs tree or forest, not {estimator!r:.80}."
        )
    if model.n_outputs > 1:
        raise NotImplementedError("A cluster does not support several outputs.")
    unlock_expressions()
    check_features(X)
    labels = []
    if not is_sparse(X):
        meta, library = open_table(X._meta, has_labels=True)
        labels = library.names(meta)
    model.schema.locate(labels, count_columns(X))
    return model


def _map_rows(
    model: FittedModel,
    method: str,
    X: Any,
    no_rows: NDArray[Any],
    columns: NDArray[Any] | None = None,
) -> Any:
    """Call a model's method on each partition. ``no_rows`` is an empty one's answer."""
    # As a task of its own, the model is sent once rather than with every partition.
    shared = dask.delayed(model, pure=False, traverse=False)
    if hasattr(X, "map_partitions"):
        meta = _predict_frame(X._meta, model, method, no_rows, columns)
        return X.map_partitions(
            _predict_frame, shared, method, no_rows, columns, meta=meta
        )
    X = whole_rows(X)
    shape = {"chunks": (X.chunks[0], no_rows.shape[1:])}
    return X.map_blocks(
        _predict_block,
        shared,
        method,
        no_rows,
        meta=no_rows,
        dtype=no_rows.dtype,
        **({"drop_axis": 1} if no_rows.ndim == 1 else shape),
    )


def _predict_block(
    part: Any, model: FittedModel, method: str, no_rows: NDArray[Any]
) -> Any:
    return getattr(model, method)(part, n_jobs=1) if part.shape[0] else no_rows


def _predict_frame(
    part: Any,
    model: FittedModel,
    method: str,
    no_rows: NDArray[Any],
    columns: NDArray[Any] | None,
) -> Any:
    import pandas as pd  # Workers on arrays do without.

    values = _predict_block(part, model, method, no_rows)
    if columns is not None:
        return pd.DataFrame(values, part.index, columns)
    is_text = values.dtype.kind == "U"
    return pd.Series(values, part.index, dtype=object if is_text else values.dtype)
