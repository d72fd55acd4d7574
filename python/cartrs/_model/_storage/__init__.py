"""Saving and loading. A tree's file is JSON, and a forest's is binary.

Nothing here imports `_forest` until it meets one, so that a tree loads sooner.
"""

import os

from cartrs._model._fitted import FittedModel
from cartrs._model._storage._classes import write_classes
from cartrs._model._storage._files import naming_file, read_file, replace_file
from cartrs._model._storage._json import from_json, to_json
from cartrs._model._storage._loaded import needing_few, pickled, unpickled
from cartrs._model._storage._state import from_state, to_state, write_tree_model
from cartrs._model._storage._tree import write_nodes
from cartrs._model._tree import FittedTree

__all__ = ["from_state", "load", "pickled", "save", "to_state", "unpickled"]


def save(model: FittedTree, path: str | os.PathLike[str]) -> None:
    """Write a tree. If that fails, any file at ``path`` stays as it was."""
    classes = {"classes": list(map(write_classes, model.task.classes)) or None}
    with naming_file("save", path) as name:
        nodes = {"tree": write_nodes(model._tree)}
        replace_file(name, to_json(write_tree_model(model) | nodes | classes))


def load(path: str | os.PathLike[str]) -> FittedModel:
    """Read a tree or a forest, or raise a ValueError that names the file and fault."""
    with naming_file("load", path) as name:
        content = read_file(name)
        if not _is_binary(content):
            state = from_json(content)
            del content  # As large as the model that is about to be built.
            return needing_few(from_state(state))

        from cartrs._model._storage import _binary, _forest

        state = _binary.from_binary(content)
        del content
        return needing_few(_forest.forest_from_state(state))


def _is_binary(content: bytes) -> bool:
    """Look for the upper half of a safetensors header's length, and its brace."""
    return content[4:9] == b"\0\0\0\0{"
