"""Dates, times and durations of any unit, as microseconds."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._column import EPOCH, Column
from cartrs._data._matrix import Floats

_MICROSECOND = timedelta(microseconds=1)
_MICROSECONDS = {"D": 864e8, "s": 1e6, "ms": 1e3, "us": 1.0}
# Floats of microseconds tell nanoseconds apart up to here, which is about 50 days.
NANOSECOND_REACH = 2**42


def microseconds(values: NDArray[Any], origin: int) -> NDArray[np.float64]:
    """Convert an array, so that one instant gives one float whatever its unit."""
    ticks, unit = _ticks(values)
    if unit == "ns":
        whole = ticks // 1000
        floats = whole - float(origin) + (ticks - whole * 1000) / 1000
    else:
        floats = ticks * _MICROSECONDS[unit]
        if origin:
            floats -= origin
    np.putmask(floats, np.isnat(values), np.nan)
    return np.asarray(floats)


def start_of_day(moments: Floats) -> Floats:
    """Take microseconds since 1970 back to midnight."""
    day = _MICROSECONDS["D"]
    return np.asarray(np.floor(moments / day) * day)


def choose_origin(values: NDArray[Any]) -> int:
    """Find the middle of the range if nanoseconds would be lost without it, or 0."""
    ticks, unit = _ticks(values)
    if unit != "ns":
        return 0
    ticks = ticks[~np.isnat(values)]
    if not np.count_nonzero(ticks - ticks // 1000 * 1000):
        return 0
    lowest, highest = int(ticks.min()) // 1000, int(ticks.max()) // 1000
    return (lowest + highest) // 2 if max(-lowest, highest) > NANOSECOND_REACH else 0


def _ticks(values: NDArray[Any]) -> tuple[NDArray[np.int64], str]:
    """Count in native byte order, and in one of the units that frames use."""
    dtype, unit = _usual_dtype(values.dtype)
    return values.astype(dtype, copy=False).view(np.int64), unit


@lru_cache
def _usual_dtype(given: np.dtype[Any]) -> tuple[np.dtype[Any], str]:
    kind, (unit, _) = given.kind, np.datetime_data(given)
    if unit in ("Y", "M") and kind == "m":
        raise ValueError("months and years have no fixed length. Convert them to days.")
    if unit not in _MICROSECONDS:
        unit = "ns" if unit.endswith("s") else "s"
    return np.dtype(f"{kind}8[{unit}]"), unit


def label_microseconds(label: date | time | timedelta, origin: int) -> float:
    """Convert a plain label, as `microseconds` would."""
    if isinstance(label, datetime):
        elapsed = label - (EPOCH.replace(tzinfo=UTC) if label.tzinfo else EPOCH)
    elif isinstance(label, date):
        elapsed = label - EPOCH.date()
    elif isinstance(label, time):
        elapsed = datetime.combine(EPOCH, label) - EPOCH
    else:
        elapsed = label
    return float(elapsed // _MICROSECOND) - origin


def describe_labels(labels: list[Any]) -> Column:
    """Describe a column of plain temporal labels, all of one family."""
    first = labels[0]
    if not isinstance(first, date):
        return Column("time" if isinstance(first, time) else "duration")
    if datetime not in map(type, labels):
        return Column("date")
    return Column("datetime", zone="UTC" if getattr(first, "tzinfo", None) else None)


def zone_name(zone: tzinfo) -> str:
    """Name a zone as Arrow does, or give UTC for one with no name or fixed offset."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if not zone.utcoffset(None):
        return "UTC"
    return time(tzinfo=zone).isoformat().removeprefix("00:00:00")
