"""Importing the optional packages that some exports need."""

import sys
from typing import Any


def import_extra(module: str, *, extra: str, purpose: str = "This export") -> Any:
    """Import `module`, or say which of cartrs's extras would install it."""
    try:
        __import__(module)  # As the statement would, so that hooks on it apply.
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"{purpose} requires {package}: pip install 'cartrs[{extra}]'"
        ) from error
    return sys.modules[module]
