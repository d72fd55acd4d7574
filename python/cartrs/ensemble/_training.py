"""A forest's trees, paired again with the rows that they were fitted to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cartrs import _core
from cartrs._data._matrix import Matrix, table_shape
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._weights import read_weights, weigh_classes, weigh_rows
from cartrs._fit._sampling import Sampling, checksum
from cartrs._model._exposure import as_rates
from cartrs._model._forest import FittedForest, KeptTargets
from cartrs._model._task import Target
from cartrs._warnings import warn
from cartrs.ensemble._batches import UNKNOWN_SAMPLE, Batch, latest_sampling

# Enough to notice rows that are out of order, at a small part of a prediction's cost.
_TREES_TO_CHECK = 8


class Training(NamedTuple):
    """Some trees, with the rows that they were fitted to. A sparse table is by row."""

    forest: _core.Forest
    sampling: Sampling
    table: Matrix
    target: Target


def _last_trees(
    model: FittedForest, sampling: Sampling, table: Matrix, target: Target
) -> Training:
    trees = [model._forest[position] for position in range(-len(sampling.seeds), 0)]
    return Training(_core.Forest(trees), sampling, table, target)


def read_again(
    model: FittedForest, batch: Batch, data: tuple[Any, ...], n_jobs: int | None
) -> tuple[Batch, Matrix, Target]:
    """Check the batch's X, y, sample_weight and exposure, and restore its weights."""
    (X, y, sample_weight, exposure), sampling = data, batch.sampling
    if batch.target_checksum is None:
        raise ValueError(f"No row is known to be out of bag, since {UNKNOWN_SAMPLE}.")
    if sampling.n_draws is None:
        raise ValueError("No row is out of bag, since the fit had bootstrap=False.")
    warn_of_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
    table = model.schema.read(X, n_jobs)
    n_rows, _ = table_shape(table)
    advice = "Pass the data that the forest was fitted on, in the same order."
    if n_rows != sampling.n_rows:
        raise ValueError(
            f"X has {n_rows:,} rows, and the training table had "
            f"{sampling.n_rows:,}. {advice}"
        )
    weights = read_weights(sample_weight, n_rows)
    target = model.task.read(y, weights, n_rows)
    if exposure is not None and weights is None and sampling.weights is not None:
        # A row without weight may have events and no exposure.
        target = target._replace(weights=np.sign(sampling.weights))
    target = as_rates(target, exposure)
    if checksum(target.values) != batch.target_checksum:
        name = "y" if exposure is None else "y over exposure"
        raise ValueError(f"{name} differs from the training targets. {advice}")
    if batch.lacks_weights or weights is not None:
        if not _has_priors(batch) and (
            model.task.class_weights or exposure is not None
        ):
            weights = target.weights
        if weights is None or checksum(weights) != batch.weights_checksum:
            fault = "is missing" if sample_weight is None else "differs from the fit's"
            raise ValueError(f"sample_weight {fault}. {advice}")
        sampling = sampling._replace(weights=weights)
    if not _refills_leaves(model, sampling, table, n_jobs):
        raise ValueError(f"X differs from the training table. {advice}")
    return batch._replace(sampling=sampling), table, target


def _has_priors(batch: Batch) -> bool:
    return getattr(batch.prototype, "priors", None) is not None


def _refills_leaves(
    model: FittedForest, sampling: Sampling, table: Matrix, n_jobs: int | None
) -> bool:
    """Whether the rows that the last trees drew still fill their leaves as they did.

    This recognises the training table, of which the forest keeps no record.
    """
    last = sampling._replace(seeds=sampling.seeds[-_TREES_TO_CHECK:])
    for position, drawn in enumerate(last.rows(), -len(last.seeds)):
        tree = model._untrimmed_tree(position)
        leaves = _core.Forest([tree._tree]).apply(table, n_jobs)[np.unique(drawn)]
        fitted = np.where(tree.nodes.feature < 0, tree.nodes.n_node_samples, 0)
        # There may be more, since a fit leaves out a class whose prior is zero.
        if (np.bincount(leaves, minlength=len(fitted)) < fitted).any():
            return False
    return True


def out_of_bag_training(
    model: FittedForest, batches: Sequence[Batch], table: Matrix, target: Target
) -> Training:
    """Take the trees that drew their samples from this table, and weigh its rows."""
    sampling = latest_sampling(batches)
    if (n_trees := len(sampling.seeds)) < model.n_trees:
        warn(
            f"Out-of-bag results use only the last {n_trees:,} of {model.n_trees:,} "
            "trees, since the others drew from other rows, or in another way."
        )
    weights, factors = sampling.weights, model.task.class_weights
    # Class weights are in the chances of the draw already, but priors and the
    # balancing of each sample are not.
    if factors and _has_priors(batches[-1]):
        codes = target.values.astype(np.uint32, copy=False).reshape(1, -1)
        weights = weigh_rows(factors, codes, weights)
    elif batches[-1].balances_samples:
        codes = target.by_output
        factors = weigh_classes("balanced", model.task.classes, codes, weights)
        weights = weigh_rows(factors, codes, weights)
    return _last_trees(model, sampling, table, target._replace(weights=weights))


def keep_targets(
    model: FittedForest,
    sampling: Sampling,
    table: Matrix,
    target: Target,
    n_jobs: int | None,
) -> tuple[KeptTargets, ...]:
    """Sort the training rows into the leaves of the trees that ``sampling`` grew."""
    by_tree = _core.leaf_rows(_last_trees(model, sampling, table, target), n_jobs)
    # A copy, since the caller's y may change later.
    targets = np.array(target.by_output, np.float64, order="C")
    if sampling.weights is not None:  # No leaf holds a row of no weight.
        targets[:, sampling.weights == 0] = 0
    targets = targets.ravel()
    weights = sampling.weights if sampling.n_draws is None else None
    return tuple(
        KeptTargets(starts, rows, targets, weights) for starts, rows in by_tree
    )
