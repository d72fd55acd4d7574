"""What `plot_surface` holds, labels and refuses."""

from datetime import datetime, time, timedelta

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.sparse import csr_array
from sklearn import tree as sklearn_tree

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, plot_surface
from cartrs.export._palette import class_colors
from sample_trees import column, iris, noise, regressor
from test_surface_cells import drawn

SHOP = pd.DataFrame(
    {
        "price": [1, 2, 1, 2, 1, 2],
        "town": list("aabbbb"),
        "unused": 0,
        "age": [5, 5, 5, 5, 90, 90],
    }
)
SALES = [0, 1, 10, 11, 100, 101]


@pytest.fixture(autouse=True)
def no_figures():
    yield
    plt.close("all")


def plot(tree, X, y=None, **options):
    ax = Figure().add_subplot(projection="3d" if options.get("kind") == "3d" else None)
    plot_surface(tree, X, y, ax=ax, **options).figure.draw_without_rendering()
    return ax


def steps_over(values):
    X = pd.DataFrame({"x": values})
    y = np.arange(len(X))
    return plot(DecisionTreeRegressor().fit(X, y), X, y)


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_other_features_are_held_at_typical_values_or_at_a_given_row():
    tree = DecisionTreeRegressor().fit(SHOP, SALES)
    ax = plot(tree, SHOP, features="price")
    assert ax.get_title("left") == "Held at age = 5, town = b."
    assert set(drawn(ax, "steps").get_ydata()) == {10, 11}
    ax = plot(tree, SHOP, features="price", at=SHOP.iloc[[5]])
    assert ax.get_title("left") == "Held at age = 90."
    assert set(drawn(ax, "steps").get_ydata()) == {100, 101}


def test_the_default_is_a_new_figure_of_the_features_that_gain_most():
    ax = plot_surface(DecisionTreeRegressor().fit(SHOP, SALES).model_, SHOP)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "town")
    assert plt.gca() is ax


def test_levels_keep_their_order_and_missing_rows_get_a_band():
    ax = steps_over(pd.Categorical(["S", "$L^$", None], ["S", "$L^$"], ordered=True))
    assert texts(ax.get_xticklabels()) == ["S", "$L^$"]
    assert texts(ax.get_xticklabels(minor=True)) == ["missing"]
    x, y = drawn(ax, "rows").get_offsets().T
    assert x.round().tolist() == y.tolist()


@pytest.mark.parametrize(
    ("values", "title", "cut"),
    [
        ([datetime(2020, 1, 1), datetime(2020, 1, 9)], "x", datetime(2020, 1, 5)),
        (
            pd.to_datetime(["2020-01-01", "2020-01-09"]).tz_localize("Asia/Tokyo"),
            "x (Asia/Tokyo)",
            datetime(2020, 1, 4, 15),
        ),
        ([time(8), time(10)], "x", datetime(1970, 1, 1, 9)),
        ([timedelta(hours=2), timedelta(hours=7)], "x (hours)", 4.5),
        (
            pd.Timestamp("2020-01-01") + pd.to_timedelta([0, 501], "ns"),
            "x (microseconds after 2020-01-01)",
            0.2505,
        ),
    ],
)
def test_times_are_plotted_as_times(values, title, cut):
    ax = steps_over(values)
    assert ax.get_xlabel() == title
    expected = date2num(cut) if isinstance(cut, datetime) else cut
    assert drawn(ax, "steps").get_xdata()[1] == pytest.approx(expected, abs=1e-9)


def test_ticks_show_local_dates_and_times_of_day():
    hours = pd.to_datetime(["2020-06-01 08:00", "2020-06-01 12:00"])
    expected = ["08:00", "09:00", "10:00", "11:00", "12:00"]
    for values in hours.tz_localize("Asia/Tokyo"), hours.time:
        assert texts(steps_over(values).get_xticklabels()) == expected


@pytest.mark.parametrize("kind", ["flat", "3d"])
def test_names_stay_text(kind):
    X = pd.DataFrame({"$a^$": [0, 1, 0], "$b^$": [0, 0, 1], "$c^$": [0, 2, 2]})
    y = ["_first", "$x^$", "z"]
    tree = DecisionTreeClassifier().fit(X, y)
    ax = plot(tree, X, y, features=[0, 2], kind=kind, target_class="$x^$")
    assert texts(ax.get_legend().get_texts()) == sorted(y)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$a^$", "$c^$")


def test_points_take_their_class_colour_though_y_lacks_a_class():
    X = np.array([[0, 0], [1, 1], [2, 2]])
    tree = DecisionTreeClassifier().fit(X, ["a", "b", "c"])
    rows = drawn(plot(tree, X[1:], ["b", "c"]), "rows")
    colors = dict(zip(rows.get_offsets()[:, 0], rows.get_facecolor(), strict=True))
    assert [to_hex(colors[x]) for x in (1, 2)] == class_colors(3)[1:]


def test_one_of_several_outputs():
    X, y = column([0, 1]), [[1, 30], [2, 40]]
    ax = plot(DecisionTreeRegressor().fit(X, y), X, y, output=1)
    assert set(drawn(ax, "steps").get_ydata()) == {30, 40}
    assert set(drawn(ax, "rows").get_offsets()[:, 1]) == {30, 40}


def test_rows_that_are_left_out_are_counted():
    X = column([*range(10), np.inf])
    tree = regressor(range(10))
    assert plot(tree, X).get_title("left") == "10 of 11 rows."
    assert len(drawn(plot(tree, X, max_points=4), "rows").get_offsets()) == 4


@pytest.mark.parametrize("kind", ["flat", "3d"])
@pytest.mark.parametrize(
    ("tree", "X"),
    [
        (DecisionTreeRegressor().fit(np.ones((2, 2)), [3, 3]), np.ones((2, 2))),
        (DecisionTreeClassifier().fit(np.eye(2), [0, 0]), np.full((2, 2), np.nan)),
        (sklearn_tree.DecisionTreeClassifier().fit(np.eye(2), [0, 1]), np.eye(2)),
        (noise(200, n_classes=100), csr_array(np.eye(3))),
    ],
    ids=["constant", "all missing", "stock tree", "sparse rows and many classes"],
)
def test_odd_cases_are_drawn_without_warnings(tree, X, kind):
    ax = plot(tree, X, kind=kind)
    assert drawn(ax, "cells").get_paths()
    assert len(drawn(ax, "rows").get_offsets()) == X.shape[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": [0, 1, 2]}, "one column, or two"),
        ({"features": [1, "feature_1"]}, "two different"),
        ({"features": "width"}, "'width'"),
        ({"features": 4}, "from 0 to 3"),
        ({"features": 0, "kind": "3d"}, "two features"),
        ({"kind": "3D"}, "'flat' or '3d'"),
        ({"kind": "3d", "ax": Figure().add_subplot()}, "projection='3d'"),
        ({"output": 1}, "output must be"),
        ({"target_class": "rose"}, "target_class has the label 'rose'"),
        ({"y": [0, 7]}, "y has the label 7"),
        ({"y": [0]}, "does not match"),
        ({"y": [[0, 0], [1, 1]]}, "2 outputs"),
        ({"at": np.ones((2, 4))}, "one row"),
    ],
)
def test_bad_arguments_are_refused_before_a_figure_opens(options, message):
    with pytest.raises(ValueError, match=message):
        plot_surface(iris(), np.ones((2, 4)), **options)
    assert not plt.get_fignums()


def test_an_outlier_does_not_stretch_the_scale_of_values():
    X = np.column_stack([np.arange(100), np.arange(100) % 7])
    y = np.repeat([0.0, 1.0], 50)
    tree = DecisionTreeRegressor().fit(X, y)
    y[0] = 1000
    ax = plot_surface(tree, X, y)
    assert ax.figure.axes[-1].get_ylim() == (0, 1)


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("kind", ["flat", "3d"])
@pytest.mark.parametrize("is_titled_first", [True, False])
def test_the_caption_lies_between_a_narrow_plot_and_its_title(
    layout, kind, is_titled_first
):
    X = SHOP.rename(columns={"town": "the town in which the shop is to be found"})
    tree = DecisionTreeRegressor().fit(X, SALES)
    figure = Figure((3.5, 4), layout=layout)
    ax = figure.add_subplot(projection="3d" if kind == "3d" else None)
    if is_titled_first:
        ax.set_title("Sales by price")
    plot_surface(tree, X, features=["price", "age"], kind=kind, ax=ax)
    if not is_titled_first:
        ax.set_title("Sales by price")
    figure.draw_without_rendering()
    caption = caption_of(ax)
    assert caption.x1 <= figure.bbox.x1
    assert caption.y0 >= ax.bbox.y1 - 1
    assert ax.title.get_window_extent().y1 > caption.y1 + 5


def test_a_title_placed_by_hand_leaves_the_caption_above_the_plot():
    ax = Figure().add_subplot()
    plot_surface(DecisionTreeRegressor().fit(SHOP, SALES), SHOP, features="age", ax=ax)
    ax.set_title("Sales", y=1.1)
    ax.figure.draw_without_rendering()
    assert caption_of(ax).y0 >= ax.bbox.y1


def caption_of(ax):
    (caption,) = [t for t in ax.findobj(Text) if t.get_text().startswith("Held at")]
    return caption.get_window_extent()
