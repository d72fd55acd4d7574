"""A forest on a table too large for one worker: only each tree's sample is gathered.

Rows are drawn by their positions, which needs no table. The trees break ties and pool
levels by the statistics of all partitions, as they do in a local fit.
"""

from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from dask.distributed import Client, Future
from dask.task_spec import TaskRef
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._weights import Weights
from cartrs._fit._forest import as_forest_model
from cartrs._fit._growth import Growth
from cartrs._fit._problem import Problem
from cartrs._fit._sampling import Sampling, checksum
from cartrs._model._task import Target
from cartrs.distributed._budget import (
    Table,
    choose_budget,
    count_gathered_rows,
    list_threads,
)
from cartrs.distributed._bundles import Bundle, Grown, join_bundles, watch_trees
from cartrs.distributed._graph import Graph
from cartrs.distributed._partitions import Data, Partitions
from cartrs.distributed._refusals import (
    check_own_column,
    count_columns,
    is_sparse,
    list_local_options,
)
from cartrs.distributed._rounds import take_inventory
from cartrs.distributed._rows import Dense, Piece, Rows, stack_run
from cartrs.distributed._shards import Shards, group_partitions, make_shards
from cartrs.distributed._steps import aligned
from cartrs.distributed._trees import grow_tree

if TYPE_CHECKING:
    from cartrs.ensemble._fitting import FittableForest
    from cartrs.ensemble._model import ForestModel

# A row's weight as it came and once joined, and the engine's table of chances.
_WEIGHED_ROW_BYTES = 32
# For each tree: its distinct rows in order, and how often it drew each.
_Draws: TypeAlias = list[tuple[NDArray[np.int32], NDArray[np.intp]]]


class _Plan(NamedTuple):
    """What all the trees share. The problem has no rows."""

    problem: Problem
    balances_samples: bool
    n_rows: int
    n_jobs: int


def check_samples(
    client: Client, forest: "FittableForest", data: Data, table: Table
) -> None:
    """Refuse, as far as can be told without reading the table, what needs it whole."""
    given = forest.get_params(deep=False)
    has_exposure = data.exposure is not None
    has_sample_weight = data.sample_weight is not None
    needs = {
        "bootstrap=False": not forest.bootstrap,
        "sparse X": is_sparse(data.X),
        "several outputs": data.y.ndim == 2 and count_columns(data.y) > 1,
        "both exposure and sample_weight": has_exposure and has_sample_weight,
        "oob_score": forest.oob_score,
        "keep_targets": forest._keeps_targets,
        "priors": given.get("priors") is not None,
        "loss_matrix": given.get("loss_matrix") is not None,
    }
    if refused := [name for name, is_used in needs.items() if is_used]:
        raise table.refusal(f"with {', '.join(refused)}")
    share = forest.max_samples
    has_weights = has_sample_weight or forest.class_weight not in (
        None,
        "balanced_subsample",
    )
    needed = table.n_rows * _WEIGHED_ROW_BYTES
    if (has_weights or has_exposure) and needed > table.room:
        raise table.refusal(
            "with sample_weight, class_weight or exposure, which take "
            f"{needed / 1e6:,.0f} MB"
        )
    if isinstance(share, Integral):
        _check_draws(client, table, int(share))
    elif share is None or not has_weights:  # Or else it is a share of their sum.
        _check_draws(client, table, int(min(share or 1, 1) * table.n_rows))


def _check_draws(client: Client, table: Table, n_draws: int) -> None:
    most = count_gathered_rows(client, table.n_features)
    if n_draws > most:
        raise table.refusal(f"unless max_samples draws at most {most:,} rows a tree")


def grow_from_samples(
    client: Client,
    forest: "FittableForest",
    data: Data,
    loaded: dict[str, Partitions],
    table: Table,
    seed: int,
    earlier: "ForestModel | None",
) -> Grown:
    """Grow the trees that the forest lacks. This empties ``loaded``."""
    check_own_column(data.X, data.y)
    shards = make_shards(client, forest, data, loaded)
    parts, target, costs, n_weighed_rows = shards.targets
    growth = forest._growth(n_weighed_rows, shards.schema)
    problem = Problem(np.empty((0, 0)), shards.schema, target, costs, growth, None)
    schema = forest._schema_for_all(problem, earlier)

    graph = Graph(client)
    summing: TaskRef | int = 0
    for part, worker in zip(parts, shards.workers, strict=True):
        summing = graph.add(_add_to_checksum, part, summing, worker=worker)
    owns = [graph.add(_take_weights, part) for part in parts]
    ((inventory, weights, target_checksum),) = graph.submit(
        [take_inventory(graph, shards), graph.add(_join_weights, *owns), summing]
    )
    chances = aligned(weights.result())
    sizes = chances if data.exposure is None else None
    sampling = forest._plan_sampling(seed, earlier, table.n_rows, chances, sizes)
    assert sampling.n_draws is not None
    _check_draws(client, table, sampling.n_draws)
    if _core.pools_by_evidence(inventory.result()) and growth.min_level_count is None:
        growth = _settle_pooling(client, forest, shards, growth, table)

    plan = _Plan(
        problem._replace(growth=growth),
        forest._balances_samples,
        table.n_rows,
        forest.n_jobs or 1,
    )
    with watch_trees(forest, len(sampling.seeds)) as show:
        bundles = _grow_trees(client, shards, plan, sampling, inventory, weights, show)
    batch = forest._as_batch(sampling, growth, target_checksum.result())
    finished = forest._complete(
        join_bundles(bundles), [batch], problem, earlier, schema
    )
    return Grown(*finished, batch)


def _settle_pooling(
    client: Client,
    forest: "FittableForest",
    shards: Shards,
    growth: Growth,
    table: Table,
) -> Growth:
    """Pool no levels, if that would leave the whole table's root nothing to split."""
    if refused := list_local_options(forest.estimator.set_params(splitter="best")):
        raise table.refusal(
            f"with {', '.join(refused)} and a column of many levels, unless "
            "min_level_count is a number"
        )
    stump = growth._replace(splitter="best", max_depth=1, max_features=table.n_features)
    budget = choose_budget(client, shards.targets.n_rows, table.n_features, 1)
    has_cut = grow_tree(client, [shards], stump, budget, forest.n_jobs or 1) is not None
    return growth if has_cut else growth._replace(min_level_count=1)


def _grow_trees(
    client: Client,
    shards: Shards,
    plan: _Plan,
    sampling: Sampling,
    inventory: Future,
    weights: Future,
    show: Callable[[float], None],
) -> list[Bundle]:
    """Grow a bundle on each thread at a time, since all samples may not fit at once."""
    most_rows = count_gathered_rows(client, len(shards.schema.columns))
    most_trees = max(1, most_rows // (sampling.n_draws or 1))
    starts = [0, *accumulate(shards.lengths[:-1])]
    inputs = list(zip(shards.tables, shards.targets.parts, starts, strict=True))
    bundles: list[Bundle] = []
    waiting = sampling.seeds
    while len(waiting):
        threads = list_threads(client)[: len(waiting)]
        seeds, waiting = np.split(waiting, [most_trees * len(threads)])
        graph, growing = Graph(client), []
        groups = list(group_partitions(client, shards, inputs, most_rows))
        shared = graph.add(_share_plan, plan)
        for own, thread in zip(
            np.array_split(seeds, len(threads)), threads, strict=True
        ):
            unweighed = sampling._replace(seeds=own, weights=None)
            draws = graph.add(_draw, unweighed, weights, worker=thread)
            # Each group of partitions serves every bundle before the next group
            # starts, so that a table spilled to disk is read back only once.
            pieces = [
                graph.add(_take_drawn, draws, *group, worker=worker, priority=-turn)
                for turn, (worker, group) in enumerate(groups)
            ]
            arguments = shared, inventory, own.tolist(), *pieces
            growing.append(graph.add(_grow_drawn, *arguments, worker=thread))
        bundles += graph.compute(growing)
        show(len(sampling.seeds) - len(waiting))
    return bundles


def _add_to_checksum(target: Target, before: int) -> int:
    return checksum(target.values, before)


def _take_weights(target: Target) -> Weights | None:
    return target.weights


def _join_weights(*parts: Weights) -> Weights | None:
    return None if parts[0] is None else np.concatenate(parts)


def _share_plan(plan: _Plan) -> _Plan:
    return plan


def _draw(sampling: Sampling, weights: Weights | None) -> _Draws:
    drawn = aligned(sampling._replace(weights=weights)).rows()
    return [np.unique(rows, return_counts=True) for rows in drawn]


def _take_drawn(draws: _Draws, *inputs: Any) -> dict[int, Piece]:
    """Take a piece from each partition, given as its table, target and first row."""
    triples = (inputs[start : start + 3] for start in range(0, len(inputs), 3))
    return {
        start: _take_piece(draws, table, target, start)
        for table, target, start in triples
    }


def _take_piece(draws: _Draws, table: Dense, target: Target, first_row: int) -> Piece:
    """Take each tree's rows, with their counts for weights."""
    ends = first_row, first_row + len(target.values)
    spans = [slice(*rows.searchsorted(np.array(ends, rows.dtype))) for rows, _ in draws]
    own = [
        (rows[at], counts[at]) for (rows, counts), at in zip(draws, spans, strict=True)
    ]
    positions, counts = zip(*own, strict=True)
    piece = Piece.of(Rows(table, target), [rows - first_row for rows in positions])
    counted = piece.rows.target._replace(weights=np.concatenate(counts, dtype=float))
    return piece._replace(rows=piece.rows._replace(target=counted))


def _grow_drawn(
    plan: _Plan, inventory: bytes, seeds: Sequence[int], *sent: dict[int, Piece]
) -> Bundle:
    by_first_row = ChainMap(*sent)
    pieces, trees = [by_first_row[start] for start in sorted(by_first_row)], []
    for position, seed in enumerate(seeds):
        table, target = stack_run(pieces, position)
        growth = plan.problem.growth._replace(seed=seed)
        own = plan.problem._replace(table=table, target=target, growth=growth)
        grown = _core.grow_drawn(own, plan.balances_samples, inventory, plan.n_jobs)
        trees.append(grown["forest"][0])
    model = as_forest_model(grown, plan.problem, plan.n_rows)
    return Bundle.of(replace(model, _forest=_core.Forest(trees)))
