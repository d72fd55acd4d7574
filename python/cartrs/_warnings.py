"""Warnings that point at the caller's line."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the first frame outside cartrs, whichever method led here."""
    frame, level = inspect.currentframe(), 1
    while frame and str(frame.f_globals.get("__package__")).startswith("cartrs"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
