"""The coordinates that numbers and times are plotted in."""

from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import matplotlib.dates
import numpy as np
from numpy.typing import NDArray

from cartrs._model._schema import Column
from cartrs.export._wording._values import value_text

dates: Any = matplotlib.dates  # which has no type hints
_Numbers = TypeVar("_Numbers", float, NDArray[np.float64])

_MICROSECONDS = {
    "days": 86_400e6,
    "hours": 3_600e6,
    "minutes": 60e6,
    "seconds": 1e6,
    "milliseconds": 1e3,
    "microseconds": 1.0,
}
_DAY = _MICROSECONDS["days"]
# The dates that matplotlib can draw, less room for margins and ticks at each end.
_FIRST_DATE, _LAST_DATE = datetime(1000, 1, 1), datetime(8000, 1, 1)


class Units(NamedTuple):
    """A coordinate is the engine's number over `size`, plus `start`."""

    size: float = 1.0
    start: float = 0.0
    caption: str = ""
    is_date: bool = False  # whether the coordinates are matplotlib's for dates

    def convert(self, numbers: _Numbers) -> _Numbers:
        return numbers / self.size + self.start


def units_for(column: Column, low: float, high: float) -> Units:
    """Choose units for the values of `column` from `low` to `high`."""
    if column.kind == "number":
        return Units()
    if column.kind == "duration":
        name = _unit_of(max(abs(low + column.origin), abs(high + column.origin)))
        return Units(_MICROSECONDS[name], column.origin / _MICROSECONDS[name], name)

    first, epoch, last = dates.date2num([_FIRST_DATE, datetime(1970, 1, 1), _LAST_DATE])
    days = Units(_DAY, epoch + column.origin / _DAY, is_date=True)
    is_brief = 0 < high - low < 10 * _MICROSECONDS["seconds"]
    if first <= days.convert(low) and days.convert(high) <= last and not is_brief:
        return days
    # matplotlib cannot draw dates this close or this remote, so plot elapsed time.
    name = _unit_of(high - low)
    size = _MICROSECONDS[name]
    return Units(size, -low / size, f"{name} after {value_text(column, low)}")


def _unit_of(length: float) -> str:
    fitting = (name for name, size in _MICROSECONDS.items() if length >= 3 * size)
    return next(fitting, "microseconds")
