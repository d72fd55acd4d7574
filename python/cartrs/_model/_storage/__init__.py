"""Saving and loading. A tree's file is JSON, and a forest's is binary."""

import os
from typing import Any

from cartrs._model._forest import FittedForest
from cartrs._model._storage._binary import from_binary, is_binary, to_binary
from cartrs._model._storage._classes import write_classes
from cartrs._model._storage._files import read_file, replace_file
from cartrs._model._storage._forest import forest_from_state, forest_to_state
from cartrs._model._storage._json import from_json, to_json
from cartrs._model._storage._loaded import needing_few, pickled, unpickled
from cartrs._model._storage._state import from_state, to_state, write_tree_model
from cartrs._model._storage._tree import write_nodes
from cartrs._model._tree import FittedTree

__all__ = [
    "forest_from_state",
    "forest_to_state",
    "from_state",
    "load",
    "pickled",
    "save",
    "to_state",
    "unpickled",
]


def save(model: FittedTree | FittedForest, path: str | os.PathLike[str]) -> None:
    """Write a model. If that fails, any file at ``path`` stays as it was."""
    path = os.fspath(path)
    classes: dict[str, Any] = {
        "classes": list(map(write_classes, model.task.classes)) or None
    }
    try:
        if isinstance(model, FittedForest):
            content = to_binary(forest_to_state(model) | classes)
        else:
            nodes = {"tree": write_nodes(model._tree)}
            content = to_json(write_tree_model(model) | nodes | classes)
        replace_file(path, content)
    except ValueError as error:
        raise ValueError(f"Cannot save {path}: {error}") from None


def load(path: str | os.PathLike[str]) -> FittedTree | FittedForest:
    """Read what `save` wrote, or raise a ValueError that names the file and fault."""
    path = os.fspath(path)
    try:
        content = read_file(path)
        is_forest = is_binary(content)
        state = from_binary(content) if is_forest else from_json(content)
        del content  # As large as the model that is about to be built.
        if is_forest:
            return needing_few(forest_from_state(state))
        return needing_few(from_state(state))
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {error}") from None
