"""The caller's collections, converted once and left on the workers."""

from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from dask.distributed import Client, Future

from cartrs._data._matrix import Matrix, check_shape
from cartrs._model._schema import Schema
from cartrs.distributed._columns import learn_common_schema
from cartrs.distributed._graph import Graph, find_workers
from cartrs.distributed._partitions import load
from cartrs.distributed._targets import Targets, read_targets

if TYPE_CHECKING:
    from cartrs.tree._base import BaseTree


class Shards(NamedTuple):
    """The engine's table and target for each partition that has rows."""

    schema: Schema
    tables: list[Future]
    targets: Targets
    lengths: list[int]
    workers: list[str | None]


def make_shards(
    client: Client,
    estimator: "BaseTree",
    X: Any,
    y: Any,
    sample_weight: Any,
    exposure: Any,
) -> Shards:
    """Convert each partition on the worker that holds its features."""
    given = {"X": X, "y": y, "sample_weight": sample_weight, "exposure": exposure}
    loaded = load(client, **given)
    parts, counting = loaded["X"]
    schema = learn_common_schema(client, X, parts, estimator.categorical_features)

    lengths = client.gather(counting)
    check_shape((sum(lengths), len(schema.columns)))
    parts, lengths = list(compress(parts, lengths)), list(filter(None, lengths))
    workers = find_workers(client, parts)
    targets = read_targets(client, estimator, given | loaded, lengths, workers)

    graph = Graph(client)
    # As a task's result, the levels travel once to each worker.
    shared = graph.add(_share_schema, schema)
    (tables,) = graph.submit(
        [
            graph.add(_convert, shared, part, worker=worker)
            for part, worker in zip(parts, workers, strict=True)
        ]
    )
    return Shards(schema, tables, targets, lengths, workers)


def _share_schema(schema: Schema) -> Schema:
    return schema


def _convert(schema: Schema, part: Any) -> Matrix:
    return schema.read(part, n_jobs=1)
