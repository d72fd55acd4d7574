"""A fit on a cluster, from the caller's collections to the fitted estimator."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from dask.distributed import Client, as_completed

from cartrs._fit._growth import Growth
from cartrs._fit._problem import as_model
from cartrs._fit._progress import progress_bar
from cartrs._model._exposure import require_poisson
from cartrs._model._tree import FittedTree
from cartrs.distributed._budget import Budget, choose_budget
from cartrs.distributed._forests import fit_forest
from cartrs.distributed._locks import unlock_expressions
from cartrs.distributed._refusals import (
    check_estimator,
    check_features,
    check_forest,
    check_own_column,
    check_row_order,
    check_target,
    current_client,
)
from cartrs.distributed._rounds import grow_top
from cartrs.distributed._shards import make_shards
from cartrs.distributed._subtrees import start_subtrees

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
        Any columns that a local fit takes.
    y : Dask array or series of shape (n_samples,)
        Matched to ``X`` by position. It need not be partitioned alike.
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
        Also, before any tree is grown, if a forest's table is too large for one worker.
    ValueError
        If ``X`` and ``y`` are shuffled, sorted or merged separately.
    """
    given: Any = estimator
    # Workers import this module too, and importing the class would load scikit-learn.
    if hasattr(type(estimator), "_plan_batch"):
        check_forest(given)
        given._check_exposure(exposure is not None, None)
        client = _check_data(given, (X, y, sample_weight, exposure), client)
        fit_forest(client, given, X, y, sample_weight, exposure)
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
    data = X, y, sample_weight, exposure
    client = _check_data(estimator, data, client)
    check_own_column(X, y)

    model, growth = _grow(client, estimator, data, budget, on_round)
    # A Dask array's own name is that of its tasks, and not of the target.
    return estimator._finish_fit(model, growth, y._meta)


def _check_data(
    estimator: Any, data: tuple[Any, Any, Any, Any], client: Client | None
) -> Client:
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
    data: tuple[Any, Any, Any, Any],
    budget: Budget | None,
    on_round: Callable[[int | None], None],
    growth: Growth | None = None,
) -> tuple[FittedTree, Growth]:
    """Grow the top of the tree in rounds, and then each subtree on one worker."""
    shards = make_shards(client, estimator, *data)
    schema, (_, common, costs, n_rows) = shards.schema, shards.targets
    n_features, n_jobs = len(schema.columns), estimator.n_jobs or 1
    growth = growth or estimator._growth(n_rows, n_features, schema)
    budget = budget or choose_budget(client, n_rows, n_features, growth.max_depth)

    # For the progress bar: each depth takes about as long, and a balanced tree has
    # this many.
    n_depths = min(growth.max_depth or math.inf, math.log2(n_rows + 1)) + 1
    with progress_bar(1) if estimator.verbose else nullcontext(lambda _: None) as show:
        done = 0.0

        def start_round(depth: int) -> None:
            nonlocal done
            on_round(depth)
            show(done := max(done, depth / max(n_depths, depth + 1)))

        top = grow_top(client, shards, growth, budget, n_jobs, start_round)
        plan, state = top.plan.result(), top.state
        on_round(None)
        bundles = []
        if subtrees := plan.subtrees(state):
            most_rows = budget.subtree_rows
            bundles = start_subtrees(client, shards, top, subtrees, most_rows, n_jobs)
        del shards, top  # Each table can now be freed as soon as its rows are sent.
        for n_grown, _ in enumerate(as_completed(bundles, loop=client.loop), 1):
            show(done + (1 - done) * n_grown / len(bundles))
        parts = [part for bundle in client.gather(bundles) for part in bundle]

    if grown := plan.assemble(state, parts):
        return as_model(grown, schema, common, costs, growth), growth
    # The engine found that pooling rare levels left nothing to split on.
    unpooled = growth._replace(min_level_count=1)
    return _grow(client, estimator, data, budget, on_round, unpooled)
