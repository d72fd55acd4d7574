"""The three pictures: steps over one feature, and a map or a staircase over two."""

from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import NDArray

from cartrs.export._diagrams._fitting import LITERAL_TEXT
from cartrs.export._palette import class_colors
from cartrs.export._surface._axis import Axis, Span
from cartrs.export._surface._coloring import Coloring, Colors
from cartrs.export._surface._labelling import add_class_key
from cartrs.export._surface._partition import Cell, find_borders
from cartrs.export._surface._response import Response
from cartrs.export._surface._staircase import Staircase

# Rows with no value to plot go in a strip between these shares of the height.
_STRIP = (0.015, 0.085)
_MOST_WALLED_CELLS = 2000  # Lines round more cells than this would hide their colours.

Line = list[tuple[float, float]]


class Points(NamedTuple):
    """The rows to draw. `targets` are values, or positions among the classes."""

    places: list[NDArray[np.float64]]
    targets: NDArray[Any] | None


class Picture:
    """Draws cells and points. Their artists have a `gid`, for a caller to find."""

    def __init__(
        self, axes: list[Axis], cells: list[Cell], response: Response, points: Points
    ) -> None:
        self._axes, self._cells = axes, cells
        self._boxes = np.array([cell.box for cell in cells])
        self._response, self._points = response, points
        self._coloring = Coloring(response, points.targets)
        self._has_classes = response.predicted is not None
        self._has_values = points.targets is not None and not self._has_classes

    def draw_steps(self, ax: Axes) -> None:
        response, (places, targets) = self._response, self._points
        dots, steps = class_colors(2)
        title, curves = response.title, [(response.heights, steps)]
        if self._has_classes:
            palette = self._coloring.palette
            curves = list(zip(response.probabilities.T, palette, strict=True))
            if (target := response.output.target_class) is None:
                title = "Probability"
            else:
                curves = [curves[target]]
            bands = [_corners(cell.box[0], Span(0, 1)) for cell in self._cells]
            tints = self._coloring.tints(0.14)
            _fill(ax, bands, tints, transform=ax.get_xaxis_transform())
            top = 1 if target is None else self._coloring.scale.get_clim()[1]
            ax.set_ylim(-0.14 * top, 1.05 * top)

        lows, highs = self._boxes[:, 0].T
        order = lows.argsort()
        edges = np.append(lows[order], highs.max())
        for heights, color in curves:
            line = edges.repeat(2)[1:-1], heights[order].repeat(2)
            ax.plot(*line, color=color, linewidth=2, zorder=3, gid="steps")
        ax.set_ylabel(title, **LITERAL_TEXT)

        if self._has_values:
            self._scatter(ax, *places, targets, color=dots, alpha=0.6)
        else:
            strip = np.random.default_rng(0).uniform(*_STRIP, len(places[0]))
            self._scatter(ax, *places, strip, transform=ax.get_xaxis_transform())
            ax.margins(y=0.15)
        self._set_apart_missing(ax)
        self._add_class_key(ax, below=False)

    def draw_map(self, ax: Axes) -> None:
        _fill(ax, [_corners(*cell.box) for cell in self._cells], self._coloring.cells())
        walls, boundary = self._lines()
        if len(self._cells) > _MOST_WALLED_CELLS:
            walls = []
        weight = float(np.clip(12 / len(self._cells) ** 0.5, 0.2, 1))
        for gid, lines, color, width in [
            ("walls", walls, ax.get_facecolor(), 0.7),
            ("boundary", boundary, mpl.rcParams["text.color"], 1.3),
        ]:
            style = {"color": color, "linewidth": width * weight, "capstyle": "round"}
            ax.add_collection(LineCollection(lines, gid=gid, zorder=1.5, **style))
        self._scatter(ax, *self._points.places)
        self._set_apart_missing(ax)

        if self._response.shows_classes:
            self._add_class_key(ax, below=False)
            return
        bar = ax.figure.colorbar(
            self._coloring.scale, ax=ax, extend=self._coloring.overflow()
        )
        bar.set_label(self._response.title, **LITERAL_TEXT)
        if self._points.targets is not None:
            self._add_class_key(ax, below=True)

    def draw_staircase(self, ax: Any) -> None:
        ax.set_proj_type("ortho")
        ax.set_box_aspect((4, 4, 2.4))
        ax.view_init(elev=30, azim=self._azimuth_at_the_foot())
        ax.computed_zorder = False  # the data go on top
        colors = self._coloring.cells(strength=0.55)
        stairs = Staircase(self._cells, self._response.heights, colors)
        ax.add_collection(stairs, autolim=False)
        self._scatter(ax, *self._points.places, self._point_heights(), depthshade=False)
        low, high = self._coloring.scale.get_clim()
        plinth = 0 if self._has_classes else (high - low) / 20
        ax.set_zlim(low - plinth, high)
        ax.zaxis.set_tick_params(pad=6)
        ax.set_zlabel(self._response.title, labelpad=14, **LITERAL_TEXT)
        self._add_class_key(ax, below=True)

    def _lines(self) -> tuple[list[Line], list[Line]]:
        """Find the walls between leaves, and those where the class changes."""
        walls, boundary = [], []
        classes = self._response.predicted
        for before, after, dimension, at, along in find_borders(self._cells):
            line = [(at, end) if dimension == 0 else (end, at) for end in along]
            if classes is not None and classes[before] != classes[after]:
                boundary.append(line)
            elif self._cells[before].leaf != self._cells[after].leaf:
                walls.append(line)
        return walls, boundary

    def _point_heights(self) -> Any:
        """Put rows at their value or, if they have none, on the step they are in."""
        if self._has_values:
            return self._points.targets
        (x0, x1), (y0, y1) = self._boxes.transpose(1, 2, 0)
        cells = [
            ((x0 < x) & (x <= x1) & (y0 < y) & (y <= y1)).argmax()
            for x, y in zip(*self._points.places, strict=True)
        ]
        return self._response.heights[cells]

    def _azimuth_at_the_foot(self) -> float:
        """Face the stairs from their low corner, so that high ones hide few others."""
        lengths = [axis.limits.high - axis.limits.low for axis in self._axes]
        areas = (np.diff(self._boxes)[..., 0] / lengths).prod(axis=1)
        heights = self._response.heights
        rise = (areas * (heights - areas @ heights)) @ self._boxes.mean(axis=2)
        x, y = np.where(rise > 0, -1, 1)
        return float(np.degrees(np.arctan2(1.3 * y, x)))

    def _scatter(self, ax: Axes, *coordinates: Any, **options: Any) -> None:
        size = float(np.clip(450 / max(len(coordinates[0]), 1) ** 0.5, 7, 30))
        style: dict[str, Any] = {
            "color": self._coloring.points(),
            "s": size,
            "edgecolors": "white",
            "linewidths": size / 50,
        }
        ax.scatter(*coordinates, gid="rows", zorder=2, **style | options)

    def _set_apart_missing(self, ax: Axes) -> None:
        for axis, rule in zip(self._axes, (ax.axvline, ax.axhline), strict=False):
            if axis.missing is not None:
                rule(axis.missing.low, color=ax.get_facecolor(), linewidth=4, zorder=4)

    def _add_class_key(self, ax: Axes, below: bool) -> None:
        if self._has_classes:
            names = self._response.output.class_names
            add_class_key(ax, names, self._coloring.palette, below)


def _fill(ax: Axes, shapes: list[Line], colors: Colors, **options: Any) -> None:
    # Smoothed edges would leave a pale seam between the cells of one leaf.
    cells = PolyCollection(shapes, facecolors=colors, antialiased=False, **options)
    cells.set(gid="cells", linewidth=0, zorder=0.5)
    ax.add_collection(cells, autolim=False)


def _corners(x: Span, y: Span) -> Line:
    return [(x.low, y.low), (x.high, y.low), (x.high, y.high), (x.low, y.high)]
