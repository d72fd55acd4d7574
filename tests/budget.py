"""Keeps the everyday run short, and lets the thorough profile try everything."""

from itertools import cycle, islice, product

from hypothesis import settings

IS_THOROUGH = settings.get_current_profile_name() == "thorough"


def examples(percent):
    """Settings that run this percentage of the profile's number of examples."""
    return settings(max_examples=settings().max_examples * percent // 100)


def combinations(*choices):
    """Every combination in a thorough run; otherwise just enough to use each item."""
    if IS_THOROUGH:
        return list(product(*choices))
    return list(islice(zip(*map(cycle, choices), strict=True), max(map(len, choices))))
