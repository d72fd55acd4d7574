"""Impurities and leaf values of one output, given each target's share of weight."""

from decimal import Context
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate

from .tolerances import at_least

CLASSIFICATION = ("gini", "entropy", "log_loss")


@lru_cache(maxsize=10_000)
def log(number):
    digits = Context(prec=90)
    return Fraction(digits.ln(digits.divide(*number.as_integer_ratio())))


def average(function, shares):
    return sum(share * function(Fraction(y)) for y, share in shares.items())


def mean(shares):
    return average(lambda y: y, shares)


def gini(shares):
    return 1 - sum(share**2 for share in shares.values())


def entropy(shares):
    return -sum(share * log(share) for share in shares.values()) / log(2)


def variance(shares):
    return average(lambda y: y**2, shares) - mean(shares) ** 2


def half_poisson_deviance(shares):
    def y_log_y(y):
        return y and y * log(y)

    return average(y_log_y, shares) - y_log_y(mean(shares))


def running_shares(shares):
    """Each target in order, with the share of the weight at or below it."""
    targets = sorted(shares)
    return zip(targets, accumulate(shares[y] for y in targets), strict=True)


def pinball_loss(level, shares):
    best = next(Fraction(y) for y, below in running_shares(shares) if below >= level)
    return average(lambda y: (y - best) * (level if y > best else level - 1), shares)


def absolute_error(shares):
    return 2 * pinball_loss(Fraction(1, 2), shares)


def quantile(level, shares):
    """Midway between the first target to reach `level` and the first to pass it."""
    running = list(running_shares(shares))
    low = next(y for y, below in running if at_least(below, level))
    high = next((y for y, below in running if not at_least(level, below)), max(shares))
    return (Fraction(low) + Fraction(high)) / 2


def impurity_and_value(criterion, level):
    """A criterion's impurity, and what a leaf predicts under it."""
    return {
        "gini": (gini, dict),
        "entropy": (entropy, dict),
        "log_loss": (entropy, dict),
        "squared_error": (variance, mean),
        "poisson": (half_poisson_deviance, mean),
        "absolute_error": (absolute_error, partial(quantile, Fraction(1, 2))),
        "quantile": (partial(pinball_loss, level), partial(quantile, level)),
    }[criterion]
