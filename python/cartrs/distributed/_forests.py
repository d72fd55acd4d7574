"""A forest on a cluster, by whichever way its table allows.

A tree depends only on the table and its seed, so either way gives the local forest.
"""

from typing import TYPE_CHECKING, Any

from dask.distributed import Client

from cartrs._data._matrix import check_shape
from cartrs.distributed._budget import Table, room_for_table
from cartrs.distributed._graph import Graph
from cartrs.distributed._partitions import Data, Partitions, load_data, n_bytes
from cartrs.distributed._refusals import count_columns, is_sparse
from cartrs.distributed._sampled_forest import check_samples, grow_from_samples
from cartrs.distributed._whole_forest import grow_from_copies

if TYPE_CHECKING:
    from cartrs.ensemble._fitting import FittableForest


def fit_forest(
    client: Client, forest: "FittableForest", data: Data, room: float | None = None
) -> None:
    """Fit the estimator, or leave it as it was.

    A table of at most ``room`` bytes is copied to every worker.
    """
    X, y, _, exposure = data
    earlier = forest._earlier_model(exposure is not None)
    if earlier is not None and earlier.n_trees == forest.n_estimators:
        if forest._lacks_scores:
            raise NotImplementedError(
                "A fit on a cluster does not support switching oob_score on under "
                "warm_start, unless it also adds trees."
            )
        forest._fit_no_trees(*data)
        return

    room = room_for_table(client) if room is None else room
    if isinstance(X.shape[0], int) and not is_sparse(X):  # The size is known unread.
        table = Table.dense(X.shape[0], count_columns(X), room)
        if not table.fits:
            check_samples(client, forest, data, table)
    loaded = load_data(client, data)
    table = _measure(client, X, loaded, room)
    seed = forest._choose_seed(earlier)
    if table.fits:
        grown = grow_from_copies(client, forest, data, loaded, seed, earlier)
    else:
        check_samples(client, forest, data, table)
        grown = grow_from_samples(client, forest, data, loaded, table, seed, earlier)
    model, scores, batch = grown
    batch = batch._replace(prototype=forest.estimator)
    batches = (*forest._batches, batch) if earlier else (batch,)
    forest._finish_fit(model, scores, y._meta, seed, batches)


def _measure(
    client: Client, X: Any, loaded: dict[str, Partitions], room: float
) -> Table:
    n_rows, n_features = sum(client.gather(loaded["X"].lengths)), count_columns(X)
    check_shape((n_rows, n_features))
    for name, (_, lengths) in loaded.items():
        if (found := sum(client.gather(lengths))) != n_rows:
            raise ValueError(f"{name} has {found} rows, but X has {n_rows}.")
    graph = Graph(client)
    given = sum(graph.compute([graph.add(n_bytes, part) for part in loaded["X"].parts]))
    if is_sparse(X):
        return Table.sparse(n_rows, n_features, given, room)
    table = Table.dense(n_rows, n_features, room)
    return table._replace(n_bytes=max(table.n_bytes, given))
