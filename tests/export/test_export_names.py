"""No view calls a class or a column by another's name, or picks a class for itself."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier

from cartrs import (
    DecisionTreeClassifier,
    export_dict,
    export_graphviz,
    export_html,
    export_rules,
    export_sql,
    export_text,
    plot_surface,
    plot_tree,
)
from sample_trees import classifier, column


def boxes(tree, **names):
    return [box.get_text() for box in plot_tree(tree, ax=Figure().subplots(), **names)]


def surface(tree, **names):
    ax = plot_surface(tree, tree.rows, ax=Figure().subplots(), **names)
    keys = [text.get_text() for text in ax.get_legend().get_texts()]
    return ax.get_xlabel(), ax.get_ylabel(), keys


WRITTEN = [export_text, export_graphviz, export_rules, export_dict, export_html]
every_view = pytest.mark.parametrize("view", [*WRITTEN, boxes, surface])


def fitted(labels, columns=("age", "debt")):
    rows = pd.DataFrame(np.eye(len(labels), len(columns)), columns=list(columns))
    tree = DecisionTreeClassifier().fit(rows, labels)
    tree.rows = rows
    return tree


def test_classes_in_order_of_appearance():
    y = pd.Series(["yes", "no"])
    assert export_text(classifier([0, 1], y), class_names=y.unique()).splitlines() == [
        "|--- feature_0 <= 0.50",
        "|   |--- class: yes",
        "|--- feature_0 >  0.50",
        "|   |--- class: no",
    ]


@every_view
def test_the_fitted_names_in_another_order_change_nothing(view):
    tree = fitted(["yes", "no", "maybe"])
    names = {"class_names": ["yes", "no", "maybe"], "feature_names": ["debt", "age"]}
    assert view(tree, **names) == view(tree)


@every_view
def test_some_of_them_out_of_place_are_refused(view):
    tree = fitted(["yes", "no"])
    with pytest.raises(ValueError, match=r"class_names has 'yes' at position 0.*'no'"):
        view(tree, class_names=["yes", "nope"])
    with pytest.raises(ValueError, match="feature_names has 'Age' at position 1"):
        view(tree, feature_names=["owed", "Age"])


def test_sql_reads_each_column_by_its_own_name():
    tree = fitted(["yes", "no", "maybe"])
    swapped = export_sql(tree, "duckdb", feature_names=["debt", "age"])
    assert swapped == export_sql(tree, "duckdb")


def test_a_frames_columns_with_the_target_first():
    tree = fitted(["yes", "no", "maybe"])
    assert boxes(tree, feature_names=["target", "age", "debt"]) == boxes(tree)


DAYS = pd.date_range("2020-01-01", periods=3)
SPELLINGS = [
    (["a", "b", "c"], ["a", "b", "c"]),
    (["a", "b", "c"], ["A", " B", "C"]),
    (["A", "a", "b"], ["A", "a", "b"]),
    ([0, 1, 2], [0, 1, 2]),
    ([0, 1, 2], ["0.0", "1.0", "2.0"]),
    ([2.0, 10.0, 30.0], ["2", "10", "30"]),
    (["10", "2", "30"], [10, 2, 30]),
    ([False, True], ["false", "true"]),
    (DAYS, list(DAYS)),
]


@given(st.sampled_from(SPELLINGS), st.data())
def test_no_list_gives_a_class_the_name_of_another(spellings, data):
    labels, names = spellings
    tree = classifier(range(len(labels)), labels)
    given_names = data.draw(st.permutations([*names, "x", "y"]))[: len(names)]
    is_whole = set(given_names) == set(names)
    is_in_place = all(
        name in (own, "x", "y") for name, own in zip(given_names, names, strict=True)
    )
    if not (is_whole or is_in_place):
        with pytest.raises(ValueError, match="fitted order"):
            export_rules(tree, class_names=given_names)
        return
    shown = [rule["prediction"] for rule in export_rules(tree, class_names=given_names)]
    assert shown == list(map(str, names if is_whole else given_names))


def test_sorted_numbers_name_the_codes_that_were_made_from_them():
    forest = RandomForestClassifier(1, bootstrap=False).fit(column([0, 1]), [1, 2])
    rules = export_rules(forest[0], class_names=forest.classes_)
    assert [rule["prediction"] for rule in rules] == ["1", "2"]


@pytest.mark.parametrize("n_rows", range(3, 14))
def test_every_view_gives_a_tie_to_the_first_class(n_rows):
    rows, y = column([0] * n_rows), ["first"] + ["second"] * (n_rows - 1)
    tree = DecisionTreeClassifier(priors=[0.5, 0.5]).fit(rows, y)
    assert export_text(tree) == "|--- class: first\n"
    assert "class = first" in export_graphviz(tree)
    assert boxes(tree)[0].endswith("class = first")
    assert export_rules(tree)[0]["prediction"] == "first"
    assert export_dict(tree)["prediction"] == "first"
    assert tree.summary().endswith("predicts first (rate of second: 50.0%)")
    assert tree.explain(rows)[0].startswith("Predicted first; second has probability")
    assert '"predicted":[0]' in export_html(tree)
