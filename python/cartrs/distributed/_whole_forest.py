"""A forest's trees, shared out among workers that each hold the whole table.

These are the local fit's own steps.
"""

import pickle
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from dask.distributed import Client, as_completed
from dask.task_spec import TaskRef

from cartrs._fit._forest import ForestProblem
from cartrs._model._schema import Schema
from cartrs._warnings import Held, hold_warnings, warn
from cartrs.distributed._budget import list_threads
from cartrs.distributed._bundles import Bundle, Grown, join_bundles, watch_trees
from cartrs.distributed._graph import Graph
from cartrs.distributed._partitions import Data, Partitions, concatenate
from cartrs.distributed._steps import aligned

if TYPE_CHECKING:
    from cartrs.ensemble._batches import Batch
    from cartrs.ensemble._fitting import FittableForest
    from cartrs.ensemble._model import ForestModel

# Each bundle ranks the columns anew, but with more of them a lost worker costs less.
_BUNDLES_PER_THREAD = 2


class _Earlier(NamedTuple):
    """The forest that ``warm_start`` adds to, if any."""

    model: "ForestModel | None"
    batches: tuple["Batch", ...]


class _Plan(NamedTuple):
    """The converted table and every tree's seed, and what reading them warned of."""

    planned: ForestProblem
    batch: "Batch"
    schema_for_all: Schema
    warnings: Held


def grow_from_copies(
    client: Client,
    forest: "FittableForest",
    data: Data,
    loaded: dict[str, Partitions],
    seed: int,
    earlier: "ForestModel | None",
) -> Grown:
    """Grow the trees that the forest lacks. This empties ``loaded``."""
    # Unfitted, so that no model travels to the workers unless it is needed there.
    settings = type(forest)(**forest.get_params(deep=False))
    settings.n_jobs = forest.n_jobs or 1
    graph, threads = Graph(client), list_threads(client)
    joined = {name: _join(client, graph, each) for name, each in loaded.items()}
    before = graph.add(_share, _Earlier(earlier, forest._batches if earlier else ()))
    plan = graph.add(_plan, settings, seed, before, *data._replace(**joined))
    n_trees = forest.n_estimators - (earlier.n_trees if earlier else 0)
    workers = (threads * _BUNDLES_PER_THREAD)[:n_trees]
    growing = [
        graph.add(_grow_bundle, plan, i, len(workers), settings.n_jobs, worker=worker)
        for i, worker in enumerate(workers)
    ]
    bundles, (finished,) = graph.submit(
        growing, [graph.add(_assemble, settings, plan, before, *growing)]
    )
    loaded.clear()  # The partitions can now be freed as soon as they are joined.
    with watch_trees(forest, n_trees) as show:
        for n_grown, _ in enumerate(as_completed(bundles, loop=client.loop), 1):
            show(n_trees * n_grown / len(bundles))

    *grown, warnings = pickle.loads(finished.result())
    for message, category in warnings:
        warn(message, category)
    return Grown(*grown)


def _join(client: Client, graph: Graph, column: Partitions) -> TaskRef:
    """Leave out the empty partitions, whose types are only a reader's guess."""
    parts = compress(column.parts, client.gather(column.lengths))
    return graph.add(_gather_rows, *parts)


def _gather_rows(*parts: Any) -> Any:
    return concatenate(parts)


def _share(earlier: _Earlier) -> _Earlier:
    return earlier


def _plan(forest: "FittableForest", seed: int, before: _Earlier, *data: Any) -> _Plan:
    earlier = before.model
    with hold_warnings() as warnings:
        problem = forest._read_problem(*data)
        schema = forest._schema_for_all(problem, earlier)
        batch = forest._plan_batch(problem, seed, earlier)
    planned = ForestProblem(problem, batch.sampling, forest._balances_samples)
    return _Plan(planned, batch, schema, warnings)


def _grow_bundle(plan: _Plan, position: int, n_bundles: int, n_jobs: int) -> Bundle:
    planned: ForestProblem = aligned(plan.planned)
    seeds = np.array_split(planned.sampling.seeds, n_bundles)[position]
    own = planned._replace(sampling=planned.sampling._replace(seeds=seeds))
    return Bundle.of(own.grow(n_jobs))


def _assemble(
    forest: "FittableForest", plan: _Plan, before: _Earlier, *bundles: Bundle
) -> bytes:
    """Join the trees, and do what needs both them and the table."""
    problem, batch = aligned(plan.planned.problem), aligned(plan.batch)
    batches, schema = (*aligned(before.batches), batch), plan.schema_for_all
    with hold_warnings() as warnings:
        model = join_bundles(bundles)
        finished = forest._complete(model, batches, problem, before.model, schema)
    # Dask's own pickling could leave the estimator's arrays at odd addresses.
    return pickle.dumps((*finished, batch, plan.warnings + warnings))
