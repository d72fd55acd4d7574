"""`plot_surface` draws what a forest predicts, and the views of one tree refuse it."""

from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure

import cartrs
from cartrs import RandomForestClassifier, RandomForestRegressor, plot_surface
from cartrs.export._surface._axis import axis_for
from cartrs.export._surface._grid import predict_grid
from test_surface_cells import mixed_table, values_in

X, y = mixed_table(np.random.default_rng(0), 80)


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("features", [[0], [0, 1], [1, 2], [3, 4]])
def test_each_corner_of_a_cell_has_its_prediction(missing, features):
    forest = RandomForestClassifier(
        4, max_depth=3, missing=missing, min_level_count=6, random_state=0
    ).fit(X, np.digitize(y, [-2, 2]))
    schema = forest.model_.schema
    values = [schema.column_values(schema.read(X), feature) for feature in range(5)]
    axes = [axis_for(f, schema.columns[f], values[f]) for f in features]
    plotted = [values[f] for f in features]
    grid = predict_grid(forest.model_, axes, plotted, lambda f: values[f][0])
    assert grid.is_exact

    area = sum(np.diff(cell.box).prod() for cell in grid.cells)
    assert area == pytest.approx(np.diff([axis.limits for axis in axes]).prod())
    columns = [schema.columns[feature] for feature in features]
    cells, corners = zip(
        *(
            (position, corner)
            for position, cell in enumerate(grid.cells)
            for corner in product(*map(values_in, axes, cell.box, columns))
        ),
        strict=True,
    )
    rows = X.iloc[[0] * len(corners)].reset_index(drop=True)
    for name, given in zip(
        X.columns[features], zip(*corners, strict=True), strict=True
    ):
        rows[name] = list(given)
    assert grid.values[cells, 0].tolist() == forest.predict_proba(rows).tolist()
    assert grid.classes[cells, 0].tolist() == forest.predict(rows).tolist()


def test_many_thresholds_give_even_steps_and_say_so():
    x = np.linspace(0, 1, 1500)[:, None]
    forest = RandomForestRegressor(3, random_state=0).fit(x, x[:, 0])
    ax = plot_surface(forest, x, ax=Figure().add_subplot())
    (steps,) = (line for line in ax.lines if line.get_gid() == "steps")
    middles = (np.arange(1000)[:, None] + 0.5) / 1000
    assert steps.get_ydata()[::2] == pytest.approx(forest.predict(middles))
    assert "even steps" in ax.get_title(loc="left")


@pytest.mark.parametrize("kind", ["flat", "3d"])
@pytest.mark.parametrize("estimator", [RandomForestClassifier, RandomForestRegressor])
def test_the_most_important_columns_are_drawn(estimator, kind):
    forest = estimator(3, max_depth=3, random_state=0).fit(X, y > 0)
    ax = Figure().add_subplot(projection="3d" if kind == "3d" else None)
    plot_surface(forest.model_, X, y > 0, kind=kind, ax=ax)
    best = X.columns[np.argsort(-forest.feature_importances_)[:2]]
    assert [ax.get_xlabel(), ax.get_ylabel()] == list(best)


@pytest.mark.parametrize(
    "view",
    [
        "export_text",
        "export_rules",
        "export_dict",
        "export_html",
        "export_graphviz",
        "plot_tree",
        "plot_pruning",
    ],
)
def test_views_of_one_tree_point_at_the_trees(view):
    forest = RandomForestRegressor(2, max_depth=1).fit(X, y)
    for given in forest, forest.model_:
        with pytest.raises(TypeError, match=r"given a forest.*estimators_\[0\]"):
            getattr(cartrs, view)(given)
