"""Thresholds on times as whole ticks, and ticks as ISO text."""

import math
from bisect import bisect_right
from datetime import timedelta

import numpy as np

from cartrs._data._column import EPOCH
from cartrs._data._times import microseconds
from cartrs.export._portable import DAY, Feature

_LAST_TICK = 2**63 - 1


def last_nanosecond(threshold: float, feature: Feature) -> int:
    """Find the latest time that `predict` sends left, at the column's precision.

    The conversion to a float rounds, so it is searched and not inverted.
    """
    unit, scale = ("ns", 1000) if feature.has_nanoseconds else ("us", 1)
    guess = (math.floor(threshold) + feature.origin) * scale
    doubt = 2 * scale * math.ceil(math.ulp(abs(threshold) + abs(feature.origin)))
    ticks = range(max(guess - doubt, -_LAST_TICK), min(guess + doubt, _LAST_TICK) + 1)

    def as_float(tick: int) -> float:
        return float(microseconds(np.array([tick], f"m8[{unit}]"), feature.origin)[0])

    last = ticks.start + bisect_right(ticks, threshold, key=as_float) - 1
    if unit == "us" and (last + 1) % DAY == 0:
        return last * 1000 + 999  # A date lasts until midnight, at any precision.
    return last * 1000 // scale


def iso_text(nanoseconds: int, feature: Feature) -> str:
    """Write a datetime or a time of day, with no zeros at the end of its fraction."""
    seconds, fraction = divmod(nanoseconds, 10**9)
    try:
        moment = EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        raise ValueError(
            f"The tree cuts {feature.name!r} outside the years 1 to 9999, which are "
            "all that SQL's dates cover."
        ) from None
    whole = moment.time() if feature.form == "time" else moment
    return str(whole) + f".{fraction:09}".rstrip("0").rstrip(".")
