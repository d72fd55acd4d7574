"""The cells of `plot_surface` are exactly the tree's, judged by `predict`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.proj3d import proj_transform

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, plot_surface
from cartrs.export._palette import value_ramp
from cartrs.export._surface._axis import LevelAxis, axis_for
from cartrs.export._surface._partition import find_cells
from sample_trees import chain, column

GRADES = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)


def mixed_table(rng, n_rows):
    """Columns of each kind, related enough to stand in for each other, with gaps."""
    hidden = rng.normal(size=(n_rows, 1)) + 0.7 * rng.normal(size=(n_rows, 5))
    steps = np.digitize(hidden, [-1, -0.3, 0.3, 1])
    X = pd.DataFrame(
        {
            "size": hidden[:, 0],
            "debt": -hidden[:, 1],
            "town": np.array(list("caebd"))[steps[:, 2]],
            "grade": pd.Categorical.from_codes(steps[:, 3] // 2, dtype=GRADES),
            "owner": pd.array(hidden[:, 4] > 0, "boolean"),
        }
    )
    X.loc[rng.random(n_rows) < 0.1, "town"] = "rare"
    return X.mask(rng.random(X.shape) < 0.15), hidden.sum(axis=1)


def values_in(axis, span, column):
    """Give the user's values at both ends of a span."""
    if span is axis.missing:
        return [None]
    if isinstance(axis, LevelAxis):
        labels = [*axis.levels, "Atlantis"]
        return [labels[int(span.low + 0.5)], labels[int(span.high - 0.5)]]
    inset = 1e-6 * (span.high - span.low)
    return [column.decode(span.low + inset), column.decode(span.high - inset)]


@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    missing=st.sampled_from(["learn", "surrogate"]),
    min_level_count=st.sampled_from([1, 6]),
    features=st.lists(st.integers(0, 4), min_size=1, max_size=2, unique=True),
)
def test_cells_tile_the_plot_and_each_corner_reaches_its_leaf(
    seed, missing, min_level_count, features
):
    X, y = mixed_table(np.random.default_rng(seed), 80)
    tree = DecisionTreeRegressor(missing=missing, min_level_count=min_level_count)
    model = tree.fit(X, y).model_
    schema = model.schema
    table = schema.read(X)
    values = [schema.column_values(table, feature) for feature in range(5)]
    axes = [axis_for(f, schema.columns[f], values[f]) for f in features]
    cells = find_cells(model, axes, lambda feature: values[feature][0])

    area = sum(np.diff(cell.box).prod() for cell in cells)
    assert area == pytest.approx(np.diff([axis.limits for axis in axes]).prod())
    leaves, corners = [], []
    for leaf, box in cells:
        columns = [schema.columns[feature] for feature in features]
        for corner in product(*map(values_in, axes, box, columns)):
            leaves.append(leaf)
            corners.append(corner)
    rows = X.iloc[[0] * len(corners)].reset_index(drop=True)
    for name, given_values in zip(
        X.columns[features], zip(*corners, strict=True), strict=True
    ):
        rows[name] = pd.Series(given_values, dtype=X[name].dtype)
    assert model.apply(rows).tolist() == leaves


def drawn(ax, gid):
    (artist,) = [artist for artist in ax.get_children() if artist.get_gid() == gid]
    return artist


def test_the_boundary_runs_wherever_the_class_changes_and_nowhere_else():
    grid = np.array(list(product(range(7), repeat=2)))
    classes = np.random.default_rng(0).integers(3, size=(7, 7))
    tree = DecisionTreeClassifier().fit(grid, classes.ravel())
    ax = plot_surface(tree, grid, ax=Figure().add_subplot())

    crossed = []
    for start, end in drawn(ax, "boundary").get_segments():
        along = int(start[0] == end[0])
        for step in range(int(np.ceil(start[along])), int(np.floor(end[along])) + 1):
            crossed.append((start[0], step) if along else (step, start[1]))
    changes = [(x + 0.5, y) for x, y in np.argwhere(np.diff(classes, axis=0))]
    changes += [(x, y + 0.5) for x, y in np.argwhere(np.diff(classes, axis=1))]
    assert sorted(crossed) == sorted(changes)


def test_a_cell_far_thinner_than_a_pixel_is_drawn():
    X = column([0, 1, 1 + 2e-9, 1 + 4e-9, 2])
    tree = DecisionTreeRegressor().fit(X, [0, 0, 7, 0, 0])
    x, y = drawn(plot_surface(tree, X, ax=Figure().add_subplot()), "steps").get_data()
    assert x[y == 7] - 1 == pytest.approx([1e-9, 3e-9])


def test_a_very_deep_tree():
    X = column([0, 20_000])
    ax = plot_surface(chain(20_001), X, ax=Figure().add_subplot())
    assert len(drawn(ax, "cells").get_paths()) == 20_001


@pytest.mark.parametrize("azimuth", [-140, -55, 35, 120])
def test_the_staircase_shows_the_first_block_on_each_line_of_sight(azimuth):
    rng = np.random.default_rng(1)
    X = rng.random((40, 2))
    tree = DecisionTreeRegressor().fit(X, rng.random(40))
    ax = Figure().add_subplot(projection="3d")
    plot_surface(tree, X, kind="3d", ax=ax).view_init(30, azimuth)
    FigureCanvasAgg(ax.figure).draw()
    stairs = drawn(ax, "cells")

    projection = ax.get_proj()
    sight = np.cross(projection[0, :3], projection[1, :3])
    sight /= sight[2]  # towards the viewer, who is above
    lows, highs = np.transpose([ax.get_xlim(), ax.get_ylim()])
    faces, colors = stairs.get_paths(), stairs.get_facecolor()
    bounds = Normalize(*np.sort(tree.predict(X))[[0, -1]])
    ramp = LinearSegmentedColormap.from_list("", value_ramp())
    outcomes = set()
    for x, y in rng.uniform(0.1, 0.9, (60, 2)):
        top = np.array([x, y, tree.predict([[x, y]])[0]])
        ray = top + np.linspace(1e-9, 1, 4000)[:, None] * sight
        ray = ray[((lows < ray[:, :2]) & (ray[:, :2] < highs)).all(axis=1)]
        is_hidden = (tree.predict(ray[:, :2]) > ray[:, 2]).any()
        spot = proj_transform(*top, projection)[:2]
        last = max(i for i, face in enumerate(faces) if face.contains_point(spot))
        assert np.allclose(colors[last, :3], ramp(bounds(top[2]))[:3]) != is_hidden
        outcomes.add(is_hidden)
    assert outcomes == {False, True}
