"""The colours of cells and of points."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from numpy.typing import NDArray

from cartrs.export._palette import class_colors, value_ramp
from cartrs.export._surface._response import Response

Colors = NDArray[np.float64]  # a row of red, green, blue and alpha for each

# How much of its class's colour a cell takes, at even odds and at certainty.
_FAINTEST, _DEEPEST = 0.1, 0.36
# The quantiles of y that the colour scale spans. Outliers would leave all cells alike.
_COVERED = 0.02, 0.98


class Coloring:
    """Gives cells and points one scale, so a point stands out if the tree is wrong."""

    def __init__(self, response: Response, targets: NDArray[Any] | None) -> None:
        self._response, self._targets = response, targets
        self.palette = class_colors(len(response.output.class_names))
        self._ground = _rgba(mpl.rcParams["axes.facecolor"])
        self.scale = self._probability_scale() if self.palette else self._value_scale()

    def cells(self, strength: float | None = None) -> Colors:
        """Colour by height, or tint by class: by default, deeper when more certain."""
        if self._response.shows_classes:
            return self.tints(strength or self._strength_by_certainty())
        return np.asarray(self.scale.to_rgba(self._response.heights))

    def tints(self, strength: float | NDArray[np.float64]) -> Colors:
        hues = _rgba(self.palette)[self._response.predicted]
        return self._blend(hues, strength)

    def points(self) -> Colors:
        if self._targets is None:
            return _rgba("0.4")
        if self.palette:
            return np.asarray(_rgba(self.palette)[self._targets])
        return np.asarray(self.scale.to_rgba(self._targets))

    def overflow(self) -> str:
        """Name the ends of the scale that points lie beyond, as a colour bar does."""
        if self.palette or self._targets is None:
            return "neither"
        low, high = self.scale.get_clim()
        is_under, is_over = (self._targets < low).any(), (self._targets > high).any()
        return ("neither", "min", "max", "both")[int(is_under) + 2 * int(is_over)]

    def _blend(self, hues: Colors, strength: float | NDArray[np.float64]) -> Colors:
        shares = np.reshape(strength, (-1, 1))
        return np.asarray(self._ground + shares * (hues - self._ground))

    def _strength_by_certainty(self) -> NDArray[np.float64]:
        probabilities = self._response.probabilities
        own = probabilities[np.arange(len(probabilities)), self._response.predicted]
        even = 1 / max(len(self.palette), 2)
        return np.interp(own, [even, 1], [_FAINTEST, _DEEPEST])

    def _probability_scale(self) -> ScalarMappable:
        hue = _rgba(self.palette[self._response.output.target_class or 0])
        ends = self._blend(hue, np.array([0.04, 0.55]))
        # A rare class would be pale all over on a scale that ran to 1.
        highest = self._response.heights.max()
        return _scale(0, highest if 0 < highest < 0.5 else 1, ends)

    def _value_scale(self) -> ScalarMappable:
        values = self._response.heights
        if self._targets is not None and len(self._targets):
            usual = np.quantile(self._targets, _COVERED, method="nearest")
            values = np.append(values, usual)
        low, high = values.min(), values.max()
        spare = (abs(low) / 10 or 1) if low == high else 0
        return _scale(low - spare, high + spare, value_ramp())


def _rgba(colors: Any) -> Colors:
    return np.asarray(to_rgba_array(colors))


def _scale(low: float, high: float, colors: Any) -> ScalarMappable:
    return ScalarMappable(
        Normalize(low, high), LinearSegmentedColormap.from_list("", colors)
    )
