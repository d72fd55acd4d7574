"""What sets a loaded model apart: it needs only the columns that it asks about."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from cartrs._model._fitted import FittedModel

_Model = TypeVar("_Model", bound=FittedModel)

# Marks the pickle of a model that `load` made, so that its copy takes the same tables.
_IS_LOADED = "is_loaded"


def needing_few(model: _Model) -> _Model:
    """Let a table have extra columns, and lack those that no tree asks about."""
    needed = tuple(model._engine.usage())
    return replace(model, schema=replace(model.schema, needed=needed))


def pickled(model: _Model, write: Callable[[_Model], dict[str, Any]]) -> dict[str, Any]:
    """Take a model's state for a pickle."""
    return write(model) | ({} if model.schema.needed is None else {_IS_LOADED: True})


def unpickled(state: Any, read: Callable[[Any], _Model]) -> _Model:
    """Rebuild a model from what `pickled` took."""
    is_loaded = isinstance(state, dict) and state.pop(_IS_LOADED, False)
    return needing_few(read(state)) if is_loaded else read(state)
