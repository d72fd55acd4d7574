"""Labels as strict JSON data, and back, with their types and values intact."""

import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

_MICROSECOND = timedelta(microseconds=1)
# Beyond this, many JSON readers round an integer.
_SAFE_INTEGER = 2**53

# Each type's tag, and its conversions to and from text. A datetime is also a date.
_TAGGED: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "int": (int, str, int),
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "microseconds": (
        timedelta,
        lambda label: str(label // _MICROSECOND),
        lambda text: int(text) * _MICROSECOND,
    ),
}


def label_to_state(label: Any) -> Any:
    """Write a label as itself if JSON holds it exactly, or else as ``{type: text}``."""
    if isinstance(label, np.generic):
        label = label.item()
    if _is_plain(label):
        return label
    for tag, (label_type, write, _) in _TAGGED.items():
        if isinstance(label, label_type):
            return {tag: write(label)}
    raise TypeError(f"The label {label!r} is of a type that cannot be saved.")


def label_from_state(state: Any) -> Any:
    """Read what `label_to_state` wrote, or raise ValueError."""
    if _is_plain(state):
        return state
    try:
        ((tag, text),) = state.items()
        if isinstance(text, str):
            return _TAGGED[tag][2](text)
    except (ArithmeticError, AttributeError, KeyError, ValueError):
        pass
    raise ValueError(f"{state!r:.80} is not a saved label.")


def _is_plain(label: Any) -> bool:
    if isinstance(label, float):
        return math.isfinite(label)
    if isinstance(label, int):
        return abs(label) <= _SAFE_INTEGER
    return isinstance(label, str)
