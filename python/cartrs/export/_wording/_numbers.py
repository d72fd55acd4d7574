"""How many digits a number is printed with."""

import math
from collections.abc import Sequence

# Python's own range for writing a float without an exponent.
_SMALLEST_POSITIONAL, _LARGEST_POSITIONAL = 1e-4, 1e16
# Relative differences below this come from float64 arithmetic, not from the data.
_NOISE = 1e-14


class NumberFormat:
    """Prints the decimals the caller asked for, else the usual ones or more.

    A `padded` format keeps trailing zeros: 0.50 rather than 0.5.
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
        if abs(value) <= tolerance:
            return self.plain(0.0)
        is_moderate = _SMALLEST_POSITIONAL <= abs(value) < _LARGEST_POSITIONAL
        write = self._positional if is_moderate else _scientific
        decimals = self.decimals
        while abs(float(text := write(value, decimals)) - value) > tolerance:
            decimals += 1
        return text

    def magnitude(self, value: float) -> str:
        """Print `value` so that it is zero only if it is zero."""
        return self.within(value, abs(value) / 10)

    def series(self, values: Sequence[float]) -> list[str]:
        """Print values that a reader will compare, whatever their scale or offset."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        size = max(-low, high)
        step = (high / 100 - low / 100) or size / 100
        noise = size * _NOISE
        return [
            self.within(value, max(noise, min(step, abs(value) / 10)))
            for value in values
        ]

    def counts(self, weights: Sequence[float]) -> list[str]:
        """Print class weights, as integers if they all are."""
        # Weights are recovered from fractions, so a count can come back an ulp off.
        # With explicit digits it then prints as 49.0, as it does in scikit-learn.
        slack = _NOISE if self.is_adaptive else 0.0
        if all(
            weight < _LARGEST_POSITIONAL
            and abs(weight - round(weight)) <= slack * weight
            for weight in weights
        ):
            return [str(round(weight)) for weight in weights]
        return [self.magnitude(weight) for weight in weights]

    def _positional(self, value: float, decimals: int) -> str:
        if self._padded:
            return f"{value:.{decimals}f}"
        return repr(_round_as_numpy(value, decimals))


class _ProseFormat(NumberFormat):
    """Prints 30 rather than 30.0."""

    def _positional(self, value: float, decimals: int) -> str:
        return super()._positional(value, decimals).removesuffix(".0")


PROSE = _ProseFormat(None, usual=3, padded=False)


def _scientific(value: float, decimals: int) -> str:
    return repr(float(f"{value:.{decimals}e}"))


def _round_as_numpy(value: float, decimals: int) -> float:
    """Settle near-halves as scikit-learn's diagrams do, but never overflow."""
    if decimals <= 22:  # the largest power of ten that a float holds exactly
        scale = 10.0**decimals
        if abs(value) * scale < 2**52:
            return round(value * scale, 0) / scale
    return round(value, decimals)
