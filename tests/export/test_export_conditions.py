"""Levels, dates and surrogates in text and diagrams."""

import re
from datetime import date, time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from matplotlib.figure import Figure

from cartrs import DecisionTreeClassifier, export_graphviz, export_text, plot_tree
from raw_tables import SIZES, cases, holds, records


def stump(values, y=None, dtype=None, **options):
    frame = pd.DataFrame({"x": pd.Series(values, dtype=dtype)})
    return DecisionTreeClassifier(max_depth=1, **options).fit(frame, y or [0, 1])


def branches(tree):
    return re.findall(r"^\|--- (.*)", export_text(tree), re.MULTILINE)


def root_box(tree):
    text = plot_tree(tree, ax=Figure().subplots())[0].get_text()
    return text.partition("\ngini")[0]


@settings(max_examples=35)
@given(cases())
def test_no_printed_branch_is_false_of_a_row_that_takes_it(case):
    model = case.tree.model_
    text = export_text(model, max_depth=None, decimals=20)
    phrases = [line.split("|--- ", 1)[1] for line in text.split("\n")[:-1]]
    # Each node but the root has one line, in pre-order.
    into = [None, *(phrase for phrase in phrases if phrase.startswith("x"))]
    left, right = model.nodes.children_left, model.nodes.children_right
    paths = model.decision_path(case.rows).toarray()
    for index, (row, path) in enumerate(zip(records(case.rows), paths, strict=True)):
        for node in np.flatnonzero(path & (left >= 0)):
            sides = (left[node], right[node])
            taken, other = sides if path[left[node]] else sides[::-1]
            assert holds(into[other], row, model.schema) is not True
            verdict = holds(into[taken], row, model.schema)
            assert verdict is not False
            if index < case.n_training:
                assert verdict or into[taken].endswith(" or by surrogate")


@pytest.mark.parametrize(
    ("values", "y", "expected"),
    [
        ([*"abcde"], [0, 1, 0, 1, 1], ["x in {a, c}", "x not in {a, c}"]),
        ([*"abcde"], [0, 1, 0, 1, 0], ["x not in {b, d}", "x in {b, d}"]),
        ([*"abc", None], [0, 1, 1, 0], ["x not in {b, c} or missing", "x in {b, c}"]),
        (["f", "m", "m"], [0, 1, 1], ["x = f", "x != f"]),
        (["a", "b", None], [0, 0, 1], ["x in {a, b}", "x not in {a, b} or missing"]),
        (
            [" a", "a, b", "missing", *"wxyz"],
            [0] * 3 + [1] * 4,
            ["x in {' a', 'a, b', 'missing'}", "x not in {' a', 'a, b', 'missing'}"],
        ),
        ([False, True], [0, 1], ["x = False", "x = True"]),
    ],
)
def test_labels(values, y, expected):
    assert branches(stump(values, y)) == expected


def test_ordered_levels():
    tree = stump(["small", "huge"], dtype=pd.CategoricalDtype(SIZES, ordered=True))
    assert branches(tree)[0] in ("x <= small", "x <= medium")


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([date(2020, 1, 1), date(2020, 1, 2)], None, "2020-01-01"),
        (["2020-01-01", "2020-01-03"], "datetime64[s]", "2020-01-02"),
        (["2020-01-01", "2020-01-02"], "datetime64[ns]", "2020-01-01 12:00"),
        (
            ["1969-12-31 23:59:58", "1969-12-31 23:59:59"],
            "datetime64[s]",
            "1969-12-31 23:59:58.5",
        ),
        (
            [1_600_000_000 * 10**9 + n for n in (1, 2)],
            "datetime64[ns]",
            "2020-09-13 12:26:40.000000001",
        ),
        (
            ["2020-01-01", "2020-01-03"],
            "datetime64[s, America/St_Johns]",
            "2020-01-02 00:00-03:30",
        ),
        (np.array(["12000-01-01", "12000-01-03"], "M8[s]"), None, "12000-01-02"),
        ([time(9), time(10)], None, "09:30"),
        (["1D", "2D"], "timedelta64[s]", "1D 12h"),
        (["-61s", "-60s"], "timedelta64[s]", "-1min 0.5s"),
        (["-1s", "1s"], "timedelta64[s]", "0s"),
    ],
)
def test_times_are_as_short_as_is_exact(values, dtype, expected):
    tree = stump(values, dtype=dtype)
    assert branches(tree) == [f"x <= {expected}", f"x >  {expected}"]
    assert root_box(tree) == f"x <= {expected}"


def test_diagrams_abridge_levels_and_text_does_not():
    towns = [f"town{index:03}" for index in range(300)]
    tree = stump(towns, [0] * 100 + [1] * 200, min_level_count=1)
    assert branches(tree)[0] == f"x in {{{', '.join(towns[:100])}}}"
    lines = root_box(tree).splitlines()
    assert " ".join(lines) == f"x in {{{', '.join(towns[:6])}, ... 94 more}} [1]"
    assert max(map(len, lines)) <= 30
    assert lines[-1] == "... 94 more} [1]"
    assert r"\n".join(lines) in export_graphviz(tree)


def test_levels_are_not_markup():
    tree = stump(["<b>&amp;", "z", "z"], [0, 1, 1])
    assert "x = '&lt;b&gt;&amp;amp;'" in export_graphviz(tree, special_characters=True)


def test_surrogates_are_named_in_place_of_a_side_for_missing_values():
    frame = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9, None], "z": [1, 1, 9, 9, 9, 9, 1]})
    tree = DecisionTreeClassifier(missing="surrogate", max_depth=1)
    tree.fit(frame, [0, 0, 0, 1, 1, 1, 1])
    assert branches(tree) == ["x <= 5.00 or by surrogate", "x >  5.00 or by surrogate"]
    assert root_box(tree) == "x <= 5.0\nor by surrogate"


def test_the_class_shown_is_the_one_that_costs_least():
    tree = stump([1, 1, 1], ["well", "well", "ill"], loss_matrix=[[0, 9], [1, 0]])
    assert export_text(tree) == "|--- class: ill\n"
    assert "class = ill" in export_graphviz(tree)
    # Calling them ill costs 2 and well 9, so the colour is 7/9 of the way from white.
    source = export_graphviz(tree, filled=True, fill_colors=["black", "red"])
    assert 'fillcolor="#393939"' in source
