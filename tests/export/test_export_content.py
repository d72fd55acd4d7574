"""What the exports say about names, missing values and deep trees."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    export_graphviz,
    export_html,
    export_rules,
    export_text,
)
from sample_trees import chain, classifier, iris

NAN = np.nan


def test_fitted_names_and_labels_are_the_default():
    frame = pd.DataFrame({"height": [150.0, 190.0]})
    tree = DecisionTreeClassifier().fit(frame, ["short", "tall"])
    assert export_text(tree).splitlines() == [
        "|--- height <= 170.00",
        "|   |--- class: short",
        "|--- height >  170.00",
        "|   |--- class: tall",
    ]
    assert "height <= 170.0" in export_graphviz(tree)
    assert "class = tall" in export_graphviz(tree)
    assert "class" not in export_graphviz(tree, class_names=False)
    for export in export_text, export_graphviz:
        renamed = export(tree, feature_names=["cm"], class_names=[7, 8])
        assert "cm <= 170" in renamed
        assert not re.search("height|short|tall", renamed)


def test_text_of_a_single_class_gives_its_label():
    assert export_text(classifier([1, 2], ["a", "a"])) == "|--- class: a\n"


def test_a_name_stays_on_its_line_of_text():
    tree = classifier([1, 2], ["a\rb", "c"])
    lines = export_text(tree, feature_names=["two\nlines"]).splitlines()
    assert lines[:2] == [r"|--- two\nlines <= 1.50", r"|   |--- class: a\rb"]


@pytest.mark.parametrize("export", [export_text, export_graphviz])
def test_a_model_exports_like_its_estimator(export):
    assert export(iris().model_) == export(iris())


def test_present_against_missing():
    tree = classifier([3, 4, NAN, NAN], [0, 0, 1, 1])
    assert export_text(tree).splitlines() == [
        "|--- feature_0 is not missing",
        "|   |--- class: 0",
        "|--- feature_0 is missing",
        "|   |--- class: 1",
    ]
    assert r'"x[0] is not missing\ngini' in export_graphviz(tree)


@pytest.mark.parametrize(
    ("label", "branch", "remark"),
    [(0, "<= 5.00", "or missing"), (1, ">  5.00", "and not missing")],
)
def test_side_of_missing_values(label, branch, remark):
    tree = classifier([1, 2, 8, 9, NAN], [0, 0, 1, 1, label])
    assert re.findall(".*missing", export_text(tree)) == [
        f"|--- feature_0 {branch} or missing"
    ]
    assert rf"x[0] <= 5.0\n{remark}\n" in export_graphviz(tree)


@pytest.mark.parametrize("export", [export_text, export_graphviz])
def test_complete_columns_say_nothing_of_missing_values(export):
    X = [[0, NAN], [0, 1], [1, NAN], [1, 1]]
    assert "missing" not in export(DecisionTreeClassifier().fit(X, [0, 0, 1, 1]))


def holds(phrase, row):
    name, relation, *rest = phrase.split()
    value = row[int(name.removeprefix("feature_"))]
    if relation == "is":
        return np.isnan(value) == (rest == ["missing"])
    if np.isnan(value):
        return rest[1:] == ["or", "missing"]
    return (value <= float(rest[0])) == (relation == "<=")


def read_prediction(text, row):
    """Follow the printed tree as a person would."""
    depth = 0
    for line in text.splitlines():
        indent, phrase = line.split("|--- ")
        if len(indent) == 4 * depth:
            if phrase.startswith("value"):
                return float(phrase.removeprefix("value: ").strip("[]"))
            depth += bool(holds(phrase, row))
    return None


cells = st.sampled_from([NAN, -np.inf, -1, 0.001, 0.002, 0.13, 0.14, 7, np.inf])


@settings(max_examples=60)
@given(st.lists(st.tuples(cells, cells, st.integers(0, 9)), min_size=2, max_size=15))
def test_following_the_text_gives_the_prediction(rows):
    X, y = np.array(rows)[:, :2], np.array(rows)[:, 2]
    tree = DecisionTreeRegressor().fit(X, y)
    text = export_text(tree, max_depth=None)
    read = [read_prediction(text, row) for row in X]
    assert read == pytest.approx(tree.predict(X), abs=0.005001)


def test_trees_deeper_than_the_recursion_limit():
    tree = chain(1100)
    assert export_graphviz(tree, leaves_parallel=True).count(" -> ") == 2198
    assert export_text(tree, max_depth=None).count("class: ") == 1100
    assert "truncated branch of depth 1089\n" in export_text(tree)


def test_graphviz_destinations(tmp_path):
    tree = classifier([1, 2], ["é", "木"])
    source = export_graphviz(tree)
    stream = io.StringIO()
    for destination in stream, tmp_path / "path.dot", str(tmp_path / "name.dot"):
        assert export_graphviz(tree, destination) is None
    assert stream.getvalue() == source
    assert (tmp_path / "path.dot").read_text(encoding="utf-8") == source
    assert (tmp_path / "name.dot").read_text(encoding="utf-8") == source


def test_graphviz_fill_colors():
    tree = classifier([1, 2], [0, 1])
    source = export_graphviz(tree, filled=True, fill_colors=["red", (0, 0, 1.0)])
    assert re.findall('fillcolor="(.*?)"', source) == ["#ffffff", "#ff0000", "#0000ff"]


def test_losses_change_the_class_but_not_the_weights_shown():
    X, y = [[0]] * 5 + [[1]] * 3, list("aaaababb")
    tree = DecisionTreeClassifier(loss_matrix=[[0, 1], [7, 0]]).fit(X, y)
    assert export_text(tree, show_weights=True).splitlines()[1::2] == [
        "|   |--- weights: [4.00, 1.00] class: b",
        "|   |--- weights: [1.00, 2.00] class: b",
    ]
    values = re.findall(r"value = (\[.*?\])", export_graphviz(tree))
    assert values == ["[5, 3]", "[4, 1]", "[1, 2]"]
    assert [rule["weight"] for rule in export_rules(tree)] == pytest.approx([5, 3])
    assert '"weight":' not in export_html(tree)
    assert "b with probability 20.0%, for the least expected" in tree.explain([[0]])[0]


def test_weights_shown_under_losses_follow_priors_and_sample_weights():
    X, y = [[0], [0], [1], [1]], list("abab")
    tree = DecisionTreeClassifier(loss_matrix=[[0, 1], [7, 0]], priors=[0.25, 0.75])
    rules = export_rules(tree.fit(X, y, sample_weight=[3, 1, 1, 3]))
    weights = np.array([rule["weight"] for rule in rules])
    assert weights / weights.sum() == pytest.approx([6 / 16, 10 / 16])
