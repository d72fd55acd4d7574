"""The bounds that monotonic constraints put on the value of a node."""

import math
from fractions import Fraction
from typing import NamedTuple

from .tolerances import Ambiguous


def height(value):
    """The number that is constrained: the value, or the second class's share."""
    return value.get(1, 0) if isinstance(value, dict) else value


class Doubt(NamedTuple):
    """By how much a value may be out of place without the engine noticing."""

    order: Fraction
    bound: Fraction  # Larger, since a bound is stored as a float.

    @classmethod
    def about(cls, targets):
        low, high = Fraction(min(targets)), Fraction(max(targets))
        order = (high - low) / 10**10
        return cls(order, order + 8 * Fraction(math.ulp(max(-low, high))))


class Bounds(NamedTuple):
    lower: Fraction = -math.inf
    upper: Fraction = math.inf

    def clip(self, value):
        clipped = min(max(height(value), self.lower), self.upper)
        if clipped == height(value):
            return value
        return {0: 1 - clipped, 1: clipped} if isinstance(value, dict) else clipped

    def admit(self, left, right, direction, doubt):
        """Whether two children's values are inside, and in the order asked for."""
        low, high = (height(left), height(right))[::direction]
        steps = [
            (self.lower, low, doubt.bound),
            (low, high, doubt.order),
            (high, self.upper, doubt.bound),
        ]
        if any(a > b + slack for a, b, slack in steps):
            return False
        # Only a step that is slightly out of order is in doubt: slack admits more.
        if any(a > b for a, b, _ in steps):
            raise Ambiguous
        return True

    def divide(self, left, right, direction):
        """The bounds of two children with these values."""
        middle = (height(left) + height(right)) / Fraction(2)
        return (self._replace(upper=middle), self._replace(lower=middle))[::direction]


UNBOUNDED = Bounds()
