"""A forest of the trees that a caller assigns to ``estimators_``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cartrs._model._survival import refuse_survival
from cartrs.ensemble._batches import Batch, source_of
from cartrs.ensemble._merging import (
    MismatchError,
    Terms,
    as_forest,
    common_schema,
    merge,
)
from cartrs.ensemble._model import ForestModel
from cartrs.tree._base import BaseTree


def gather(
    trees: Sequence[Any], needs_classes: bool, keeps_targets: bool
) -> tuple[ForestModel, tuple[Batch, ...]]:
    """Check the trees, and give their forest and a batch for each."""
    if not trees:
        raise ValueError("estimators_ needs at least one tree.")
    parts, batches = [], []
    for tree in trees:
        _check_tree(tree, needs_classes)
        batch, kept = source_of(tree)
        part = replace(as_forest(tree.model_), n_rows=batch.sampling.n_rows)
        parts.append(replace(part, kept_targets=kept if keeps_targets else None))
        batches.append(batch)
    try:
        schema = common_schema(list(map(Terms.of_model, parts)))
    except MismatchError as reason:
        raise ValueError(f"These trees cannot make one forest: {reason}.") from None
    return ForestModel._of(merge(parts, schema)._trimmed()), tuple(batches)


def _check_tree(tree: Any, needs_classes: bool) -> None:
    if not isinstance(tree, BaseTree):
        kind = f"{type(tree).__module__.partition('.')[0]}.{type(tree).__name__}"
        raise TypeError(f"estimators_ takes fitted cartrs trees, not {kind}.")
    task = tree._fitted_model().task
    refuse_survival(task, "estimators_", "No forest predicts survival.")
    if bool(task.classes) != needs_classes:
        raise TypeError(f"This forest cannot hold a {task.name} tree.")
