"""Saving and loading. A JSON file and a pickle differ only in the tree's form."""

import os

from cartrs._model._storage._classes import write_classes
from cartrs._model._storage._files import read_file, replace_file
from cartrs._model._storage._forest import forest_from_state, forest_to_state
from cartrs._model._storage._json import from_json, to_json
from cartrs._model._storage._state import from_state, to_state, write_tree_model
from cartrs._model._storage._tree import write_nodes
from cartrs._model._tree import FittedTree

__all__ = [
    "forest_from_state",
    "forest_to_state",
    "from_state",
    "load",
    "save",
    "to_state",
]


def save(model: FittedTree, path: str | os.PathLike[str]) -> None:
    """Write a model as JSON. If that fails, any file at ``path`` stays as it was."""
    path = os.fspath(path)
    state = write_tree_model(model) | {"tree": write_nodes(model._tree)}
    if model.task.classes:
        state["classes"] = list(map(write_classes, model.task.classes))
    try:
        replace_file(path, to_json(state))
    except ValueError as error:
        raise ValueError(f"Cannot save {path}: {error}") from None


def load(path: str | os.PathLike[str]) -> FittedTree:
    """Read what `save` wrote, or raise a ValueError that names the file and fault."""
    path = os.fspath(path)
    try:
        return from_state(from_json(read_file(path)))
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {error}") from None
