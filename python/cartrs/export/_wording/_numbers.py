"""How many digits a number is printed with."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Writer: TypeAlias = Callable[[float], str]

# Python's own range for writing a float without an exponent.
_SMALLEST_POSITIONAL, _LARGEST_POSITIONAL = 1e-4, 1e16
# Relative differences below this come from float64 arithmetic, not from the data.
NOISE = 1e-14
# From here up, a quantity reads better with its thousands marked, and no decimals.
LARGE = 10_000


class NumberFormat:
    """Prints the decimals the caller asked for, else the usual ones or more.

    A `padded` format keeps trailing zeros: 0.50 rather than 0.5. The methods that take
    all the numbers that a reader will compare return a function to print any of them,
    which by default never prints two different ones alike.
    """

    def __init__(self, requested: int | None, *, usual: int, padded: bool) -> None:
        self.is_adaptive = requested is None
        self.decimals = usual if requested is None else int(requested)
        self._padded = padded

    def plain(self, value: float) -> str:
        """Print `value` without adding digits."""
        return self._positional(value, self.decimals)

    def within(self, value: float, tolerance: float) -> str:
        """Print `value`, adding digits until it reads back within `tolerance`."""
        if not (self.is_adaptive and math.isfinite(value)):
            return self.plain(value)
        if (size := abs(value)) <= tolerance:
            return self.plain(0.0)
        is_moderate = _SMALLEST_POSITIONAL <= size < _LARGEST_POSITIONAL
        write = self._positional if is_moderate else _scientific
        decimals = self.decimals
        while abs(float(text := write(value, decimals)) - value) > tolerance:
            decimals += 1
        return text

    def values(self, compared: ArrayLike) -> Writer:
        """Print predictions, whatever their scale or offset."""
        finite = np.extract(np.isfinite(compared), compared)
        low, high = (
            (finite.min().item(), finite.max().item()) if finite.size else (0, 0)
        )
        size = max(-low, high)
        noise, step = size * NOISE, (high / 100 - low / 100) or size / 100
        return _apart(
            compared,
            self.within,
            lambda value: max(noise, min(step, abs(value) / 10)),
        )

    def weights(self, compared: ArrayLike) -> Writer:
        """Print weights, of which only zero prints as zero."""
        return _apart(compared, self.within, lambda weight: weight / 10)

    def shares(self, compared: ArrayLike, whole: float = 1.0) -> Writer:
        """Print parts of `whole`, so that only none and all print as such."""
        return _apart(
            compared, self.within, lambda part: min(part, abs(whole - part)) / 10
        )

    def counts(self, weights: Sequence[float], write: Writer) -> list[str]:
        """Print weights as integers if they all are, and otherwise by `write`."""
        # Weights are recovered from fractions, so a count can come back an ulp off.
        # With explicit digits it then prints as 49.0, as it does in scikit-learn.
        slack = NOISE if self.is_adaptive else 0.0
        if all(
            weight < _LARGEST_POSITIONAL
            and abs(weight - round(weight)) <= slack * weight
            for weight in weights
        ):
            return [str(round(weight)) for weight in weights]
        return list(map(write, weights))

    def _positional(self, value: float, decimals: int) -> str:
        if self._padded:
            return f"{value:.{decimals}f}"
        return repr(_round_as_numpy(value, decimals))


class _ProseFormat(NumberFormat):
    """Prints 30 rather than 30.0."""

    def _positional(self, value: float, decimals: int) -> str:
        if abs(value) >= _LARGEST_POSITIONAL:
            return repr(value)
        text = f"{value:z.{decimals}f}"
        return text.rstrip("0").removesuffix(".") if decimals else text


PROSE = _ProseFormat(None, usual=3, padded=False)


def quantities(compared: ArrayLike) -> Writer:
    """Print any of `compared` as a person would: 2.125, 152.1 or 388,040.

    The largest gets four significant digits, and any gets more to tell it from others.
    """
    largest = np.abs(np.extract(np.isfinite(compared), compared)).max(initial=1)
    decimals = max(0, 3 - math.floor(math.log10(largest)))
    write = _ProseFormat(None, usual=decimals, padded=False).values(compared)
    return write if largest < LARGE else lambda value: _grouped(write(value))


def quantity(value: float) -> str:
    """Print a lone figure in the same way."""
    if 1000 <= abs(value) < _LARGEST_POSITIONAL:
        return f"{value:,.0f}"
    return f"{value:.4g}"


def _grouped(text: str) -> str:
    return re.sub(r"^(-?)(\d+)", lambda match: f"{match[1]}{int(match[2]):,}", text)


def percentages(shares: ArrayLike) -> Writer:
    """Print any of `shares` as a percentage, with one decimal or more."""
    digits = NumberFormat(None, usual=1, padded=True)
    write = digits.shares(np.multiply(shares, 100), whole=100)
    return lambda share: f"{share:.0%}" if share in (0, 1) else f"{write(100 * share)}%"


def significant(compared: ArrayLike) -> Writer:
    """Print any of `compared` to four significant digits, or as many as it needs."""

    def write(value: float, tolerance: float) -> str:
        digits = 4
        while abs(float(text := f"{value:#.{digits}g}") - value) > tolerance:
            digits += 1
        return text

    return _apart(compared, write, abs)


def _apart(
    compared: ArrayLike,
    write: Callable[[float, float], str],
    tolerance: Callable[[float], float],
) -> Writer:
    """Write a number within its `tolerance`, or closer if a neighbour would look alike.

    Two numbers that are each within a third of the gap between them stay in order.
    """
    ordered = np.unique(np.extract(np.isfinite(compared), compared))
    is_distinct = np.ones(len(ordered), np.bool_)
    is_distinct[1:] = ordered[:-1] < ordered[1:] - NOISE * abs(ordered[1:])
    distinct: list[float] = ordered[is_distinct].tolist()

    @cache
    def usual(value: float) -> tuple[str, float, float]:
        allowed = tolerance(value)
        text = write(value, allowed)
        return text, float(text), allowed

    @cache
    def text(value: float) -> str:
        own, reading, allowed = usual(value)
        end = bisect_right(distinct, value)  # just past `value` itself
        below = distinct[end - 2] if end > 1 else -math.inf
        above = distinct[end] if end < len(distinct) else math.inf
        if (end > 1 and usual(below)[1] == reading) or (
            above < math.inf and usual(above)[1] == reading
        ):
            return write(value, min(allowed, (value - below) / 3, (above - value) / 3))
        return own

    return text


def _scientific(value: float, decimals: int) -> str:
    return repr(float(f"{value:.{decimals}e}"))


def _round_as_numpy(value: float, decimals: int) -> float:
    """Settle near-halves as scikit-learn's diagrams do, but never overflow."""
    if decimals <= 22:  # the largest power of ten that a float holds exactly
        scale = 10.0**decimals
        if abs(value) * scale < 2**52:
            return round(value * scale, 0) / scale
    return round(value, decimals)
