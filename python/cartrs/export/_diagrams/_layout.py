"""Where boxes go: a tidy tree, after Reingold and Tilford, for boxes of any size."""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from cartrs.export._outline import Visit


class Size(NamedTuple):
    width: float
    height: float


class Layout(NamedTuple):
    """The middle of each box's top edge, measured from the tree's top left corner."""

    x: list[float]
    y: list[float]
    size: Size


@dataclass
class _Contour:
    """One side of a branch: how far each row reaches from the branch's root.

    Rows are listed from the bottom up and share one shift, so that moving a contour
    or adding a row on top takes constant time.
    """

    rows: list[float]
    shift: float = 0.0

    def from_top(self, count: int) -> list[float]:
        return [reach + self.shift for reach in self.rows[-count:]]

    def push(self, reach: float) -> None:
        self.rows.append(reach - self.shift)

    def continued_by(self, inner: "_Contour") -> "_Contour":
        """Follow this contour down, then `inner` if it goes deeper. Uses both up."""
        count = len(self.rows)
        if count >= len(inner.rows):
            return self
        inner.rows[-count:] = [reach - inner.shift for reach in self.from_top(count)]
        return inner


def arrange(visits: list[Visit], boxes: list[Size], gap: Size) -> Layout:
    """Pack `boxes`, one per visit, with at least `gap` between them, in linear time."""
    offsets = _child_offsets(visits, boxes, gap.width)
    centres = {}
    row_heights = [0.0] * (1 + max(visit.depth for visit in visits))
    for visit, box in zip(visits, boxes, strict=True):
        row_heights[visit.depth] = max(row_heights[visit.depth], box.height)
        if visit.depth == 0:
            centres[visit.node] = 0.0
        else:
            side = -1 if visit.is_left else 1
            centres[visit.node] = centres[visit.parent] + side * offsets[visit.parent]

    placed = list(zip(centres.values(), boxes, strict=True))
    left = min(centre - box.width / 2 for centre, box in placed)
    right = max(centre + box.width / 2 for centre, box in placed)
    row_tops = [0.0, *accumulate(height + gap.height for height in row_heights)]
    return Layout(
        x=[centre - left for centre in centres.values()],
        y=[row_tops[visit.depth] for visit in visits],
        size=Size(right - left, row_tops[-1] - gap.height),
    )


def _child_offsets(
    visits: list[Visit], boxes: list[Size], gap: float
) -> dict[int, float]:
    """Find how far to either side of each split its children must be to stay clear."""
    offsets = {}
    # Read backwards, pre-order finishes the right branch, the left, then their parent.
    branches: list[tuple[_Contour, _Contour]] = []
    for visit, box in zip(reversed(visits), reversed(boxes), strict=True):
        if visit.shows_split:
            left_outer, left_inner = branches.pop()
            right_inner, right_outer = branches.pop()
            shared = min(len(left_inner.rows), len(right_inner.rows))
            facing = left_inner.from_top(shared), right_inner.from_top(shared)
            overlap = max(left - right for left, right in zip(*facing, strict=True))
            offsets[visit.node] = offset = (overlap + gap) / 2
            left_outer.shift -= offset
            left_inner.shift -= offset
            right_inner.shift += offset
            right_outer.shift += offset
            west = left_outer.continued_by(right_inner)
            east = right_outer.continued_by(left_inner)
        else:
            west, east = _Contour([]), _Contour([])
        west.push(-box.width / 2)
        east.push(box.width / 2)
        branches.append((west, east))
    return offsets
