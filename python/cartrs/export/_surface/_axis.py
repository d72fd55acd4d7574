"""Where a feature's values lie along an axis, and how a question divides them."""

import math
from abc import ABC, abstractmethod
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._model._schema import Column
from cartrs.export._branches import Side, Sides, labels_of
from cartrs.export._surface._units import units_for

# As shares of the axis that the values cover.
_MARGIN, _MISSING_BAND = 0.04, 0.09
_JITTER = 0.3  # of a level's band, to either side


class Span(NamedTuple):
    """A stretch of an axis, in the coordinates that are plotted."""

    low: float
    high: float


class Axis(ABC):
    """A feature's values, followed by a band for missing ones if any are."""

    def __init__(self, feature: int, present: Span, band: float) -> None:
        self.feature = feature
        self.present = present
        self.missing = Span(present.high, present.high + band) if band else None
        self.spans = [present, self.missing] if self.missing else [present]
        self.limits = Span(present.low, self.spans[-1].high)

    def divide(self, span: Span, sides: Sides) -> list[tuple[Span, Side]]:
        """Cut `span` into the parts that one question treats alike."""
        return [(span, None)] if span is self.missing else self._divide(span, sides)

    def place(
        self, values: NDArray[np.float64], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """Find where to draw `values`, spreading out those that share a band."""
        jitter = rng.uniform(-_JITTER, _JITTER, len(values))
        places = self._place(values, jitter)
        if self.missing is None:
            return places
        low, high = self.missing
        return np.where(np.isnan(values), low + (0.5 + jitter) * (high - low), places)

    @abstractmethod
    def _divide(self, span: Span, sides: Sides) -> list[tuple[Span, Side]]: ...

    @abstractmethod
    def _place(
        self, values: NDArray[np.float64], jitter: NDArray[np.float64]
    ) -> NDArray[np.float64]: ...


class NumberAxis(Axis):
    """Numbers, dates, times or durations, over the range of the finite `values`."""

    def __init__(
        self, feature: int, column: Column, values: NDArray[np.float64]
    ) -> None:
        finite = values[np.isfinite(values)]
        ends = (finite.min().item(), finite.max().item()) if finite.size else (0.0, 0.0)
        self.units = units_for(column, *ends)
        low, high = map(self.units.convert, ends)
        length = high - low
        if length <= 1e-12 * abs(low):  # matplotlib cannot draw so short an axis
            length = 1.0 if self.units.is_date else abs(low) or 1.0
        present = Span(low - _MARGIN * length, high + _MARGIN * length)
        band = _MISSING_BAND * (present.high - present.low)
        super().__init__(feature, present, band if np.isnan(values).any() else 0)

    def _divide(self, span: Span, sides: Sides) -> list[tuple[Span, Side]]:
        threshold = sides.question.threshold
        cut = min(max(self.units.convert(threshold), span.low), span.high)
        low_is_left = sides.left.holds(threshold)
        parts: list[tuple[Span, Side]] = [
            (Span(span.low, cut), low_is_left),
            (Span(cut, span.high), not low_is_left),
        ]
        return [(part, side) for part, side in parts if part.low < part.high]

    def _place(
        self, values: NDArray[np.float64], jitter: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return self.units.convert(values)


class LevelAxis(Axis):
    """Levels or booleans, each a band of width 1 round its position.

    The labels that the model does not list share one more band, after the last level.
    """

    def __init__(
        self, feature: int, column: Column, values: NDArray[np.float64]
    ) -> None:
        self.levels = labels_of(column)
        has_unlisted = column.kind == "levels" and bool((values < 0).any())
        self.has_others = has_unlisted or not self.levels
        count = len(self.levels) + self.has_others
        # An ordered column that kept no levels reads every label as missing.
        is_emptied = column.kind == "ordered" and not self.levels
        has_missing = np.isnan(values).any() and not is_emptied
        band = max(1, _MISSING_BAND * count) if has_missing else 0
        super().__init__(feature, Span(-0.5, count - 0.5), band)

    def _divide(self, span: Span, sides: Sides) -> list[tuple[Span, Side]]:
        parts = []
        positions = range(math.ceil(span.low), math.ceil(span.high))
        for side, group in groupby(positions, sides.side_of):
            run = list(group)
            parts.append((Span(run[0] - 0.5, run[-1] + 0.5), side))
        return parts

    def _place(
        self, values: NDArray[np.float64], jitter: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        is_other = self.has_others & ~(values >= 0)
        return np.where(is_other, len(self.levels), values) + jitter


def axis_for(feature: int, column: Column, values: NDArray[np.float64]) -> Axis:
    """Make the axis that suits `column` and covers `values`."""
    has_bands = column.kind in ("boolean", "levels", "ordered")
    return (LevelAxis if has_bands else NumberAxis)(feature, column, values)
