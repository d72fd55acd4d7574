"""A forest's trees, shared out among workers that each hold the whole table.

A tree depends only on the table and its seed, so these are the local fit's own steps.
"""

import pickle
from contextlib import nullcontext
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from dask.distributed import Client, Future, as_completed
from dask.sizeof import sizeof
from dask.task_spec import TaskRef

from cartrs import _core
from cartrs._data._matrix import check_shape
from cartrs._fit._forest import ForestProblem
from cartrs._fit._lost_columns import warn_of_lost_columns
from cartrs._fit._progress import progress_bar
from cartrs._model._forest import FittedForest
from cartrs._model._storage._tree import read_packed
from cartrs._warnings import Held, hold_warnings, warn
from cartrs.distributed._budget import check_whole_table, list_threads
from cartrs.distributed._graph import Graph
from cartrs.distributed._partitions import Partitions, concatenate, load
from cartrs.distributed._refusals import count_columns
from cartrs.distributed._steps import aligned

if TYPE_CHECKING:
    from cartrs.ensemble._base import BaseForest
    from cartrs.ensemble._batches import Batch

# Each bundle ranks the columns anew, but with more of them a lost worker costs less.
_BUNDLES_PER_THREAD = 2


class _Plan(NamedTuple):
    """The converted table and every tree's seed, and what reading them warned of."""

    planned: ForestProblem
    batch: "Batch"
    warnings: Held


class _Bundle(NamedTuple):
    """Some of the trees as flat arrays, and their model's other fields."""

    packed: dict[str, Any]
    fields: dict[str, Any]


def fit_forest(
    client: Client,
    forest: "BaseForest",
    X: Any,
    y: Any,
    sample_weight: Any,
    exposure: Any,
) -> None:
    """Fit the estimator, or leave it as it was."""
    n_features = count_columns(X)
    if isinstance(X.shape[0], int):  # A frame's rows have yet to be counted.
        check_whole_table(client, X.shape[0], n_features)
    given = {"X": X, "y": y, "sample_weight": sample_weight, "exposure": exposure}
    loaded = load(client, **given)
    _check_size(client, loaded, n_features)

    # Unfitted, so that no earlier model travels to the workers.
    settings = type(forest)(**forest.get_params(deep=False))
    settings.n_jobs = forest.n_jobs or 1
    seed, threads = forest._choose_seed(None), list_threads(client)
    graph = Graph(client)
    data = {name: _join(client, graph, each) for name, each in loaded.items()}
    plan = graph.add(_plan, settings, seed, *(given | data).values())
    n_bundles = min(forest.n_estimators, _BUNDLES_PER_THREAD * len(threads))
    workers = (threads * _BUNDLES_PER_THREAD)[:n_bundles]
    growing = [
        graph.add(_grow_bundle, plan, i, n_bundles, settings.n_jobs, worker=worker)
        for i, worker in enumerate(workers)
    ]
    bundles, (finished,) = graph.submit(
        growing, [graph.add(_assemble, settings, plan, *growing)]
    )
    del loaded  # The partitions can now be freed as soon as they are joined.
    _wait_for_trees(client, forest, bundles)

    model, scores, batch, warnings = pickle.loads(finished.result())
    for message, category in warnings:
        warn(message, category)
    batches = (batch._replace(prototype=forest.estimator),)
    forest._finish_fit(model, scores, y._meta, seed, batches)


def _check_size(client: Client, loaded: dict[str, Partitions], n_features: int) -> None:
    n_rows = sum(client.gather(loaded["X"].lengths))
    check_shape((n_rows, n_features))
    for name, (_, lengths) in loaded.items():
        if (found := sum(client.gather(lengths))) != n_rows:
            raise ValueError(f"{name} has {found} rows, but X has {n_rows}.")
    graph = Graph(client)
    sizes = graph.compute([graph.add(_weigh, part) for part in loaded["X"].parts])
    check_whole_table(client, n_rows, n_features, sum(sizes))


def _join(client: Client, graph: Graph, column: Partitions) -> TaskRef:
    """Leave out the empty partitions, whose types are only a reader's guess."""
    parts = compress(column.parts, client.gather(column.lengths))
    return graph.add(_gather_rows, *parts)


def _wait_for_trees(
    client: Client, forest: "BaseForest", bundles: list[Future]
) -> None:
    n_trees = forest.n_estimators
    bar = progress_bar(n_trees) if forest.verbose else nullcontext(lambda _: None)
    with bar as show:
        for n_grown, _ in enumerate(as_completed(bundles, loop=client.loop), 1):
            show(n_trees * n_grown / len(bundles))


def _weigh(part: Any) -> int:
    return int(sizeof(part))


def _gather_rows(*parts: Any) -> Any:
    return concatenate(parts)


def _plan(forest: "BaseForest", seed: int, *data: Any) -> _Plan:
    with hold_warnings() as warnings:
        problem = forest._read_problem(*data)
        batch = forest._plan_batch(problem, seed, 0)
    planned = ForestProblem(problem, batch.sampling, forest._balances_samples)
    return _Plan(planned, batch, warnings)


def _grow_bundle(plan: _Plan, position: int, n_bundles: int, n_jobs: int) -> _Bundle:
    planned: ForestProblem = aligned(plan.planned)
    seeds = np.array_split(planned.sampling.seeds, n_bundles)[position]
    own = planned._replace(sampling=planned.sampling._replace(seeds=seeds))
    fields = dict(vars(own.grow(n_jobs)))
    return _Bundle(fields.pop("_forest").packed(), fields)


def _assemble(forest: "BaseForest", plan: _Plan, *bundles: _Bundle) -> bytes:
    """Join the trees, and do what needs both them and the table."""
    problem, batch = aligned(plan.planned.problem), aligned(plan.batch)
    n_classes = list(map(len, problem.target.task.classes))
    parts = [read_packed(each.packed, problem.schema, n_classes) for each in bundles]
    trees = _core.Forest([part[i] for part in parts for i in range(len(part))])
    model = FittedForest(trees, **bundles[0].fields)
    with hold_warnings() as warnings:
        warn_of_lost_columns(model, model.n_rows, problem.growth)
        finished = forest._complete(model, (batch,), problem.table, problem.target)
    # Dask's own pickling could leave the estimator's arrays at odd addresses.
    return pickle.dumps((*finished, batch, plan.warnings + warnings))
