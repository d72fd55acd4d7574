"""Checks on the arguments that the exports have in common."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np


class ArgumentError(ValueError, TypeError):
    """A bad argument. Code written for scikit-learn may catch either base."""


class TooFewNamesError(ValueError, IndexError):
    """A list of names that ends early, which is an IndexError in scikit-learn."""


def require(holds: bool, name: str, value: object, expected: str) -> None:
    if not holds:
        raise ArgumentError(f"{name} must be {expected}, got {value!r}")


def check_count(name: str, value: object, minimum: int = 0) -> None:
    holds = value is None or (isinstance(value, Integral) and int(value) >= minimum)
    require(holds, name, value, f"an integer of at least {minimum}, or None")


def check_output(output: object, n_outputs: int) -> None:
    holds = isinstance(output, Integral) and 0 <= int(output) < n_outputs
    require(holds, "output", output, f"from 0 to {n_outputs - 1}, to pick one output")


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        require(isinstance(value, bool | np.bool_), name, value, "True or False")


def as_list(name: str, value: Collection[Any]) -> list[Any]:
    is_list = isinstance(value, Collection) and not isinstance(value, str | Mapping)
    require(is_list and getattr(value, "ndim", 1) > 0, name, value, "a list or array")
    return list(value)
