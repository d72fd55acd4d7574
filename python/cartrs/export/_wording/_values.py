"""A column's values as the user would write them, with nothing rounded."""

import re
from datetime import datetime
from fractions import Fraction
from typing import Any

import numpy as np

from cartrs._data._column import TEMPORAL
from cartrs._model._schema import Column
from cartrs.export._wording._names import printable

_SECOND = 10**9  # in nanoseconds, like all lengths of time here
_MINUTE, _HOUR, _DAY = 60 * _SECOND, 3600 * _SECOND, 86400 * _SECOND

# A label goes in quotes unless it is words that could not be read as part of a rule.
_WORDS = re.compile(r"""[^\s,{}'"\\<>=]+( [^\s,{}'"\\<>=]+)*""")
_RESERVED = frozenset(["and", "or", "missing", "..."])


def value_text(column: Column, number: float) -> str:
    """Write one of the engine's numbers, other than NaN.

    A threshold becomes the greatest value of its column's kind that is not above it,
    so the same rows are at most the one as the other.
    """
    if column.kind == "number":
        return number_text(number)
    if column.kind not in TEMPORAL:
        return label_text(column.decode(number))
    nanoseconds = 1000 * column.origin + _nanoseconds(number)
    if column.kind == "duration":
        return _duration(nanoseconds)
    if column.kind == "time":
        return _clock(nanoseconds)
    if column.zone is not None:
        return _zoned(nanoseconds, column.decode(number))
    if column.kind == "date" or nanoseconds % _DAY == 0:
        return _day(nanoseconds)
    return _moment(nanoseconds)


def plain_value(column: Column, number: float) -> Any:
    """Decode a number as data. A time is text, as Python's stop at microseconds."""
    is_timed = column.kind in TEMPORAL
    return value_text(column, number) if is_timed else column.decode(number)


def number_text(number: float) -> str:
    """Write the shortest decimal that reads back as `number`."""
    return repr(number).removesuffix(".0")


def label_text(label: Any) -> str:
    """Write a level on one line, in quotes if it would be unclear without."""
    text = str(label)
    is_clear = (
        _WORDS.fullmatch(text)
        and _RESERVED.isdisjoint(text.split())
        and printable(text) == text
    )
    return text if is_clear else repr(text)


def _nanoseconds(microseconds: float) -> int:
    """Find the last nanosecond that the engine does not put above `microseconds`."""
    nearest = round(Fraction(microseconds) * 1000)
    return nearest - (nearest / 1000 > microseconds)


def _day(nanoseconds: int) -> str:
    return str(np.datetime64(nanoseconds // _DAY, "D"))


def _clock(nanoseconds: int) -> str:
    minutes, rest = divmod(nanoseconds, _MINUTE)
    clock = f"{minutes // 60:02}:{minutes % 60:02}"
    return f"{clock}:{_seconds(rest, width=2)}" if rest else clock


def _moment(nanoseconds: int) -> str:
    return f"{_day(nanoseconds)} {_clock(nanoseconds % _DAY)}"


def _zoned(nanoseconds: int, local: datetime | np.datetime64) -> str:
    """Give the local time with its offset, since an hour repeats when clocks change."""
    if not isinstance(local, datetime):  # Python's dates stop at years 1 and 9999.
        return f"{_moment(nanoseconds)}+00:00"
    offset = local.utcoffset()
    seconds = round(offset.total_seconds()) if offset else 0
    sign = "-" if seconds < 0 else "+"
    shift = seconds * _SECOND
    return f"{_moment(nanoseconds + shift)}{sign}{_clock(abs(shift))}"


def _duration(nanoseconds: int) -> str:
    parts, rest = [], abs(nanoseconds)
    for unit, length in ("D", _DAY), ("h", _HOUR), ("min", _MINUTE):
        count, rest = divmod(rest, length)
        if count:
            parts.append(f"{count}{unit}")
    if rest or not parts:
        parts.append(f"{_seconds(rest, width=1)}s")
    return "-" * (nanoseconds < 0) + " ".join(parts)


def _seconds(nanoseconds: int, width: int) -> str:
    whole, fraction = divmod(nanoseconds, _SECOND)
    return f"{whole:0{width}}.{fraction:09}".rstrip("0").removesuffix(".")
