"""Where a feature's values lie along an axis, and how a question divides them."""

import math
from abc import ABC, abstractmethod
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._nodes import Question
from cartrs._schema import Column
from cartrs.export._sides import Side, side_of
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

    def divide(self, span: Span, question: Question) -> list[tuple[Span, Side]]:
        """Cut `span` into the parts that `question` treats alike."""
        return [(span, None)] if span is self.missing else self._divide(span, question)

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
    def _divide(self, span: Span, question: Question) -> list[tuple[Span, Side]]: ...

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

    def _divide(self, span: Span, question: Question) -> list[tuple[Span, Side]]:
        cut = min(max(self.units.convert(question.threshold), span.low), span.high)
        parts: list[tuple[Span, Side]] = [
            (Span(span.low, cut), not question.is_reversed),
            (Span(cut, span.high), question.is_reversed),
        ]
        return [(part, side) for part, side in parts if part.low < part.high]

    def _place(
        self, values: NDArray[np.float64], jitter: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return self.units.convert(values)


class LevelAxis(Axis):
    """Levels or booleans, each a band of width 1 round its position."""

    def __init__(
        self, feature: int, column: Column, values: NDArray[np.float64]
    ) -> None:
        self.levels = (False, True) if column.kind == "boolean" else column.levels
        count = max(len(self.levels), 1)
        band = max(1, _MISSING_BAND * count) if np.isnan(values).any() else 0
        super().__init__(feature, Span(-0.5, count - 0.5), band)

    def _divide(self, span: Span, question: Question) -> list[tuple[Span, Side]]:
        parts = []
        positions = range(math.ceil(span.low), math.ceil(span.high))
        for side, group in groupby(positions, lambda level: side_of(question, level)):
            run = list(group)
            parts.append((Span(run[0] - 0.5, run[-1] + 0.5), side))
        return parts

    def _place(
        self, values: NDArray[np.float64], jitter: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return values + jitter


def axis_for(feature: int, column: Column, values: NDArray[np.float64]) -> Axis:
    """Make the axis that suits `column` and covers `values`."""
    has_bands = column.kind in ("boolean", "levels", "ordered")
    return (LevelAxis if has_bands else NumberAxis)(feature, column, values)
