"""A forest as versioned plain data and flat arrays, and back."""

from typing import Any

from cartrs._model._forest import FittedForest, KeptTargets
from cartrs._model._storage._classes import read_classes
from cartrs._model._storage._state import (
    SavedModel,
    check_types,
    check_version,
    read_columns,
    read_task,
    write_model,
)
from cartrs._model._storage._tree import read_packed
from cartrs._model._storage._types import Count


class _SavedForest(SavedModel):
    n_rows: Count
    kept_targets: list[dict[str, Any]] | None
    forest: dict[str, Any]


def forest_to_state(model: FittedForest) -> dict[str, Any]:
    """Take everything that `forest_from_state` needs to rebuild the model."""
    kept = model.kept_targets
    return write_model(model) | {
        "n_rows": model.n_rows,
        "kept_targets": None if kept is None else [each._asdict() for each in kept],
        "forest": model._forest.packed(),
    }


def forest_from_state(state: Any) -> FittedForest:
    """Rebuild a forest."""
    check_version(state)
    saved = check_types(state, _SavedForest, "kept_targets", "forest")
    fields, classes = read_columns(saved), read_classes(saved.classes)
    forest = read_packed(saved.forest, fields["schema"], list(map(len, classes)))
    task = read_task(saved, classes, forest.n_outputs)
    if saved.kept_targets is not None:
        kept = (KeptTargets(**each) for each in saved.kept_targets)
        fields["kept_targets"] = tuple(kept)
    return FittedForest(forest, task=task, n_rows=saved.n_rows, **fields)._trimmed()
