"""The matplotlib artists of a tree, kept in step with the size of their axes."""

import math
import warnings

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgb
from matplotlib.text import Annotation

from cartrs.export._diagrams._fitting import (
    LITERAL_TEXT,
    PADDING,
    POINTS_PER_INCH,
    Fit,
    Fitter,
)
from cartrs.export._diagrams._labels import FOOTNOTE_LINE, Labels
from cartrs.export._diagrams._layout import Size
from cartrs.export._outline import Visit

_READABLE_FONT = 9.0
# In inches and square inches: 40 megapixels at the default resolution.
_LONGEST_SIDE, _LARGEST_AREA = 200.0, 4000.0
# The share of the axes that the tree may cover; the rest keeps its frames unclipped.
_COVER = 0.98
_LINE_HEIGHT = 1.2  # roughly, in multiples of the font size
_FOOTNOTE_WIDTH = 0.6 * FOOTNOTE_LINE  # likewise


def draw_tree(
    visits: list[Visit],
    labels: Labels,
    fills: dict[int, str],
    rounded: bool,
    fontsize: float | None,
    ax: Axes | None,
) -> list[Annotation]:
    """Draw on `ax`, the current axes, or a new figure made to measure."""
    texts = [labels.boxes.get(visit.node, "\n  (...)  \n") for visit in visits]
    if ax is None:
        ax = _default_axes(visits, texts, len(labels.footnotes), fontsize)
    ax.clear()
    ax.set_axis_off()

    tree = _TreeArtist(ax, visits, texts, labels.footnotes, fills, rounded, fontsize)
    ax.add_artist(tree)
    fit = tree.refit()
    if fit.scale_to(tree.room()) < _COVER:
        width, height = _inches(fit.layout.size)
        warnings.warn(
            f"The tree needs {width:.1f} by {height:.1f} inches at font size "
            f"{fit.fontsize:g}, so it extends beyond its axes. Use a larger figure, "
            "or a smaller max_depth or fontsize.",
            stacklevel=3,
        )
        # A notebook crops to all that is in the layout, however many pixels that takes.
        if _shrinkage(Size(width, height)) < 1:
            for annotation in tree.annotations:
                annotation.set_in_layout(False)
    return tree.annotations


class _TreeArtist(Artist):
    """Owns the annotations, and places them afresh when their axes change size.

    Text is sized in points, so without this a resized window, `tight_layout` or
    another resolution could push boxes into each other.
    """

    zorder = 0  # before the annotations

    def __init__(
        self,
        ax: Axes,
        visits: list[Visit],
        texts: list[str],
        footnotes: list[str],
        fills: dict[int, str],
        rounded: bool,
        fontsize: float | None,
    ) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax = ax
        self._visits = visits
        self._fitter = Fitter(ax.figure, visits, texts)
        self._requested_fontsize = fontsize
        self._applied_fontsize: float = mpl.rcParams["font.size"]
        self._fitted_to: tuple[Size, float] | None = None
        self._n_footnotes = len(footnotes)
        if footnotes:
            self._footnotes = ax.text(
                (1 - _COVER) / 2,
                (1 - _COVER) / 2,
                "\n".join(footnotes),
                transform=ax.transAxes,
                va="bottom",
                **LITERAL_TEXT,
            )
        self._boxes: list[Annotation] = []
        self._answers: dict[int, Annotation] = {}
        self.annotations: list[Annotation] = []
        for visit, text in zip(visits, texts, strict=True):
            fill = "grey" if visit.is_beyond else fills.get(visit.node)
            self._boxes.append(_add_box(ax, visit, text, fill, rounded))
            self.annotations.append(self._boxes[-1])
            if visit.depth == 1 and not visit.is_beyond:
                self._answers[visit.node] = _add_answer(ax, visit.is_left)
                self.annotations.append(self._answers[visit.node])

    def draw(self, renderer: RendererBase) -> None:
        if self._fitted_to != (_room(self._ax), self._ax.figure.dpi):
            self.refit(renderer)

    def refit(self, renderer: RendererBase | None = None) -> Fit:
        room = self.room()
        if self._n_footnotes:
            self._footnotes.set_fontsize(self._footnote_size())
        if self._requested_fontsize is None:
            fit = self._fitter.within(room, renderer)
        else:
            fit = self._fitter.at(self._requested_fontsize, renderer)
        self._place(fit, room)
        self._resize(fit.fontsize)
        self._fitted_to = (_room(self._ax), self._ax.figure.dpi)
        return fit

    def room(self) -> Size:
        """Return the points that the boxes may cover, above any footnotes."""
        width, height = _room(self._ax)
        return Size(
            width, height - _footnote_height(self._n_footnotes) * self._footnote_size()
        )

    def _footnote_size(self) -> float:
        """Find a font size at which the footnotes take at most a third of the axes."""
        width, height = _room(self._ax)
        tallest = height / 3 / (_footnote_height(self._n_footnotes) or 1)
        return min(_READABLE_FONT, width / _FOOTNOTE_WIDTH, tallest)

    def _place(self, fit: Fit, room: Size) -> None:
        layout = fit.layout
        # Spare room spreads the boxes out. A tree that is too large keeps its size.
        stretch_x = max(1.0, room.width / layout.size.width)
        stretch_y = max(1.0, room.height / layout.size.height)
        unit_x, unit_y = (_COVER / side for side in _room(self._ax))
        # Centre the tree, unless that would leave its root outside the axes.
        middle = layout.size.width / 2
        reach = max(0.0, room.width - fit.boxes[0].width) / 2
        middle = min(max(middle, layout.x[0] - reach), layout.x[0] + reach)

        feet = {}
        rows = zip(
            self._visits, self._boxes, fit.boxes, layout.x, layout.y, strict=True
        )
        for visit, box, size, left, down in rows:
            x = 0.5 + (left - middle) * stretch_x * unit_x
            down = down * stretch_y + size.height * (stretch_y - 1) / 2
            top = (1 + _COVER) / 2 - down * unit_y
            feet[visit.node] = (x, top - size.height * unit_y)
            box.xyann = (x, top - PADDING * fit.fontsize * unit_y)
            box.xy = tail = feet.get(visit.parent, box.xyann)
            if answer := self._answers.get(visit.node):
                answer.xy = answer.xyann = ((tail[0] + x) / 2, (tail[1] + top) / 2)

    def _resize(self, fontsize: float) -> None:
        """Apply `fontsize` to all but the annotations that the user has resized."""
        if fontsize == self._applied_fontsize:
            return
        for annotation in self.annotations:
            if annotation.get_fontsize() == self._applied_fontsize:
                annotation.set_fontsize(fontsize)
        before, after = _line_width(self._applied_fontsize), _line_width(fontsize)
        for box in self._boxes:
            for patch in (box.get_bbox_patch(), box.arrow_patch):
                if patch is not None and patch.get_linewidth() == before:
                    patch.set_linewidth(after)
        self._applied_fontsize = fontsize


def _add_box(
    ax: Axes, visit: Visit, text: str, fill: str | None, rounded: bool
) -> Annotation:
    ink = mpl.rcParams["text.color"]
    stroke = {"edgecolor": ink, "linewidth": _line_width(mpl.rcParams["font.size"])}
    frame = {
        "boxstyle": f"{'round' if rounded else 'square'},pad={PADDING}",
        "facecolor": fill or ax.get_facecolor(),
    }
    # Arrows end on top of the frame, so that a shallow one cuts through no neighbour.
    text_height = _LINE_HEIGHT * (1 + text.count("\n"))
    arrow = {
        "arrowstyle": "<-",
        "relpos": (0.5, 1 + PADDING / text_height),
        "patchA": None,
        "shrinkA": 0,
        "shrinkB": 0,
    }
    return ax.annotate(
        text,
        (0, 0),
        (0, 0),
        xycoords="axes fraction",
        ha="center",
        va="top",
        color=ink if fill is None else _ink_on(fill),
        bbox=frame | stroke,
        arrowprops=arrow | stroke if visit.depth > 0 else None,
        zorder=3 + 1 / (1 + visit.depth),  # a row covers the arrows that leave it
        **LITERAL_TEXT,
    )


def _add_answer(ax: Axes, is_left: bool) -> Annotation:
    text, side = ("True  ", "right") if is_left else ("  False", "left")
    return ax.annotate(
        text, (0, 0), xycoords="axes fraction", ha=side, va="baseline", **LITERAL_TEXT
    )


def _ink_on(fill: str) -> str:
    red, green, blue = to_rgb(fill)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    return "black" if luma > 0.35 else "white"


def _line_width(fontsize: float) -> float:
    return min(1.0, fontsize / 10)


def _default_axes(
    visits: list[Visit], texts: list[str], n_footnotes: int, fontsize: float | None
) -> Axes:
    # Only here, so that drawing on the caller's own axes starts no GUI backend.
    import matplotlib.pyplot as plt

    if plt.get_fignums():
        return plt.gca()
    figure = plt.figure(layout="none")
    fit = Fitter(figure, visits, texts).at(fontsize or _READABLE_FONT)
    across, down = fit.layout.size
    needed = _inches(
        Size(across, down + _footnote_height(n_footnotes) * _READABLE_FONT)
    )
    shrinkage = _shrinkage(needed)
    width, height = figure.get_size_inches()
    figure.set_size_inches(
        max(width, needed.width * shrinkage), max(height, needed.height * shrinkage)
    )
    figure.subplots_adjust(left=0, bottom=0, right=1, top=1)
    return figure.add_subplot()


def _footnote_height(n_lines: int) -> float:
    """Measure footnotes and the gap above them, in multiples of their font size."""
    return _LINE_HEIGHT * (n_lines + 1) if n_lines else 0


def _room(ax: Axes) -> Size:
    """Return the points that the tree may cover."""
    points_per_pixel = POINTS_PER_INCH / ax.figure.dpi
    return Size(*(side * points_per_pixel * _COVER for side in ax.bbox.size))


def _inches(tree: Size) -> Size:
    """Return the size of the axes that hold a tree of so many points."""
    return Size(*(math.ceil(side / _COVER) / POINTS_PER_INCH for side in tree))


def _shrinkage(inches: Size) -> float:
    """Return the factor that brings a figure down to a size that can be rendered."""
    area = inches.width * inches.height
    return min(1.0, _LONGEST_SIDE / max(inches), math.sqrt(_LARGEST_AREA / area))
