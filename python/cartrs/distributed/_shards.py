"""The caller's collections, converted once and left on the workers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from dask.distributed import Client, Future

from cartrs._data._matrix import Matrix, check_shape
from cartrs._model._schema import Schema
from cartrs.distributed._columns import learn_common_schema
from cartrs.distributed._graph import Graph, find_workers
from cartrs.distributed._partitions import Data, Partitions
from cartrs.distributed._targets import Targets, read_targets

if TYPE_CHECKING:
    from cartrs._estimator._base import Estimator


class Shards(NamedTuple):
    """The engine's table and target for each partition that has rows."""

    schema: Schema
    tables: list[Future]
    targets: Targets
    lengths: list[int]
    workers: list[str | None]


def make_shards(
    client: Client,
    estimator: "Estimator[Any]",
    data: Data,
    loaded: dict[str, Partitions],
) -> Shards:
    """Convert each partition on the worker that holds its features.

    This empties ``loaded``, so that each can be freed once it is converted.
    """
    parts, counting = loaded["X"]
    schema = learn_common_schema(client, data.X, parts, estimator.categorical_features)

    lengths = client.gather(counting)
    check_shape((sum(lengths), len(schema.columns)))
    parts, lengths = list(compress(parts, lengths)), list(filter(None, lengths))
    workers = find_workers(client, parts)
    targets = read_targets(client, estimator, data._asdict() | loaded, lengths, workers)

    graph = Graph(client)
    # As a task's result, the levels travel once to each worker.
    shared = graph.add(_share_schema, schema)
    (tables,) = graph.submit(
        [
            graph.add(_convert, shared, part, worker=worker)
            for part, worker in zip(parts, workers, strict=True)
        ]
    )
    loaded.clear()
    return Shards(schema, tables, targets, lengths, workers)


def group_partitions(
    client: Client, shards: Shards, inputs: Sequence[Sequence[Any]], most_rows: int
) -> Iterator[tuple[str | None, list[Any]]]:
    """Group each worker's small partitions, since a group has a task for each bundle.

    Gives each group's worker, and its partitions' ``inputs`` end to end.
    """
    by_worker = defaultdict(list)
    for position, worker in enumerate(find_workers(client, shards.tables)):
        by_worker[worker].append(position)
    for worker, positions in by_worker.items():
        for run in runs([shards.lengths[i] for i in positions], most_rows):
            yield worker, [each for i in positions[run] for each in inputs[i]]


def runs(sizes: Sequence[int], most: int) -> Iterator[slice]:
    """Cut a sequence into runs that total at most ``most``, or are a single item."""
    start = total = 0
    for position, size in enumerate(sizes):
        if total and total + size > most:
            yield slice(start, position)
            start, total = position, 0
        total += size
    yield slice(start, len(sizes))


def _share_schema(schema: Schema) -> Schema:
    return schema


def _convert(schema: Schema, part: Any) -> Matrix:
    return schema.read(part, n_jobs=1)
