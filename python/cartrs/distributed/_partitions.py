"""Dask collections as partitions of rows, and cutting one where another is cut."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.distributed import Client, Future, futures_of
from dask.sizeof import sizeof
from dask.task_spec import TaskRef

from cartrs._data._sparse import is_sparse_matrix
from cartrs.distributed._graph import Graph


class Data(NamedTuple):
    """The caller's collections. The last two may also be one number, or None."""

    X: Any
    y: Any
    sample_weight: Any
    exposure: Any = None


class Partitions(NamedTuple):
    """A collection's partitions in order, and the number of rows in each."""

    parts: list[Future]
    lengths: list[Future]


def whole_rows(collection: Any) -> Any:
    """Join the chunks of an array that is also cut between columns."""
    is_cut = getattr(collection, "numblocks", ())[1:] > (1,)
    return collection.rechunk({1: -1}) if is_cut else collection


def load_data(client: Client, data: Data) -> dict[str, Partitions]:
    """Start computing each collection, and counting its rows."""
    collections = {
        name: each
        for name, each in data._asdict().items()
        if dask.is_dask_collection(each)
    }
    loaded = {}
    # Arrays are optimised together, as are frames, so they share reads and shuffles.
    for is_array in (True, False):
        alike = {
            name: whole_rows(collection)
            for name, collection in collections.items()
            if hasattr(collection, "numblocks") == is_array
        }
        persisted = client.persist(list(alike.values())) if alike else []
        for name, collection in zip(alike, persisted, strict=True):
            parts = sorted(futures_of(collection), key=lambda part: part.key[1:])
            graph = Graph(client)
            counting = [graph.add(_count_rows, part, priority=1) for part in parts]
            (lengths,) = graph.submit(counting)
            loaded[name] = Partitions(parts, lengths)
    return loaded


def cut_like(
    graph: Graph, parts: list[Future], lengths: list[int], wanted: list[int]
) -> Iterator[TaskRef]:
    """Give the same rows in partitions of the ``wanted`` lengths, none of them zero."""
    starts = [0, *accumulate(lengths)]
    for start, stop in pairwise([0, *accumulate(wanted)]):
        pieces: list[TaskRef] = []
        while start < stop:
            source = bisect_right(starts, start) - 1
            offset, end = starts[source], min(stop, starts[source + 1])
            if end - start == lengths[source]:
                pieces.append(parts[source])
            else:
                rows = slice(start - offset, end - offset)
                pieces.append(graph.add(_slice_rows, parts[source], rows))
            start = end
        yield pieces[0] if len(pieces) == 1 else graph.add(_join_rows, *pieces)


def concatenate(pieces: Sequence[Any]) -> Any:
    """Stack arrays, series or frames, with the type that ``compute`` would give."""
    if isinstance(pieces[0], np.ndarray):
        is_masked = any(map(np.ma.isMaskedArray, pieces))
        module: Any = np.ma if is_masked else np
        return module.concatenate(pieces)
    if is_sparse_matrix(pieces[0]):
        from scipy import sparse  # Slow to import, and dense tables do without it.

        return sparse.vstack(pieces)
    from dask.dataframe.dispatch import concat  # Workers on arrays need no pandas.

    return concat(list(pieces), ignore_index=True)


def n_bytes(part: Any) -> int:
    """Measure a partition as it came."""
    return int(sizeof(part))


def _count_rows(part: Any) -> int:
    return int(part.shape[0])


def _slice_rows(part: Any, rows: slice) -> Any:
    return getattr(part, "iloc", part)[rows]


def _join_rows(*pieces: Any) -> Any:
    return concatenate(pieces)
