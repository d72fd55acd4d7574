"""A forest's prediction on a grid, since its trees' cells overlap."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._model._forest import FittedForest
from cartrs.export._surface._axis import Axis, LevelAxis, NumberAxis, Span
from cartrs.export._surface._partition import Cell

_MOST_STEPS = {1: 1000, 2: 100}  # along an axis of numbers, by the number of axes
_VALUES_PER_BATCH = 2**22


class Grid(NamedTuple):
    """The cells, and what the forest predicts in each for each output."""

    cells: list[Cell]  # Those with the same values have the same `leaf`.
    values: NDArray[np.float64]
    classes: NDArray[np.int64] | None
    is_exact: bool


class _Steps(NamedTuple):
    """The parts of an axis, each with a value of the feature that lies in it."""

    spans: list[Span]
    values: list[float]
    is_exact: bool = True


def predict_grid(
    forest: FittedForest,
    axes: Sequence[Axis],
    columns: Sequence[NDArray[np.float64]],
    held: Callable[[int], float],
) -> Grid:
    """Predict over axes that cover `columns`, with other features as they are held."""
    most = _MOST_STEPS[len(axes)]
    steps = [_steps(forest, *each, most) for each in zip(axes, columns, strict=True)]
    points = np.array(list(product(*(each.values for each in steps))))
    plotted, engine = [axis.feature for axis in axes], forest._forest
    row = np.zeros(forest.n_features)
    for feature in sorted(engine.usage().keys() - set(plotted)):
        row[feature] = held(feature)

    positions = np.arange(max(forest.task.widths), dtype=np.int64)
    means, choices = [], []
    batch = max(1, _VALUES_PER_BATCH // len(row))
    for some in np.split(points, range(batch, len(points), batch)):
        table = np.tile(row, (len(some), 1))
        table[:, plotted] = some
        means.append(engine.values(table, None))
        if forest.task.classes:
            choices.append(engine.classify(table, positions, None))
    values = np.concatenate(means).reshape(len(points), forest.n_outputs, -1)
    classes = np.concatenate(choices).reshape(len(points), -1) if choices else None
    kinds = np.unique(values, axis=0, return_inverse=True)[1].ravel().tolist()
    cells = list(map(Cell, kinds, product(*(each.spans for each in steps))))
    return Grid(cells, values, classes, all(each.is_exact for each in steps))


def _steps(
    forest: FittedForest, axis: Axis, column: NDArray[np.float64], most: int
) -> _Steps:
    if isinstance(axis, NumberAxis):
        steps = _number_steps(forest, axis, column[np.isfinite(column)], most)
    else:
        assert isinstance(axis, LevelAxis)
        is_ordered = forest.schema.columns[axis.feature].kind == "ordered"
        others = [math.nan if is_ordered else -1.0] * axis.has_others
        values = [*map(float, range(len(axis.levels))), *others]
        steps = _Steps([Span(i - 0.5, i + 0.5) for i in range(len(values))], values)
    if axis.missing is not None:
        steps.spans.append(axis.missing)
        steps.values.append(math.nan)
    return steps


def _number_steps(
    forest: FittedForest, axis: NumberAxis, finite: NDArray[np.float64], most: int
) -> _Steps:
    """Cut at every threshold in view or, if there are too many, at even steps."""
    low, high = axis.present
    found: set[float] = set()
    for thresholds in _thresholds(forest, axis.feature):
        found.update(t for t in thresholds if low < axis.units.convert(t) < high)
        if len(found) >= most:
            break
    ends = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    if is_exact := len(found) < most:
        cuts = sorted(found)
        # A threshold itself goes with the values below it.
        values = [*cuts, math.nextafter(cuts[-1], math.inf) if cuts else ends[0]]
    else:
        marks = np.linspace(ends[0], ends[1], 2 * most + 1)
        cuts, values = marks[2:-1:2].tolist(), marks[1::2].tolist()
    edges = [low, *map(axis.units.convert, cuts), high]
    kept = [
        (Span(*span), value)
        for span, value in zip(pairwise(edges), values, strict=True)
        if span[0] < span[1]
    ]
    return _Steps([span for span, _ in kept], [value for _, value in kept], is_exact)


def _thresholds(forest: FittedForest, feature: int) -> Iterator[set[float]]:
    """Find where each tree in turn cuts a feature."""
    for tree in map(forest._untrimmed_tree, range(forest.n_trees)):
        nodes = tree.nodes
        if forest.missing == "surrogate":
            asked = map(tree.questions, range(len(nodes.feature)))
            yield {q.threshold for each in asked for q in each if q.feature == feature}
        else:
            yield set(nodes.threshold[nodes.feature == feature].tolist())
