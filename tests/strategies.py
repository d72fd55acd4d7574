"""Forces the engine's search strategies on inputs too small to call for them."""

from contextlib import contextmanager
from functools import partialmethod
from unittest import mock

from cartrs import _core
from cartrs._fit._forest import ForestProblem
from cartrs._fit._problem import Problem

NEVER = 2**30

STRATEGIES = {
    "default": {},
    "presorted": {
        "presort_rows": NEVER,
        "tiny_rows": 0,
        "screen_rows": NEVER,
        "on_demand_ratio": NEVER,
    },
    "screened": {"presort_rows": NEVER, "tiny_rows": 0},
    "on_demand": {"on_demand_ratio": 0, "tiny_rows": 0, "page_rows": 3},
    # Bins enough for each value to have its own, so the histogram alone decides.
    "binned": {"presort_rows": 0, "on_demand_ratio": NEVER},
    # So few bins that most cuts lie inside one.
    "refined": {"presort_rows": 0, "max_bins": 4, "page_rows": 2},
    "mixed": {"presort_rows": 4, "tiny_rows": 2, "max_bins": 7, "page_rows": 5},
    "general": {},
    "threaded": {"presort_rows": 6, "max_bins": 5, "page_rows": 2, "parallel_work": 0},
}
# Under the others, no tree is grown in place, which would pass them by.
IN_PLACE = ("default", "threaded")


@contextmanager
def searching_by(name):
    """Use one strategy for every fit inside; yields the engine's counters."""
    tuning = _core.Tuning(**STRATEGIES[name], grows_in_place=name in IN_PLACE)

    def tuned(kind, name):
        method = partialmethod(getattr(kind, name), tuning=tuning)
        return mock.patch.object(kind, name, method)

    with tuned(Problem, "solve"), tuned(ForestProblem, "grow"):
        yield tuning
