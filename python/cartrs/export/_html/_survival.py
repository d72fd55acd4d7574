"""What the page is told about a survival tree's curves, as curves.js reads it."""

import math
from typing import Any

import numpy as np

from cartrs._model._life_tables import Curve
from cartrs._model._survival import Survival
from cartrs.export._subject import Subject
from cartrs.export._wording._numbers import quantity
from cartrs.export._wording._outcomes import node_outcomes, survival_figures

# Curves are drawn on a square grid of this size, which bounds the points in each.
_GRID = 250
_MOST_INTERVALS = 5


def describe_survival(model: Subject, shown: list[int]) -> dict[str, Any] | None:
    """Describe the curve of each node `shown`, all on one time scale."""
    if not isinstance(model.task, Survival):
        return None
    last = model.task.tables.event_times.item(-1) or 1.0
    ticks, curves = _ticks(last), list(map(model.task.curve, shown))
    figures = survival_figures(node_outcomes(model, shown))
    return {
        "grid": _GRID,
        "lastTime": quantity(last),
        "ticks": [(tick / last, quantity(tick)) for tick in ticks],
        "events": figures["events"],
        "medians": figures["median survival"],
        "steps": [_steps(curve, last) for curve in curves],
    }


def _ticks(last: float) -> list[float]:
    """Choose round times from zero."""
    power = max(10.0 ** math.floor(math.log10(last) - 1), math.ulp(0))
    steps = (power * factor for factor in (2, 5, 10, 20, 50))
    step = next(each for each in steps if last / each <= _MOST_INTERVALS)
    return [step * count for count in range(math.floor(last / step) + 1)]


def _steps(curve: Curve, last: float) -> list[int]:
    """List a time and the survival from then on, in turn, for each step on the grid."""
    times, survival = curve.steps()
    points = np.rint(np.column_stack([times / last, survival]) * _GRID).astype(int)
    is_last_at_its_time = np.diff(points[:, 0], append=_GRID + 1) > 0
    return list(points[is_last_at_its_time].ravel().tolist())
