"""A block for each cell, on 3D axes."""

import math
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from mpl_toolkits.mplot3d.proj3d import proj_transform  # type: ignore[import-untyped]
from numpy.typing import NDArray

from cartrs.export._surface._partition import Cell, find_borders

# How brightly lit a block's faces are: the one across x, that across y, and the top.
_LIGHT = np.array([0.72, 0.86, 1.0])


class Staircase(PolyCollection):
    """Blocks that rise from the floor, painted from back to front in any view.

    `Poly3DCollection` orders faces by their middles, which draws small faces through
    large ones. Here a block comes after the neighbours behind it, which is exact for an
    orthographic projection.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        heights: NDArray[np.float64],
        colors: NDArray[np.float64],
    ) -> None:
        super().__init__([], linewidths=0.4, gid="cells")
        self._boxes = np.array([cell.box for cell in cells])
        self._borders = list(find_borders(cells))
        self._heights = heights
        self._colors = colors[:, :3]

    def do_3d_projection(self) -> float:
        """Lay the faces out for the present view. `Axes3D` calls this as it draws."""
        ax: Any = self.axes
        azimuth = math.radians(ax.azim)
        # Whether the viewer stands at the high end of each axis.
        is_high = (
            (math.cos(azimuth) > 0) != ax.xaxis_inverted(),
            (math.sin(azimuth) > 0) != ax.yaxis_inverted(),
        )
        order = self._back_to_front(is_high)
        faces = self._faces(is_high, ax.get_zlim()[0])[order].reshape(-1, 3)
        x, y, depth = proj_transform(*faces.T, ax.get_proj())
        self.set_verts(list(np.column_stack([x, y]).reshape(-1, 4, 2)))
        lit = (self._colors[order, None] * _LIGHT[:, None]).reshape(-1, 3)
        self.set(facecolor=lit, edgecolor=0.85 * lit)
        return float(depth.min())

    def _back_to_front(self, is_high: tuple[bool, bool]) -> list[int]:
        behind: dict[int, list[int]] = {cell: [] for cell in range(len(self._boxes))}
        for before, after, dimension, *_ in self._borders:
            far, near = (before, after) if is_high[dimension] else (after, before)
            behind[near].append(far)
        return list(TopologicalSorter(behind).static_order())

    def _faces(self, is_high: tuple[bool, bool], floor: float) -> NDArray[np.float64]:
        """Give the corners of the three faces of each block that can be seen."""
        (x0, x1), (y0, y1) = self._boxes.transpose(1, 2, 0)
        x, y = x1 if is_high[0] else x0, y1 if is_high[1] else y0
        z0, z1 = np.full_like(x, floor), self._heights
        faces = [
            [(x, y0, z0), (x, y1, z0), (x, y1, z1), (x, y0, z1)],
            [(x0, y, z0), (x1, y, z0), (x1, y, z1), (x0, y, z1)],
            [(x0, y0, z1), (x1, y0, z1), (x1, y1, z1), (x0, y1, z1)],
        ]
        return np.moveaxis(np.array(faces), -1, 0)
