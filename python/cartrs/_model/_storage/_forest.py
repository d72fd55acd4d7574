"""A forest as versioned plain data and flat arrays, and back."""

from typing import Any

from cartrs._model._forest import FittedForest
from cartrs._model._storage._classes import read_classes
from cartrs._model._storage._kept_targets import read_kept_targets, write_kept_targets
from cartrs._model._storage._state import (
    SavedModel,
    check_types,
    check_version,
    read_columns,
    read_task,
    write_model,
)
from cartrs._model._storage._tree import read_packed
from cartrs._model._storage._types import Count, require


class _SavedForest(SavedModel):
    n_rows: Count
    kept_targets: dict[str, Any] | None
    forest: dict[str, Any]


def forest_to_state(model: FittedForest) -> dict[str, Any]:
    """Take everything that `forest_from_state` needs to rebuild the model."""
    kept = model.kept_targets
    return write_model(model) | {
        "n_rows": model.n_rows,
        "kept_targets": kept and write_kept_targets(kept, model.n_outputs),
        "forest": model._forest.packed(),
    }


def forest_from_state(state: Any) -> FittedForest:
    """Rebuild a forest, or raise a ValueError that names what is wrong."""
    check_version(state)
    saved = check_types(state, _SavedForest, "kept_targets", "forest")
    fields, classes = read_columns(saved), read_classes(saved.classes)
    forest = read_packed(saved.forest, fields["schema"], list(map(len, classes)))
    task = read_task(saved, classes, forest.n_outputs)
    if saved.kept_targets is not None:
        require(not classes, "kept_targets must be absent from a model with classes")
        fields["kept_targets"] = read_kept_targets(saved.kept_targets, forest)
    return FittedForest(forest, task=task, n_rows=saved.n_rows, **fields)._trimmed()
