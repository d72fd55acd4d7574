"""A survival curve at the foot of each leaf's box."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox, BboxTransformTo

from cartrs._model._curves import Steps
from cartrs._model._survival import Survival
from cartrs.export._diagrams._labels import Labels
from cartrs.export._wording._numbers import quantity

_BLANK_LINES = 4


def with_room_for_curves(labels: Labels, leaves: list[int], task: Survival) -> Labels:
    """End each leaf's text with blank lines, and state the scales in a footnote."""
    blank = "\n " * _BLANK_LINES
    boxes = labels.boxes | {leaf: labels.boxes[leaf] + blank for leaf in leaves}
    last = quantity(task.baseline.times.item(-1))
    note = f"Kaplan-Meier curves: survival from 0 to 1, over times from 0 to {last}"
    return Labels(boxes, [*labels.footnotes, note])


def draw_curves(boxes: dict[int, Annotation], task: Survival) -> None:
    """Fill the blank lines of these leaves' boxes, all on one time scale."""
    last = task.baseline.times.item(-1) or 1.0
    for box, curve in zip(boxes.values(), task.curves.of(list(boxes)), strict=True):
        assert box.axes is not None
        box.axes.add_artist(_CurveArtist(box, curve, last))


class _CurveArtist(Artist):
    """Follows its box, which moves and changes size with the axes."""

    zorder = 5  # after the boxes

    def __init__(self, box: Annotation, curve: Steps, last: float) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._box = box
        times = np.concatenate([[0], curve.times / last, [1]])
        survival = np.append(1, curve.values)
        survival = np.append(survival, survival[-1])
        self._lines = (
            Line2D([0, 0, 1], [1, 0, 0], alpha=0.4),
            Line2D(times, survival, drawstyle="steps-post"),
        )

    def draw(self, renderer: RendererBase) -> None:
        frame = self._box.get_bbox_patch()
        if frame is None or not self._box.get_visible():
            return
        extent, size = frame.get_window_extent(renderer), self._box.get_fontsize()
        em = np.asarray(renderer.points_to_pixels(float(size))).item()
        room = Bbox.from_bounds(
            extent.x0 + em, extent.y0 + em / 2, extent.width - 2 * em, _BLANK_LINES * em
        )
        for line in self._lines:
            line.set(color=self._box.get_color(), linewidth=float(size) / 9)
            line.set_transform(BboxTransformTo(room))
            line.draw(renderer)
