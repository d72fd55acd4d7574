"""The rectangles that a tree cuts a plane into, and where they meet."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from cartrs.export._branches import read_split
from cartrs.export._subject import Subject
from cartrs.export._surface._axis import Axis, Span

Box = tuple[Span, ...]  # a span of each axis


class Cell(NamedTuple):
    """A part of the plot whose rows all reach one leaf. A leaf may have several."""

    leaf: int
    box: Box


class Border(NamedTuple):
    """Where one cell ends along an axis, and another starts."""

    before: int
    after: int
    dimension: int
    at: float
    along: Span  # of the other axis


def find_cells(
    model: Subject, axes: Sequence[Axis], held: Callable[[int], float]
) -> list[Cell]:
    """Send the whole plot down the tree, with each other feature at its `held` value.

    What a question cannot place goes on to the node's next question, as a row would.
    """
    nodes = model.nodes
    dimension_of = {axis.feature: dimension for dimension, axis in enumerate(axes)}
    cells = []
    pending = [(0, list(product(*(axis.spans for axis in axes))))]
    while pending:
        node, unplaced = pending.pop()
        if nodes.children_left[node] < 0:
            cells += [Cell(node, box) for box in unplaced]
            continue
        left: list[Box] = []
        right: list[Box] = []
        own, surrogates, default_is_left = read_split(model, node)
        for sides in own, *surrogates:
            boxes, unplaced = unplaced, []
            destination = {True: left, False: right, None: unplaced}
            k = dimension_of.get(sides.feature)
            for box in boxes:
                if k is None:
                    destination[sides.side_of(held(sides.feature))].append(box)
                    continue
                for span, side in axes[k].divide(box[k], sides):
                    destination[side].append((*box[:k], span, *box[k + 1 :]))
        (left if default_is_left else right).extend(unplaced)
        for children, boxes in (
            (nodes.children_right, right),
            (nodes.children_left, left),
        ):
            if boxes:
                pending.append((children.item(node), boxes))
    return cells


def find_borders(cells: Sequence[Cell]) -> Iterator[Border]:
    """Find each stretch of line that two cells of a plane share."""
    for dimension in 0, 1:
        ending, starting = defaultdict(list), defaultdict(list)
        for index, (_, box) in enumerate(cells):
            ending[box[dimension].high].append((box[1 - dimension], index))
            starting[box[dimension].low].append((box[1 - dimension], index))
        for at, ends in ending.items():
            befores, afters = sorted(ends), sorted(starting[at])
            while befores and afters:
                (one, before), (other, after) = befores[-1], afters[-1]
                shared = Span(max(one.low, other.low), min(one.high, other.high))
                if shared.low < shared.high:
                    yield Border(before, after, dimension, at, shared)
                (befores if one.low > other.low else afters).pop()
