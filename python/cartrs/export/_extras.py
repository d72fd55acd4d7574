"""Importing the optional packages that some features need."""

import sys
from typing import Any


def import_extra(module: str, *, purpose: str, install: str | None = None) -> Any:
    """Import `module`, or say what to give pip: `install`, or else its own name."""
    try:
        __import__(module)  # As the statement would, so that hooks on it apply.
    except ImportError as error:
        raise ImportError(
            f"{purpose} requires {module}: pip install {install or module}"
        ) from error
    return sys.modules[module]
