"""Views of splits that pool rare levels, and of models that have dropped labels."""

import pandas as pd
import pytest
from matplotlib.figure import Figure

from cartrs import (
    DecisionTreeRegressor,
    export_dict,
    export_graphviz,
    export_html,
    export_rules,
    plot_surface,
)

RARE = [f"r{index}" for index in range(4)]


def pooled(**values):
    """Fit a value to four rows of each group: "rare" levels, "gaps", or a level."""
    groups = {"rare": RARE, "gaps": [None] * 4}
    towns = [town for name in values for town in groups.get(name, [name] * 4)]
    X = pd.DataFrame({"town": towns})
    y = [value for value in values.values() for _ in range(4)]
    return DecisionTreeRegressor(min_level_count=3).fit(X, y), X


def rules_by_value(tree):
    return {rule["prediction"]: rule["rule"] for rule in export_rules(tree)}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"rare": 0, "gaps": 1}, {0: "town is present", 1: "town is missing"}),
        ({"rare": 0, "a": 1}, {0: "town != a", 1: "town = a"}),
        ({"rare": 0, "a": 1, "gaps": 1}, {0: "town != a", 1: "town = a or missing"}),
        ({"rare": 0, "a": 1, "gaps": 0}, {0: "town != a or missing", 1: "town = a"}),
        (
            {"rare": 0, "a": 1, "b": 3, "gaps": 9},
            {
                0: "town not in {a, b}",
                1: "town = a",
                3: "town = b",
                9: "town is missing",
            },
        ),
    ],
)
def test_rules(values, expected):
    tree, _ = pooled(**values)
    assert rules_by_value(tree) == expected


def test_a_split_of_present_from_missing_lists_no_level():
    tree, _ = pooled(rare=0, gaps=1)
    root = export_dict(tree)
    assert root["left_levels"] == root["right_levels"] == []
    assert root[root["others"]]["condition"] == "town is present"
    assert root[root["missing"]]["condition"] == "town is missing"
    told = tree.explain(pd.DataFrame({"town": ["r0", "new", None]}))
    assert [(each.steps[0].decided_by, each.steps[0].text) for each in told] == [
        ("value", "town = r0, which is present"),
        ("value", "town = new, which is present"),
        ("default", "town is missing"),
    ]
    assert "town is present" in tree.summary()
    assert '"is present"' in export_html(tree)


def test_others_and_missing_values_on_opposite_sides():
    tree, _ = pooled(rare=0, a=1, gaps=1)
    told = tree.explain(pd.DataFrame({"town": ["new", "a", None]}))
    assert [each.steps[0].text for each in told] == [
        "town = new, which is not a",
        "town = a",
        "town is missing; the row goes with town = a",
    ]
    box = (
        r"town != a\nand not missing"
        if export_dict(tree)["others"] == "left"
        else r"town = a\nor missing"
    )
    assert box in export_graphviz(tree)


def steps(ax):
    (line,) = [line for line in ax.lines if line.get_gid() == "steps"]
    return line.get_data()


def test_the_surface_has_a_band_for_the_labels_that_the_model_dropped():
    tree, X = pooled(rare=0, a=1, gaps=5)
    ax = plot_surface(tree, X, ax=Figure().subplots())
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["a", "(other)"]
    x, y = steps(ax)
    assert (x[::2].tolist(), y[::2].tolist()) == ([-0.5, 0.5, 1.5], [1, 0, 5])


def test_a_column_held_at_a_label_that_the_model_dropped():
    tree, X = pooled(rare=0, a=1, gaps=5)
    X["age"] = 30
    tree.fit(X, tree.predict(X[["town"]]))
    ax = plot_surface(tree, X, features="age", at=X[:1], ax=Figure().subplots())
    assert ax.get_title("left") == "Held at town = (other)."
    assert set(steps(ax)[1]) == {0}


@pytest.mark.parametrize("ordered", [False, True])
def test_an_axis_for_a_column_that_nothing_asks_about(ordered):
    town = pd.Categorical([*"abab"], ordered=ordered)
    X = pd.DataFrame({"age": [20, 20, 40, 40], "town": town})
    tree = DecisionTreeRegressor().fit(X, [0, 0, 1, 1])
    ax = plot_surface(tree, X, ax=Figure().subplots())
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["(any)"]
    assert ax.get_ylim() == (-0.5, 0.5)
