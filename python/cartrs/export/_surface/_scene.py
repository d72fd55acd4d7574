"""From checked arguments to a finished plot."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from cartrs._data._matrix import table_shape
from cartrs._model._forest import FittedForest
from cartrs.export._subject import AnyModel
from cartrs.export._surface._axis import Axis, axis_for
from cartrs.export._surface._drawing import Picture, Points
from cartrs.export._surface._grid import predict_grid
from cartrs.export._surface._held import HeldValues
from cartrs.export._surface._labelling import add_caption, label_axis
from cartrs.export._surface._partition import find_cells
from cartrs.export._surface._response import Output, read_response, read_targets


class View(NamedTuple):
    """The caller's choice of what to draw."""

    features: list[int]
    names: list[str]  # of all the features
    output: Output
    max_points: int | None
    is_3d: bool


def draw_surface(
    model: AnyModel, data: tuple[Any, Any, Any], at: Any, view: View, ax: Axes | None
) -> Axes:
    """Draw on `ax`, or on a new figure once all the input has proved sound.

    ``data`` is the caller's X, y and exposure.
    """
    X, y, exposure = data
    schema = model.schema
    table = schema.read(X)
    n_rows, _ = table_shape(table)
    columns = [schema.column_values(table, feature) for feature in view.features]
    axes = [
        axis_for(feature, schema.columns[feature], values)
        for feature, values in zip(view.features, columns, strict=True)
    ]
    held = HeldValues(schema, table if at is None else _one_row(model, at))
    classes: NDArray[np.int64] | None
    if isinstance(model, FittedForest):
        cells, values, classes, is_exact = predict_grid(model, axes, columns, held)
    else:
        cells, is_exact = find_cells(model, axes, held), True
        leaves = [cell.leaf for cell in cells]
        values = model.nodes.value[leaves]
        classes = model.node_classes[leaves] if model.task.classes else None
    response = read_response(model, values, classes, view.output)

    targets = (
        None
        if y is None
        else read_targets(model, y, exposure, n_rows, view.output.position)
    )
    points = _points(axes, columns, targets, view.max_points)

    if ax is None:
        ax = _new_axes(view.is_3d)
    picture = Picture(axes, cells, response, points)
    if view.is_3d:
        picture.draw_staircase(ax)
    elif len(axes) == 2:
        picture.draw_map(ax)
    else:
        picture.draw_steps(ax)
    for letter, axis in zip("xy", axes, strict=False):
        feature = axis.feature
        label_axis(ax, letter, axis, view.names[feature], schema.columns[feature])
    n_drawn = len(points.places[0])
    sample = f"{n_drawn:,} of {n_rows:,} rows." if 0 < n_drawn < n_rows else ""
    grid = "" if is_exact else "Predicted at even steps."
    add_caption(ax, [held.caption(view.names), grid, sample])
    return ax


def _points(
    axes: list[Axis],
    columns: list[NDArray[np.float64]],
    targets: NDArray[Any] | None,
    max_points: int | None,
) -> Points:
    has_place = ~np.isinf(np.stack(columns)).any(axis=0)
    if targets is not None:
        has_place &= np.isfinite(targets)
    rng = np.random.default_rng(0)
    # Shuffled even if all are drawn, or the last class would cover the others.
    rows = rng.permutation(np.flatnonzero(has_place))[:max_points]
    places = [axis.place(v[rows], rng) for axis, v in zip(axes, columns, strict=True)]
    return Points(places, None if targets is None else targets[rows])


def _one_row(model: AnyModel, at: Any) -> Any:
    table = model.schema.read(at)
    if (n_rows := table_shape(table)[0]) != 1:
        raise ValueError(f"at must be a table of one row, but it has {n_rows}.")
    return table


def _new_axes(is_3d: bool) -> Axes:
    # Only here, so that drawing on the caller's own axes starts no GUI backend.
    import matplotlib.pyplot as plt

    figure = plt.figure(layout="constrained")
    ax: Axes = figure.add_subplot(projection="3d" if is_3d else None)
    return ax
