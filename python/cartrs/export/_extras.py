"""Importing the optional packages that some exports need."""

from importlib import import_module
from typing import Any


def import_extra(module: str, *, extra: str, purpose: str = "This export") -> Any:
    """Import `module`, or say which of cartrs's extras would install it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"{purpose} requires {package}: pip install 'cartrs[{extra}]'"
        ) from error
