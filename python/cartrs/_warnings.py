"""Warnings that point at the caller's line."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Held: TypeAlias = list[tuple[str, type[Warning]]]
_held: ContextVar[Held | None] = ContextVar("held_warnings", default=None)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the first frame outside cartrs, whichever method led here."""
    if (held := _held.get()) is not None:
        held.append((message, category))
        return
    frame, level = inspect.currentframe(), 1
    while frame and str(frame.f_globals.get("__package__")).startswith("cartrs"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def hold_warnings() -> Iterator[Held]:
    """Collect this thread's warnings, for a caller who is in another process."""
    held: Held = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)
