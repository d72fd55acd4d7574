"""Any library's scalars as plain Python labels."""

from datetime import UTC, date, datetime, time, timedelta
from enum import Enum
from numbers import Integral, Number
from types import NoneType
from typing import Any

import numpy as np

# Each float type holds every integer up to here.
FLOAT32_INTEGERS = 2**24
FLOAT64_INTEGERS = 2**53

# Types whose text serves as their label. They are matched by name, to avoid importing
# their libraries.
_SPELLED_OUT = {"Interval", "UUID"}


def is_missing(value: Any) -> bool:
    """Whether a scalar is None, NaN, NaT or pandas' NA."""
    # NaN and NaT differ from themselves, and NA gives neither answer.
    return value is None or str(value == value) != "True"


def plain_labels(values: list[Any]) -> list[Any]:
    """Give None for missing or blank values, and make all text if any is."""
    types = set(map(type, values)) - {NoneType}
    if types <= {int}:
        return values
    if types != {str}:
        values = list(map(_plain_label, values))
        if str not in map(type, values):
            return values
        values = [value if value is None else str(value) for value in values]
    return [text if text and not text.isspace() else None for text in values]


def _plain_label(value: Any) -> Any:
    if isinstance(value, Enum):
        value = value.value
    if is_missing(value):
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, complex | np.complexfloating):
        raise ValueError(f"Complex data not supported, but it holds {value}.")
    if isinstance(value, Number):
        return _plain_number(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str) or type(value).__name__ in _SPELLED_OUT:
        return str(value)
    return _plain_time(value)


def _plain_number(value: Any) -> int | float:
    """Make whole floats integers, since one NaN turns a column of those to floats."""
    if isinstance(value, Integral):
        return int(value)
    number = float(value)
    is_rounded = (
        isinstance(value, float | np.floating) and abs(number) >= FLOAT64_INTEGERS
    )
    is_whole = number.is_integer() and not is_rounded and int(value) == value
    return int(value) if is_whole else number


def _plain_time(value: Any) -> date | time | timedelta:
    if type(value).__name__ == "Period":
        value = value.start_time
    if isinstance(value, datetime):
        moment = datetime.combine(value.date(), value.timetz())
        return moment if moment.tzinfo is None else moment.astimezone(UTC)
    if isinstance(value, timedelta):
        return timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, time) and value.tzinfo is not None:
        raise ValueError(f"{value} has a zone but no date. Drop the zone.")
    if isinstance(value, date | time):
        return value
    raise unsupported(value)


def family(label: Any) -> str:
    """Name, as a message would, the group of plain labels that compare with this."""
    if isinstance(label, int | float):
        return "numbers"
    if isinstance(label, date):
        is_zoned = isinstance(label, datetime) and label.tzinfo is not None
        return "datetimes with a zone" if is_zoned else "dates with no zone"
    if isinstance(label, time):
        return "times of day"
    return "durations" if isinstance(label, timedelta) else "text"


def as_datetime(label: Any) -> Any:
    """Make a date its midnight, so that it compares with datetimes. Keep all else."""
    is_day = isinstance(label, date) and not isinstance(label, datetime)
    return datetime.combine(label, time()) if is_day else label


def unsupported(value: Any) -> TypeError:
    """Describe a value that is neither a quantity nor a label."""
    return TypeError(
        "each value in the X argument must be a string, a number, a boolean, a date or "
        f"a time, but {value!r:.60} is of type {type(value).__name__}."
    )
