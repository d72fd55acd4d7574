"""Gathering the rows of small nodes, so that the local engine can finish them.

Nodes travel in bundles: runs of them whose rows together fit in one worker.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from dask.distributed import Client, Future
from dask.task_spec import TaskRef

from cartrs import _core
from cartrs._model._task import Target
from cartrs.distributed._graph import Graph, find_workers
from cartrs.distributed._rounds import Top
from cartrs.distributed._rows import Dense, Rows, stack
from cartrs.distributed._shards import Shards
from cartrs.distributed._steps import Located


class _Piece(NamedTuple):
    """One partition's rows of a bundle of nodes, and where each node's rows start."""

    rows: Rows
    bounds: list[int]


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
    bundles = list(_runs(sizes, most_rows))
    graph = Graph(client)
    pieces: list[list[TaskRef]] = [[] for _ in bundles]
    for turn, (worker, inputs) in enumerate(_groups(client, shards, top, most_rows)):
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


def _groups(
    client: Client, shards: Shards, top: Top, most_rows: int
) -> Iterator[tuple[str | None, list[Future]]]:
    """Group each worker's small partitions, since each group has a task per bundle."""
    by_worker = defaultdict(list)
    for position, worker in enumerate(find_workers(client, shards.tables)):
        by_worker[worker].append(position)
    inputs = list(zip(shards.tables, shards.targets.parts, top.located, strict=True))
    for worker, positions in by_worker.items():
        for run in _runs([shards.lengths[i] for i in positions], most_rows):
            yield worker, [future for i in positions[run] for future in inputs[i]]


def _runs(sizes: Sequence[int], most: int) -> Iterator[slice]:
    """Cut a sequence into runs that total at most ``most``, or are a single item."""
    start = total = 0
    for position, size in enumerate(sizes):
        if total and total + size > most:
            yield slice(start, position)
            start, total = position, 0
        total += size
    yield slice(start, len(sizes))


def _take_pieces(nodes: Sequence[int], *inputs: Any) -> list[_Piece]:
    """Take a piece from each partition, given as its table, target and located rows."""
    triples = (inputs[start : start + 3] for start in range(0, len(inputs), 3))
    return [_take_piece(nodes, *triple) for triple in triples]


def _take_piece(
    nodes: Sequence[int], table: Dense, target: Target, located: Located
) -> _Piece:
    order, ranges = located
    rows = [order[slice(*ranges[node])] for node in nodes]
    bounds = [0, *accumulate(map(len, rows))]
    return _Piece(Rows(table, target).take(np.concatenate(rows)), bounds)


def _grow_subtrees(
    plan: _core.Plan, origins: Sequence[bytes], n_jobs: int, *sent: list[_Piece]
) -> list[bytes]:
    pieces = [piece for group in sent for piece in group]
    grown = []
    for position, origin in enumerate(origins):
        own = [
            rows.between(*bounds[position : position + 2]) for rows, bounds in pieces
        ]
        grown.append(plan.grow_subtree(*stack(own), origin, n_jobs))
    return grown
