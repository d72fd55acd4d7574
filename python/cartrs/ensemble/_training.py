"""What is learned by sending a forest's own training rows through its trees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._matrix import Matrix
from cartrs._data._weights import weigh_rows
from cartrs._fit._sampling import Sampling
from cartrs._model._forest import FittedForest, KeptTargets
from cartrs._model._task import Target
from cartrs._report import Report
from cartrs._warnings import warn
from cartrs.ensemble._batches import Batch, latest_sampling


class Training(NamedTuple):
    """Some trees, with the rows that they were fitted to. A sparse table is by row."""

    forest: _core.Forest
    sampling: Sampling
    table: Matrix
    target: Target


class OutOfBag(NamedTuple):
    """Each training row's prediction by the trees that never drew it."""

    # Of shape (n_rows, n_outputs, n_values).
    values: NDArray[np.float64]
    # The position of each row's class in each output. Empty for a regressor.
    classes: NDArray[np.uint32]
    errors: NDArray[np.float64]


def _last_trees(
    model: FittedForest, sampling: Sampling, table: Matrix, target: Target
) -> Training:
    trees = [model._forest[position] for position in range(-len(sampling.seeds), 0)]
    return Training(_core.Forest(trees), sampling, table, target)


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
    # Class weights are in the chances of the draw already, but priors are not.
    if factors and getattr(batches[-1].prototype, "priors", None) is not None:
        codes = target.values.astype(np.uint32, copy=False).reshape(1, -1)
        weights = weigh_rows(factors, codes, weights)
    return _last_trees(model, sampling, table, target._replace(weights=weights))


def predict_out_of_bag(training: Training, n_jobs: int | None) -> OutOfBag:
    """Average each row's trees, and find the loss after each tree."""
    values, classes, n_unscored, errors = _core.out_of_bag_scores(training, n_jobs)
    if n_unscored:
        warn(
            f"Some inputs do not have OOB scores: every tree drew {n_unscored:,} of "
            "the rows, whose predictions are left at zero. Use more trees."
        )
    shape = training.sampling.n_rows, len(training.target.task.widths), -1
    return OutOfBag(values.reshape(shape), classes.reshape(shape[0], -1), errors)


def rank_features(
    training: Training, names: Sequence[str], n_jobs: int | None
) -> Report:
    """Report each feature's permutation importance, largest first."""
    means, errors = _core.out_of_bag_importances(training, n_jobs)
    ranked = np.argsort(np.negative(means), kind="stable").tolist()
    return Report(
        {"feature": names[i], "importance": means[i], "std_error": errors[i]}
        for i in ranked
    )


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
    targets = np.array(target.by_output, np.float64, order="C").ravel()
    weights = sampling.weights if sampling.n_draws is None else None
    return tuple(
        KeptTargets(starts, rows, targets, weights) for starts, rows in by_tree
    )
