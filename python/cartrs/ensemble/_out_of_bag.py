"""Judging a forest on the training rows that each tree left out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._fit._sampling import Sampling
from cartrs._model._task import Target
from cartrs._report import Report
from cartrs._warnings import warn
from cartrs.ensemble._training import Training

# A row that is drawn so many times on average is left out by under 2% of the trees.
_TOO_OFTEN_DRAWN = 4


class OutOfBag(NamedTuple):
    """Each training row's prediction by the trees that never drew it."""

    # Of shape (n_rows, n_outputs, n_values), and NaN for a row that every tree drew.
    values: NDArray[np.float64]
    # The position of each row's class in each output. Empty for a regressor.
    classes: NDArray[np.uint32]
    errors: NDArray[np.float64]
    is_scored: NDArray[np.bool_]


def predict_out_of_bag(training: Training, n_jobs: int | None) -> OutOfBag:
    """Average each row's trees, and find the loss after each tree."""
    values, classes, n_unscored, errors = _core.out_of_bag_scores(training, n_jobs)
    sampling = training.sampling
    values = values.reshape(sampling.n_rows, len(training.target.task.widths), -1)
    # The engine gives zeros for a row that it could not score, but so may the trees.
    has_value = np.asarray(values.any(axis=(1, 2)))
    is_scored = _find_left_out(sampling, has_value, n_unscored)
    if n_unscored:
        values[~is_scored] = np.nan
        warn(
            "Some inputs do not have OOB scores, so their predictions are NaN and the "
            f"scores leave them out. {_explain_unscored(training, is_scored)}"
        )
    return OutOfBag(values, classes.reshape(sampling.n_rows, -1), errors, is_scored)


def _find_left_out(
    sampling: Sampling, is_known: NDArray[np.bool_], n_never: int = 0
) -> NDArray[np.bool_]:
    """Mark the rows that any tree left out, starting from those that are known.

    Samples are drawn again only until ``n_never`` rows remain.
    """
    is_left_out = is_known.copy()
    for seeds in sampling.seeds.reshape(-1, 1):
        if np.count_nonzero(~is_left_out) == n_never:
            break
        (drawn,) = sampling._replace(seeds=seeds).rows()
        is_left_out |= np.bincount(drawn, minlength=sampling.n_rows) == 0
    return is_left_out


def _unscored_classes(target: Target, is_scored: NDArray[np.bool_]) -> list[Any]:
    by_output = zip(target.task.classes, target.by_output, strict=False)
    return [
        label
        for labels, codes in by_output
        for label in labels[np.setdiff1d(codes[~is_scored], codes[is_scored])].tolist()
    ]


def _explain_unscored(training: Training, is_scored: NDArray[np.bool_]) -> str:
    """Say which rows every tree drew, and what would leave them out."""
    _, n_rows, n_draws, weights = training.sampling
    fact = f"Every tree drew {np.count_nonzero(~is_scored):,} of the rows"
    if labels := _unscored_classes(training.target, is_scored):
        fact += f", including all of class {' and '.join(map(repr, labels[:3])):.200}"
        fact += " and others" * (len(labels) > 3)
    share = (
        1 / n_rows if weights is None else weights[~is_scored].mean() / weights.sum()
    )
    if (times := share * (n_draws or 0)) < _TOO_OFTEN_DRAWN:
        return f"{fact}. Use more trees."
    cure = "Lower max_samples"
    if share * n_rows > 2:
        cure = "A row's weight sets its chance of being drawn, so lower max_samples"
        if training.target.task.classes:
            cure += (
                ", or weigh classes after the draw, by priors or "
                'class_weight="balanced_subsample"'
            )
    return (
        f"{fact}. A tree draws each of them about {times:,.0f} times, so more trees "
        f"will hardly help. {cure}."
    )


def rank_features(
    training: Training, names: Sequence[str], n_jobs: int | None
) -> Report:
    """Report each feature's permutation importance, largest first."""
    means, errors = _core.out_of_bag_importances(training, n_jobs)
    if training.target.task.classes:
        none_known = np.zeros(training.sampling.n_rows, np.bool_)
        is_scored = _find_left_out(training.sampling, none_known)
        if _unscored_classes(training.target, is_scored):
            reason = _explain_unscored(training, is_scored)
            warn(f"These importances ignore a class that is never out of bag. {reason}")
    ranked = np.argsort(np.negative(means), kind="stable").tolist()
    return Report(
        {"feature": names[i], "importance": means[i], "std_error": errors[i]}
        for i in ranked
    )
