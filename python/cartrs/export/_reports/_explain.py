"""Each row's path through a tree, in words."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._model._survival import Survival
from cartrs._model._tree import FittedTree
from cartrs._report import Listing, TextColumn
from cartrs.export._reports._entries import entry_reader
from cartrs.export._reports._steps import Narrator, Step
from cartrs.export._subject import choose_target
from cartrs.export._wording._names import data_names, named_outcome, one_line
from cartrs.export._wording._outcomes import (
    Record,
    counted,
    node_outcomes,
    prediction_writer,
    rate_writer,
    survival_phrases,
)

_MOST_STEPS = 5_000_000  # about two gigabytes


class Explanation(str):
    """One row's prediction and the reasons for it, as text that shows as itself.

    Attributes
    ----------
    leaf : int
        The row's leaf, as `apply` gives it.
    prediction : object
        The leaf's class or value; a list if there are several outputs.
    steps : tuple of Step
        The splits from the root down: each one's ``node``, its ``feature``, its
        ``text``, and whether it was ``decided_by`` the "value", a "surrogate" or the
        "default" side.
    """

    leaf: int
    prediction: Any
    steps: tuple[Step, ...]

    def __repr__(self) -> str:
        return str(self)


class Explanations(Listing[Explanation]):
    """A list of explanations that prints as one paragraph for each."""

    shown_at_a_prompt = 10

    def text(self) -> str:
        return "\n\n".join(self)

    def columns(self) -> list[TextColumn]:
        headlines = [each.partition("\n")[0] for each in self]
        paths = ["\n".join(step.text for step in each.steps) for each in self]
        return [
            TextColumn("prediction", headlines, is_words=True),
            TextColumn("because", paths, is_words=True),
        ]


def explain(model: FittedTree, X: Any, target_class: object = None) -> Explanations:
    """Tell each row's path in words, as `Model.explain` describes."""
    target = choose_target(model, target_class)
    entry_at = entry_reader(model.schema, X)
    leaves = model.apply(X)
    paths = _paths(model, leaves)
    outcomes = dict(zip(paths, node_outcomes(model, list(paths)), strict=True))
    headlines = dict(_headlines(model, outcomes, target))
    narrator = Narrator(model, data_names(model))

    explanations = Explanations()
    for row, leaf in enumerate(leaves.tolist()):
        entry_of = partial(entry_at, row)
        steps = tuple(narrator.step(node, left, entry_of) for node, left in paths[leaf])
        lines = [headlines[leaf], *(step.text for step in steps)]
        explanation = Explanation("\n  ".join(lines))
        explanation.leaf, explanation.steps = leaf, steps
        explanation.prediction = outcomes[leaf]["prediction"]
        explanations.append(explanation)
    return explanations


def _paths(
    model: FittedTree, leaves: NDArray[np.intp]
) -> dict[int, list[tuple[int, bool]]]:
    """Map each leaf that a row reached to the splits above it, and the side taken."""
    paths, n_steps = {}, 0
    reached, n_rows = np.unique(leaves, return_counts=True)
    for leaf, count in zip(reached.tolist(), n_rows.tolist(), strict=True):
        paths[leaf] = list(_descend(model, leaf))
        n_steps += count * len(paths[leaf])
        if n_steps > _MOST_STEPS:
            raise ValueError(
                f"These {len(leaves):,} rows take more than {_MOST_STEPS:,} steps "
                "through the tree. Explain fewer rows at a time."
            )
    return paths


def _descend(model: FittedTree, leaf: int) -> Iterator[tuple[int, bool]]:
    right_child = model.nodes.children_right.item
    node = 0
    while node != leaf:
        # In pre-order, the left branch is all that comes before the right child.
        is_left = leaf < right_child(node)
        yield node, is_left
        node = node + 1 if is_left else right_child(node)


def _headlines(
    model: FittedTree, outcomes: dict[int, Record], target: int | None
) -> Iterator[tuple[int, str]]:
    # Digits are chosen among all leaves, so a row reads the same in any batch.
    is_leaf = model.nodes.children_left < 0
    values = model.nodes.value[is_leaf]
    are_classes = bool(model.task.classes)
    write_prediction = prediction_writer(values[..., 0], are_classes)
    if target is not None:
        write_rate = rate_writer(values[..., target])
    elif are_classes:
        predicted = model.node_classes[is_leaf, :, None]
        write_rate = rate_writer(np.take_along_axis(values, predicted, axis=2))
    phrases = {}
    if isinstance(model.task, Survival):
        leaves = np.flatnonzero(is_leaf).tolist()
        phrases = dict(zip(leaves, survival_phrases(model, leaves), strict=True))
    for leaf, outcome in outcomes.items():
        prediction = phrases.get(leaf) or named_outcome(
            model, write_prediction(outcome["prediction"])
        )
        is_about_another = target is not None and target != model.node_classes[leaf, 0]
        if are_classes and not is_about_another:
            prediction += f" with probability {write_rate(outcome['weighted_rate'])}"
        if model.loss_matrix is not None:
            prediction += ", for the least expected loss"
        if target is not None and is_about_another:
            label, rate = list(outcome["probabilities"].items())[target]
            prediction += f"; {one_line(label)} has probability {write_rate(rate)}"
        rows = counted(outcome["rows"], "training row")
        yield leaf, f"Predicted {prediction} (leaf {leaf}, {rows})"
