"""When two exact numbers count as equal, and when floats could not tell."""

from fractions import Fraction

GAIN_SLACK = Fraction(1, 10**10)
RATIO_SLACK = Fraction(1, 10**12)
ROUNDING = Fraction(1, 10**14)


class Ambiguous(Exception):
    """Rounding could put a quantity on either side of a tolerance."""


def reaches(amount, goal, slack, magnitude):
    """Whether `amount` falls short of `goal` by less than `slack`.

    `magnitude` is the size of the numbers that the two are computed from.
    """
    spare = amount + slack - goal
    if abs(spare) < ROUNDING * magnitude:
        raise Ambiguous
    return spare > 0


def gain_reaches(gain, goal, risk):
    return reaches(gain, goal, GAIN_SLACK * risk, risk)


def at_least(amount, goal):
    return reaches(amount, goal, RATIO_SLACK * goal, goal)


def outweighs(weight, other):
    return weight > other and not at_least(other, weight)
