"""Growing the top of the tree, in rounds of one request and its answers."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from dask.distributed import Client, Future
from dask.task_spec import TaskRef

from cartrs._fit._growth import Growth
from cartrs.distributed import _steps
from cartrs.distributed._budget import Budget
from cartrs.distributed._graph import Graph, find_workers
from cartrs.distributed._shards import Shards


class Top(NamedTuple):
    """The splits that needed the whole cluster, and where they leave each row."""

    plan: Future
    state: bytes
    located: list[Future]


def grow_top(
    client: Client,
    shards: Shards,
    growth: Growth,
    budget: Budget,
    n_jobs: int,
    on_round: Callable[[int], None],
) -> Top:
    """Run rounds until only subtrees are left, telling ``on_round`` their depths."""
    graph = Graph(client)
    planning = graph.add(
        _steps.make_plan, take_inventory(graph, shards), growth, budget
    )
    (plan,), (step, request, report) = graph.submit(
        [planning], _advance(graph, planning, None, None)
    )
    located: list[Future] = []
    n_located = -1
    # Kept so that, if a worker is lost, its rows can be sent down the splits again
    # without repeating the rounds.
    requests = []
    while (progress := report.result()).state is None:
        on_round(progress.depth)
        graph, workers = Graph(client), find_workers(client, shards.tables)
        places: list[TaskRef] = list(located)
        if has_new_splits := progress.n_splits > n_located:
            places = _locate(graph, shards, workers, plan, located, request)
            n_located = progress.n_splits
            requests.append(request)
        tables = shards.tables if progress.reads_table else [None] * len(workers)
        answers = [
            graph.add(_steps.answer, plan, *shard, request, n_jobs, worker=worker)
            for *shard, worker in zip(
                tables, shards.targets.parts, places, workers, strict=True
            )
        ]
        merged = graph.reduce(_steps.merge_answers, answers, plan)
        moved, (step, request, report) = graph.submit(
            places if has_new_splits else [], _advance(graph, plan, step, merged)
        )
        located = moved or located
    return Top(plan, progress.state, located)


def take_inventory(graph: Graph, shards: Shards) -> TaskRef:
    """Check each partition, and merge their statistics."""
    n_levels, starts = shards.schema.n_levels, [0, *accumulate(shards.lengths[:-1])]
    inventories = [
        graph.add(_steps.take_inventory, *shard, n_levels, worker=worker, priority=1)
        for *shard, worker in zip(
            shards.tables, shards.targets.parts, starts, shards.workers, strict=True
        )
    ]
    return graph.reduce(_steps.merge_inventories, inventories)


def _locate(
    graph: Graph,
    shards: Shards,
    workers: list[str | None],
    plan: Future,
    located: list[Future],
    request: Future,
) -> list[TaskRef]:
    before: Sequence[Future | None] = located or [None] * len(workers)
    # At a low priority, so that each partition answers right after it is located, and
    # a table that was spilled to disk is read back once for both.
    return [
        graph.add(_steps.locate, plan, *shard, request, worker=worker, priority=-1)
        for *shard, worker in zip(
            shards.tables, shards.targets.parts, before, workers, strict=True
        )
    ]


def _advance(
    graph: Graph, plan: TaskRef, step: Future | None, answers: TaskRef | None
) -> list[TaskRef]:
    """Add the next step, its request, and its report to the client."""
    worker = graph.worker_of(answers) if answers else None
    following = graph.add(_steps.advance, plan, step, answers, worker=worker)
    parts = (_steps.get_request, _steps.get_progress)
    return [following, *(graph.add(get, following, worker=worker) for get in parts)]
