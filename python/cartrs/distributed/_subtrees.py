"""Gathering the rows of small nodes, so that the local engine can finish them.

Nodes travel in bundles: runs of them whose rows together fit in one worker.
"""

from collections.abc import Sequence
from typing import Any

from dask.distributed import Client, Future
from dask.task_spec import TaskRef

from cartrs import _core
from cartrs._model._task import Target
from cartrs.distributed._graph import Graph
from cartrs.distributed._rounds import Top
from cartrs.distributed._rows import Dense, Piece, Rows, stack_run
from cartrs.distributed._shards import Shards, group_partitions, runs
from cartrs.distributed._steps import Located


def start_subtrees(
    client: Client,
    shards: Shards,
    top: Top,
    subtrees: Sequence[tuple[int, int, bytes]],
    most_rows: int,
    n_jobs: int,
) -> list[Future]:
    """Grow the subtrees in bundles. Each future gives its bundle's, all in order."""
    nodes, sizes, origins = zip(*subtrees, strict=True)
    bundles = list(runs(sizes, most_rows))
    graph = Graph(client)
    pieces: list[list[TaskRef]] = [[] for _ in bundles]
    by_partition = list(
        zip(shards.tables, shards.targets.parts, top.located, strict=True)
    )
    groups = group_partitions(client, shards, by_partition, most_rows)
    for turn, (worker, inputs) in enumerate(groups):
        for bundle, own in zip(bundles, pieces, strict=True):
            # Each group of partitions serves every bundle before the next group
            # starts, so that a table spilled to disk is read back only once.
            wanted = nodes[bundle]
            own.append(
                graph.add(_take_pieces, wanted, *inputs, worker=worker, priority=-turn)
            )
    tasks = []
    for bundle, own in zip(bundles, pieces, strict=True):
        arguments = top.plan, origins[bundle], n_jobs, *own
        # The largest go first, so that workers finish close together.
        tasks.append(graph.add(_grow_subtrees, *arguments, priority=sum(sizes[bundle])))
    (grown,) = graph.submit(tasks)
    return grown


def _take_pieces(nodes: Sequence[int], *inputs: Any) -> list[Piece]:
    """Take a piece from each partition, given as its table, target and located rows."""
    triples = (inputs[start : start + 3] for start in range(0, len(inputs), 3))
    return [_take_piece(nodes, *triple) for triple in triples]


def _take_piece(
    nodes: Sequence[int], table: Dense, target: Target, located: Located
) -> Piece:
    order, ranges = located
    return Piece.of(Rows(table, target), [order[slice(*ranges[n])] for n in nodes])


def _grow_subtrees(
    plan: _core.Plan, origins: Sequence[bytes], n_jobs: int, *sent: list[Piece]
) -> list[bytes]:
    pieces = [piece for group in sent for piece in group]
    return [
        plan.grow_subtree(*stack_run(pieces, position), origin, n_jobs)
        for position, origin in enumerate(origins)
    ]
