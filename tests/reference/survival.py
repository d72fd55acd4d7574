"""Censored times, straight from the definitions."""

from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from .rows import Row


class Lifetime(NamedTuple):
    time: float
    event: bool
    weight: Fraction


def hazards(lifetimes):
    """At each event time in order, the share of the weight at risk that fails."""

    def hazard(time):
        at_risk = [each for each in lifetimes if each.time >= time]
        failing = [each for each in at_risk if each.time == time and each.event]
        return sum(each.weight for each in failing) / sum(e.weight for e in at_risk)

    times = sorted({each.time for each in lifetimes if each.event and each.weight})
    return {time: hazard(time) for time in times}


def nelson_aalen(lifetimes, until):
    return sum(share for time, share in hazards(lifetimes).items() if time <= until)


def kaplan_meier(lifetimes, until):
    surviving = Fraction(1)
    for time, share in hazards(lifetimes).items():
        surviving *= 1 - share if time <= until else 1
    return surviving


def median_survival(lifetimes):
    """Midway between when the curve reaches a half and when it passes it, if ever."""
    curve = {time: kaplan_meier(lifetimes, time) for time in hazards(lifetimes)}
    reaching = [time for time in curve if curve[time] <= Fraction(1, 2)]
    passing = [time for time in curve if curve[time] < Fraction(1, 2)] or reaching
    return (reaching[0] + passing[0]) / 2 if reaching else None


def concordance(lifetimes, risks):
    """Harrell's, or None if no row is known to have outlived another's event."""
    agreeing = compared = 0
    pairs = permutations(zip(lifetimes, risks, strict=True), 2)
    for (first, its_risk), (other, risk) in pairs:
        if first.event and (first.time, False) < (other.time, not other.event):
            weight = first.weight * other.weight
            compared += weight
            agreeing += weight * Fraction((its_risk > risk) + (its_risk >= risk), 2)
    return agreeing / compared if compared else None


def exposed_rows(X, lifetimes):
    """The rows of LeBlanc and Crowley's Poisson tree. A vote has no exposure in it."""
    rows = []
    for x, (time, event, weight) in zip(X.tolist(), lifetimes, strict=True):
        if weight and (expected := nelson_aalen(lifetimes, time)):
            rows.append(Row(x, [event / expected], weight, *[weight * expected] * 2))
    return rows
