"""Rates of a target class, the target's name, and conditions as people say them."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import cartrs
from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    export_graphviz,
    export_rules,
    export_text,
    plot_pruning,
    plot_surface,
    plot_tree,
)
from installed import require_program
from sample_trees import iris, prices, rare_events, regressor

VIEWS = {
    "export_text": export_text,
    "export_graphviz": export_graphviz,
    "export_html": cartrs.export_html,
    "export_rules": lambda tree, **options: str(export_rules(tree, **options)),
    "summary": lambda tree, **options: tree.summary(**options),
    "explain": lambda tree, **options: str(tree.explain(some_rows(tree), **options)),
    "plot_tree": lambda tree, **options: " ".join(
        box.get_text() for box in plot_tree(tree, ax=Figure().subplots(), **options)
    ),
}


def some_rows(tree):
    rows = np.tile([[0], [1], [2]], tree.n_features_in_)
    return pd.DataFrame(rows, columns=tree.model_.feature_names)


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_shows_the_rate_of_the_class_asked_for(view):
    tree = rare_events()
    bad, good = (VIEWS[view](tree, target_class=label) for label in (1, 0))
    assert all(rate in bad for rate in ["0.4%", "5.0%", "38.0%"])
    assert all(rate in good for rate in ["99.6%", "95.0%", "62.0%"])
    follows_scikit_learn = view in ("export_text", "export_graphviz", "plot_tree")
    usual = VIEWS[view](tree)
    assert "%" not in usual if follows_scikit_learn else usual == bad


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_refuses_a_class_that_the_tree_lacks(view):
    with pytest.raises(ValueError, match="target_class has the label 'rose'"):
        VIEWS[view](iris(1), target_class="rose")
    with pytest.raises(ValueError, match="target_class must be None for regression"):
        VIEWS[view](regressor([0, 1]), target_class=1)


def test_boxes_deepen_with_the_rate():
    source = export_graphviz(rare_events(), filled=True, target_class=1)
    boxes = re.findall(r'rate of 1 = (\S+)%", fillcolor="#(..)', source)
    reds = [int(red, 16) for _, red in sorted(boxes, key=lambda box: float(box[0]))]
    assert min(-np.diff(reds)) > 5


def test_a_surface_spans_a_rare_classs_rates():
    rows = some_rows(tree := rare_events())
    ax = plot_surface(tree, rows, ax=Figure().subplots())
    assert ax.get_ylabel() == "Probability of default = 1"
    assert 0.38 < ax.get_ylim()[1] < 0.45


@pytest.mark.parametrize("view", ["export_html", "export_rules", "summary", "explain"])
def test_the_target_is_named(view):
    assert "price" in VIEWS[view](prices())


@pytest.mark.parametrize("view", sorted(set(VIEWS) - {"export_text"}))
def test_large_values_are_readable_and_come_with_their_spread(view):
    text = VIEWS[view](prices())
    assert "388,040" in text
    assert "388040" not in text
    assert view == "explain" or "96,938" in text


def rules_of(columns, y):
    tree = DecisionTreeRegressor().fit(pd.DataFrame(columns), y)
    return [record["rule"] for record in export_rules(tree)]


def test_the_other_of_two_levels_is_named():
    assert rules_of({"sex": [*"fmm"]}, [0, 1, 1]) == ["sex = f", "sex = m"]
    assert rules_of({"x": [*"abcc"]}, [0, 1, 1, 1]) == ["x = a", "x != a"]


def test_whole_numbers_have_whole_bounds():
    rules = rules_of({"n": [-2, -1, 0, 1, 2, 4]}, [0, 10, 20, 20, 30, 40])
    assert rules == ["n <= -2", "n = -1", "0 <= n <= 1", "2 <= n <= 3", "n > 3"]
    assert rules_of({"x": [1, 2, 2.5]}, [0, 1, 1]) == ["x <= 1.5", "x > 1.5"]


@settings(max_examples=30)
@given(st.lists(st.integers(-6, 6), min_size=2, unique=True))
def test_a_new_row_that_meets_a_rule_reaches_its_leaf(values):
    tree = DecisionTreeRegressor().fit(pd.DataFrame({"n": values}), range(len(values)))
    new = pd.DataFrame({"n": np.arange(-28, 29) / 4})
    leaves, n_met = tree.apply(new), 0
    for record in export_rules(tree):
        meets = new.eval(record["rule"].replace(" = ", " == "))
        assert (leaves[meets] == record["leaf"]).all()
        n_met += meets
    assert (n_met[new.n % 1 == 0] == 1).all()


def test_an_explanation_gives_a_fraction_the_exact_threshold():
    tree = DecisionTreeRegressor().fit(pd.DataFrame({"n": [2, 3]}), [0, 1])
    told = tree.explain(pd.DataFrame({"n": [2, 2.3, 2.7, 3]}))
    assert [each.steps[0].text.partition("which is ")[2] for each in told] == [
        *["at most 2", "at most 2.5"],
        *["above 2.5", "at least 3"],
    ]


@pytest.mark.parametrize("view", ["export_text", "export_graphviz", "summary"])
def test_missing_values_are_mentioned_only_where_they_can_arrive(view):
    X = pd.DataFrame({"x": [None, 0.5, 1.5, 2.5]}, dtype=float)
    tree = DecisionTreeRegressor().fit(X, [0, 0, 10, 11])
    assert VIEWS[view](tree).count("missing") == 1


def with_levels(count):
    towns = [f"a rather long name {index:02}" for index in range(2 * count + 1)]
    tree = DecisionTreeRegressor(min_level_count=1)
    return tree.fit(pd.DataFrame({"x": towns}), np.arange(len(towns)) >= count), towns


@pytest.mark.parametrize("view", sorted(set(VIEWS) - {"explain"}))
def test_six_levels_are_not_abridged(view):
    tree, towns = with_levels(6)
    text = VIEWS[view](tree)
    assert "more}" not in text
    assert all(town in text for town in towns[:6])


def test_an_abridged_set_is_listed_beneath_a_diagram():
    tree, towns = with_levels(30)
    whole = f"[1] {{{', '.join(towns[:30])}}}"
    dot = require_program("dot", install="apt-get install graphviz")
    source = export_graphviz(tree).encode()
    drawn = subprocess.run(
        [dot, "-Tsvg"], input=source, capture_output=True, check=True
    )
    assert whole in " ".join(re.findall(r">(.*)</text>", drawn.stdout.decode()))

    ax = Figure().subplots()
    boxes = plot_tree(tree, ax=ax)
    (note,) = set(ax.texts) - set(boxes)
    ax.figure.draw_without_rendering()
    assert note.get_text().replace("\n", " ") == whole
    extent = note.get_window_extent()
    assert extent.x1 <= ax.bbox.x1
    assert extent.y1 < min(box.get_window_extent().y0 for box in boxes)


def test_the_pruning_table_shows_in_a_notebook():
    table = iris().pruning_table_
    assert table._repr_html_().count("<tr>") == 1 + len(pd.DataFrame(table))


def test_the_pruning_plot_closes_in_on_the_trees_worth_choosing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    y = X[:, 0] + 2 * rng.normal(size=3000) > 0
    tree = DecisionTreeClassifier(ccp_alpha="cv", cv=3).fit(X, y)
    low, high = plot_pruning(tree, Figure().subplots()).get_ylim()
    assert 0.7 < low < tree.pruning_table_["cv_error"].min() < 1 < high < 1.1
