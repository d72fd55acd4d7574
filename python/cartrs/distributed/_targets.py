"""Reading each partition's targets and weights, with one set of classes for all."""

from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from dask.distributed import Client, Future
from numpy.typing import NDArray

from cartrs._data._targets import encode_labels, read_numbers
from cartrs._data._weights import read_weights
from cartrs._fit._costs import Costs
from cartrs._model._classification import Classification
from cartrs._model._exposure import Rates, over_exposure
from cartrs._model._task import Target
from cartrs.distributed._graph import Graph
from cartrs.distributed._partitions import Partitions, cut_like

if TYPE_CHECKING:
    from cartrs._estimator._base import Estimator


class Targets(NamedTuple):
    """A `Target` for each partition that has rows, and what they have in common."""

    parts: list[Future]
    common: Target
    costs: Costs
    n_rows: int  # Of positive weight.


class _OwnTarget(NamedTuple):
    """One partition's targets. Codes are positions among its own ``classes``."""

    values: NDArray[Any]
    weights: NDArray[np.float64] | None
    classes: NDArray[Any] | None


class _ClassCounts(NamedTuple):
    """Each label in a partition, with its weight and its rows of positive weight."""

    labels: NDArray[Any]
    weights: NDArray[np.float64]
    n_rows: NDArray[np.intp]


def read_targets(
    client: Client,
    estimator: "Estimator[Any]",
    given: dict[str, Any],
    lengths: list[int],
    workers: list[str | None],
) -> Targets:
    """Make targets for partitions of these lengths, on these workers.

    ``given`` has y, sample_weight and exposure: each `Partitions`, a number or None.
    """
    graph = Graph(client)
    columns = [
        _aligned(client, graph, given[name], lengths, name)
        for name in ("y", "sample_weight", "exposure")
    ]
    starts = accumulate(lengths[:-1], initial=0)
    has_classes = estimator.__sklearn_tags__().estimator_type == "classifier"
    reading = [
        graph.add(_read_own_target, *own, has_classes, worker=worker)
        for *own, worker in zip(*columns, starts, workers, strict=True)
    ]
    outcomes, counting = graph.submit(
        reading, [graph.add(_count_classes, part, priority=1) for part in reading]
    )
    by_partition: list[_ClassCounts] = client.gather(counting)

    # A summary with one weighted row for each label in each partition has the same
    # classes and class weights as the whole of y. Weightless rows are added so that
    # the estimator does not warn that most rows have a class of their own.
    seen, totals, counts = map(np.concatenate, zip(*by_partition, strict=True))
    n_padded = min(2 * len(seen), sum(lengths))
    summary, costs = estimator._read_target(
        np.resize(seen, n_padded), np.pad(totals, (0, n_padded - len(seen))), n_padded
    )
    common = summary._replace(values=summary.values[:0], weights=None)
    if given["exposure"] is not None:
        if not counts.any():
            raise ValueError("exposure is zero in every row that has a weight.")
        common = common._replace(task=Rates(1))
    ends = np.cumsum([len(counted.labels) for counted in by_partition])

    graph = Graph(client)
    recodings = np.split(summary.values, ends)[:-1]
    (parts,) = graph.submit(
        [
            graph.add(_as_target, part, codes, common, worker=worker)
            for part, codes, worker in zip(outcomes, recodings, workers, strict=True)
        ]
    )
    is_weighed = np.asarray(summary.weights)[: len(seen)] > 0
    return Targets(parts, common, costs, int(counts[is_weighed].sum()))


def _aligned(
    client: Client, graph: Graph, column: Any, wanted: list[int], name: str
) -> list[Any]:
    if not isinstance(column, Partitions):
        return [column] * len(wanted)
    lengths = client.gather(column.lengths)
    if sum(lengths) != sum(wanted):
        raise ValueError(f"{name} has {sum(lengths)} rows, but X has {sum(wanted)}.")
    return list(cut_like(graph, column.parts, lengths, wanted))


def _read_own_target(
    y: Any, sample_weight: Any, exposure: Any, first_row: int, has_classes: bool
) -> _OwnTarget:
    weights = read_weights(sample_weight, len(y))
    if not has_classes:
        values: NDArray[Any] = read_numbers(y, len(y)).ravel()
        if exposure is not None:
            counts = Target(Rates(1), values, weights)
            _, values, weights, _ = over_exposure(counts, exposure, first_row)
        return _OwnTarget(values, weights, None)
    (classes,), codes = encode_labels(y, len(y))
    return _OwnTarget(codes.ravel(), weights, classes)


def _count_classes(outcomes: _OwnTarget) -> _ClassCounts:
    """Count by class. A regression's rows are all counted under one label."""
    codes, weights, labels = outcomes
    if labels is None:
        codes, labels = np.zeros(len(codes), np.uint8), np.zeros(1)
    weighed = codes if weights is None else codes[weights > 0]
    totals = np.bincount(codes, weights).astype(np.float64)
    return _ClassCounts(labels, totals, np.bincount(weighed, minlength=len(labels)))


def _as_target(outcomes: _OwnTarget, codes: NDArray[Any], common: Target) -> Target:
    values, weights, _ = outcomes
    if isinstance(common.task, Classification):
        values = codes.take(values)
    if common.task.class_weights is not None:
        of_class = common.task.class_weights[0].take(values)
        weights = of_class if weights is None else weights * of_class
    return common._replace(values=values, weights=weights)
