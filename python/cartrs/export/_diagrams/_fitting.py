"""How large a tree is at a font size, and the font size at which it fits."""

import math
from functools import cache
from typing import Any, NamedTuple

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Text

from cartrs.export._diagrams._layout import Layout, Size, arrange
from cartrs.export._outline import Visit

POINTS_PER_INCH = 72
# Names are the user's: a dollar sign in one starts no formula.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
# In multiples of the font size: from text to its frame, and from frame to frame.
PADDING = 0.35
_GAP = Size(width=0.8, height=2.8)
# In points. matplotlib draws nothing smaller than one.
_SMALLEST_FONT, _LARGEST_FONT = 1.0, 20.0


class Fit(NamedTuple):
    """A tree packed as tightly as a font size allows. Lengths are in points."""

    fontsize: float
    boxes: list[Size]
    layout: Layout

    def scale_to(self, room: Size) -> float:
        """Return how many times larger the tree could be within `room`."""
        size = self.layout.size
        return min(room.width / size.width, room.height / size.height)


class Fitter:
    """Lays out the labels of `visits` as they would be rendered on `figure`."""

    def __init__(
        self, figure: Figure | SubFigure, visits: list[Visit], labels: list[str]
    ) -> None:
        self._figure = figure
        self._visits = visits
        self._labels = labels

    def at(self, fontsize: float, renderer: RendererBase | None = None) -> Fit:
        fontsize = max(fontsize, _SMALLEST_FONT)
        boxes = self._measure(fontsize, renderer)
        gap = Size(_GAP.width * fontsize, _GAP.height * fontsize)
        return Fit(fontsize, boxes, arrange(self._visits, boxes, gap))

    def within(self, room: Size, renderer: RendererBase | None = None) -> Fit:
        """Shrink the text until the tree fits `room` or the text can shrink no more."""
        # Glyphs snap to pixels, so widths are only roughly in proportion to the size.
        fit = self.at(_LARGEST_FONT, renderer)
        while (scale := fit.scale_to(room)) < 1 and fit.fontsize > _SMALLEST_FONT:
            fit = self.at(math.floor(fit.fontsize * scale * 10) / 10, renderer)
        return fit

    def _measure(self, fontsize: float, renderer: RendererBase | None) -> list[Size]:
        probe = Text(fontsize=fontsize, figure=self._figure, **LITERAL_TEXT)
        points_per_pixel = POINTS_PER_INCH / self._figure.dpi

        @cache
        def extent(text: str) -> Size:
            probe.set_text(text)
            pixels = probe.get_window_extent(renderer)
            return Size(*(side * points_per_pixel for side in pixels.size))

        @cache
        def advance(character: str) -> float:
            # Measured between two "|", so that the space around a glyph counts too.
            return extent(f"|{character}|").width - extent("||").width

        def text_size(label: str) -> Size:
            # Adding up characters is far cheaper than laying out every label, but
            # beyond ASCII they may join, or stand taller than the line.
            if not label.isascii():
                return extent(label)
            lines = label.split("\n")
            width = max(sum(map(advance, line)) for line in lines)
            return Size(width, extent("\n".join("|" * len(lines))).height)

        frame = 2 * PADDING * fontsize
        texts = map(text_size, self._labels)
        return [Size(text.width + frame, text.height + frame) for text in texts]
