"""A survival curve at the foot of each leaf's box."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox, BboxTransformTo

from cartrs._model._life_tables import Curve
from cartrs._model._survival import Survival
from cartrs.export._diagrams._labels import Labels
from cartrs.export._wording._numbers import quantity

_BLANK_LINES = 4


def with_room_for_curves(labels: Labels, leaves: list[int], task: Survival) -> Labels:
    """End each leaf's text with blank lines, and state the scales in a footnote."""
    blank = "\n " * _BLANK_LINES
    boxes = labels.boxes | {leaf: labels.boxes[leaf] + blank for leaf in leaves}
    last = quantity(task.tables.event_times.item(-1))
    note = f"Kaplan-Meier curves: survival from 0 to 1, over times from 0 to {last}"
    return Labels(boxes, [*labels.footnotes, note])


def draw_curves(boxes: dict[int, Annotation], task: Survival) -> None:
    """Fill the blank lines of these leaves' boxes, all on one time scale."""
    last = task.tables.event_times.item(-1) or 1.0
    curves = {box: task.curve(leaf) for leaf, box in boxes.items()}
    if first := next(iter(curves), None):
        assert first.axes is not None
        first.axes.add_artist(_CurvesArtist(curves, last))


class _CurvesArtist(Artist):
    """Follows the boxes, which move and change size with the axes."""

    zorder = 5  # after the boxes

    def __init__(self, curves: dict[Annotation, Curve], last: float) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._lines = {}
        for box, curve in curves.items():
            times, survival = curve.steps()
            self._lines[box] = (
                Line2D([0, 0, 1], [1, 0, 0], alpha=0.4),
                Line2D(times / last, survival, drawstyle="steps-post"),
            )

    def draw(self, renderer: RendererBase) -> None:
        extents = {
            box: frame.get_window_extent(renderer)
            for box in self._lines
            if (frame := box.get_bbox_patch()) and box.get_visible()
        }
        # Curves of different widths could not be compared by eye.
        narrowest = min((extent.width for extent in extents.values()), default=0)
        for box, extent in extents.items():
            size = float(box.get_fontsize())
            em = np.asarray(renderer.points_to_pixels(size)).item()
            width = narrowest - 2 * em
            left = extent.x0 + (extent.width - width) / 2
            room = Bbox.from_bounds(left, extent.y0 + em / 2, width, _BLANK_LINES * em)
            for line in self._lines[box]:
                line.set(color=box.get_color(), linewidth=size / 9)
                line.set_transform(BboxTransformTo(room))
                line.draw(renderer)
