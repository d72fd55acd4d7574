"""A fit on a cluster, from the caller's collections to the fitted estimator."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from dask.distributed import Client

from cartrs._fit._growth import Growth
from cartrs._fit._problem import as_model
from cartrs._model._exposure import require_poisson
from cartrs._model._tree import FittedTree
from cartrs.distributed._budget import Budget, choose_budget
from cartrs.distributed._forests import fit_forest
from cartrs.distributed._locks import unlock_expressions
from cartrs.distributed._partitions import Data, load_data
from cartrs.distributed._refusals import (
    check_estimator,
    check_features,
    check_for_tree,
    check_own_column,
    check_row_order,
    check_target,
    current_client,
)
from cartrs.distributed._shards import make_shards
from cartrs.distributed._trees import grow_tree

if TYPE_CHECKING:
    from cartrs.ensemble._base import BaseForest
    from cartrs.tree._base import BaseTree

_Tree = TypeVar("_Tree", bound="BaseTree")
_Estimator = TypeVar("_Estimator", bound="BaseTree | BaseForest")


def fit(
    estimator: _Estimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    client: Client | None = None,
    *,
    exposure: Any = None,
) -> _Estimator:
    """Grow, on a Dask cluster, the model that ``estimator.fit`` would on one machine.

    Parameters
    ----------
    estimator : DecisionTreeClassifier, DecisionTreeRegressor or a forest
        Its ``n_jobs`` is the threads in each task; one by default.
    X : Dask array or frame of shape (n_samples, n_features)
        Any columns that a local fit takes. A forest also takes SciPy's sparse chunks.
    y : Dask array or series of shape (n_samples,)
        Matched to ``X`` by position. It need not be partitioned alike. A forest also
        takes several outputs.
    sample_weight : Dask array or series of shape (n_samples,), optional
        A weight of zero drops its row, and none may be negative.
    client : distributed.Client, optional
        By default, the current one.
    exposure : Dask array or series of shape (n_samples,), optional
        As for `DecisionTreeRegressor.fit`.

    Returns
    -------
    estimator
        The same estimator, fitted. If fitting fails, it keeps any earlier model.

    Raises
    ------
    NotImplementedError
        Before any work starts, naming each option that only a local fit supports.
        Also, before any tree is grown, if a forest's table is too large for one worker
        and ``max_samples`` does not make each tree's sample small enough.
    ValueError
        If ``X`` and ``y`` are shuffled, sorted or merged separately.
    """
    given: Any = estimator
    # Workers import this module too, and importing the class would load scikit-learn.
    if hasattr(type(estimator), "_plan_batch"):
        given._validate_params()
        given._check_exposure(exposure is not None, None)
        data = Data(X, y, sample_weight, exposure)
        fit_forest(_check_data(given, data, client), given, data)
    else:
        fit_within(None, given, X, y, sample_weight, client, exposure=exposure)
    return estimator


def fit_within(
    budget: Budget | None,
    estimator: _Tree,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    client: Client | None = None,
    on_round: Callable[[int | None], None] = lambda depth: None,
    exposure: Any = None,
) -> _Tree:
    """Fit a tree as `fit` does, for tests and benchmarks that limit or watch it.

    ``on_round`` is given the depth as each round starts, and None as the subtrees do.
    """
    check_estimator(estimator)
    data = Data(X, y, sample_weight, exposure)
    client = _check_data(estimator, data, client)
    check_for_tree(X, y)
    check_own_column(X, y)

    model, growth = _grow(client, estimator, data, budget, on_round)
    # A Dask array's own name is that of its tasks, and not of the target.
    return estimator._finish_fit(model, growth, y._meta)


def _check_data(estimator: Any, data: Data, client: Client | None) -> Client:
    """Refuse collections that cannot be fitted, and find the client to use."""
    X, y, sample_weight, exposure = data
    if exposure is not None:
        require_poisson(estimator.criterion)
    unlock_expressions()
    check_features(X)
    check_target(y, sample_weight=sample_weight, exposure=exposure)
    client = client or current_client()
    check_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
    return client


def _grow(
    client: Client,
    estimator: "BaseTree",
    data: Data,
    budget: Budget | None,
    on_round: Callable[[int | None], None],
    growth: Growth | None = None,
) -> tuple[FittedTree, Growth]:
    """Convert the partitions, and grow the tree on them."""
    shards = [make_shards(client, estimator, data, load_data(client, data))]
    schema, (common, costs, n_rows) = shards[0].schema, shards[0].targets[1:]
    n_features, n_jobs = len(schema.columns), estimator.n_jobs or 1
    growth = growth or estimator._growth(n_rows, n_features, schema)
    budget = budget or choose_budget(client, n_rows, n_features, growth.max_depth)
    verbose = bool(estimator.verbose)
    if grown := grow_tree(client, shards, growth, budget, n_jobs, on_round, verbose):
        return as_model(grown, schema, common, costs, growth), growth
    # The engine found that pooling rare levels left nothing to split on.
    unpooled = growth._replace(min_level_count=1)
    return _grow(client, estimator, data, budget, on_round, unpooled)
