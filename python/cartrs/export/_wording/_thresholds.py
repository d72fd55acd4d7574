"""Print thresholds with the digits it takes to read them rightly."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs.export._wording._numbers import NumberFormat

# A threshold counts as a short decimal if it is within this relative error of one with
# this many digits: for data in float64, and for data in float32.
_DOUBLE, _SINGLE = (12, 2.0**-50), (6, 2.0**-24)


class Cut(NamedTuple):
    """A threshold, and the depth of its split. At depth 0 it is below no other."""

    feature: int
    threshold: float
    depth: int = 0


def print_thresholds(
    cuts: list[Cut], ranges: NDArray[np.float64], numbers: NumberFormat
) -> dict[tuple[int, float], str]:
    """Print each of `cuts`, which are in pre-order, under its feature and threshold.

    A short decimal is printed in full: 0.135 lies between the values 0.13 and 0.14,
    and rounding it would put one of them on the wrong side. Any other threshold is
    printed to within 1% of itself and of its column's range, and to within a tenth of
    the way to the next in its column.
    """
    if not numbers.is_adaptive:
        return {cut[:2]: numbers.plain(cut.threshold) for cut in cuts}

    decimals = [_short_decimal(cut.threshold, numbers.decimals) for cut in cuts]
    closely_cut = set(_columns_cut_twice_at_one_decimal(cuts, decimals))
    values = []
    tolerances: dict[int, dict[float, float]] = defaultdict(dict)
    for (feature, threshold, _), decimal in zip(cuts, decimals, strict=True):
        if decimal is None or feature in closely_cut:
            value = threshold
            tolerance = min(abs(threshold), ranges.item(feature)) / 100
        else:
            value, tolerance = decimal, 0.0
        values.append(value)
        tolerances[feature][value] = tolerance

    texts = {
        feature: _print_apart(column, numbers) for feature, column in tolerances.items()
    }
    return {
        cut[:2]: texts[cut.feature][value]
        for cut, value in zip(cuts, values, strict=True)
    }


def _print_apart(
    tolerances: dict[float, float], numbers: NumberFormat
) -> dict[float, str]:
    """Print one column's values so that they stay distinct and in order."""
    ordered = [-math.inf, *sorted(tolerances), math.inf]
    return {
        value: numbers.within(
            value, min(tolerances[value], (value - below) / 10, (above - value) / 10)
        )
        for below, value, above in zip(ordered, ordered[1:], ordered[2:], strict=False)
    }


def _short_decimal(threshold: float, least_decimals: int) -> float | None:
    """Undo binary rounding in the midpoint of two short decimals; None if it is not.

    Halfway between 4.8 and 5.1 is 4.949999999999999 in float64, 4.950000048 in float32.
    """
    if not math.isfinite(threshold):
        return None
    # The midpoint of two float32 values leaves the last bits of a float64 unused.
    is_single = math.ldexp(math.frexp(threshold)[0], 40).is_integer()
    for digits, error in (_DOUBLE, _SINGLE) if is_single else (_DOUBLE,):
        text = f"{threshold:.{digits - 1}e}"
        # Half the sum of two shorter decimals ends in 0 or 5.
        is_half = "0e" in text or "5e" in text
        if is_half and abs(float(text) - threshold) <= error * abs(threshold):
            exponent = int(text.partition("e")[2])
            return round(threshold, max(least_decimals, digits - 1 - exponent))
    return None


def _columns_cut_twice_at_one_decimal(
    cuts: list[Cut], decimals: list[float | None]
) -> Iterator[int]:
    """Find the columns in which what looks like binary rounding is real.

    Two cuts on one path have a training row between them, however close they are.
    """
    path: dict[tuple[int, float], int] = {}  # the depth of each cut above this one
    for (feature, _, depth), decimal in zip(cuts, decimals, strict=True):
        while path and next(reversed(path.values())) >= depth:
            path.popitem()
        if decimal is not None and path.setdefault((feature, decimal), depth) != depth:
            yield feature
