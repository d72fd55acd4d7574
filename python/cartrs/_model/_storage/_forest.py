"""A forest as versioned plain data and flat arrays, and back."""

import os
from typing import Any

from cartrs._model._forest import FittedForest
from cartrs._model._storage._binary import to_binary
from cartrs._model._storage._classes import read_classes, write_classes
from cartrs._model._storage._files import naming_file, replace_file
from cartrs._model._storage._kept_targets import read_kept_targets, write_kept_targets
from cartrs._model._storage._state import (
    SavedModel,
    check_types,
    check_version,
    read_columns,
    read_constraints,
    read_task,
    write_model,
)
from cartrs._model._storage._tree import read_packed
from cartrs._model._storage._types import Count, require


class _SavedForest(SavedModel):
    n_rows: Count
    kept_targets: dict[str, Any] | None
    forest: dict[str, Any]


def save_forest(model: FittedForest, path: str | os.PathLike[str]) -> None:
    """Write a forest. If that fails, any file at ``path`` stays as it was."""
    classes = {"classes": list(map(write_classes, model.task.classes)) or None}
    with naming_file("save", path) as name:
        replace_file(name, to_binary(forest_to_state(model) | classes))


def forest_to_state(model: FittedForest) -> dict[str, Any]:
    """Take everything that `forest_from_state` needs to rebuild the model."""
    kept = model.kept_targets
    constraints = {"priors": model.priors, "monotonic_cst": model.monotonic_cst}
    return write_model(model) | {
        **{name: each for name, each in constraints.items() if each is not None},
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
    fields |= read_constraints(saved, task)
    if saved.kept_targets is not None:
        require(not classes, "kept_targets must be absent from a model with classes")
        fields["kept_targets"] = read_kept_targets(saved.kept_targets, forest)
    return FittedForest(forest, task=task, n_rows=saved.n_rows, **fields)._trimmed()
