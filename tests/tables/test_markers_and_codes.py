"""A gap's marker or a stray zero does not turn numbers or dates into levels."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from cartrs._model._schema import Column
from frames import FORMS, arrow, each_form, each_length, frame, learn, nan, reread

MARKERS = ["n/a", "N/A", "NA", " na ", "?", "null", "NULL", "None", "-", ".", "#N/A"]
TEN = [str(number) for number in range(1, 11)]


@pytest.mark.parametrize("marker", ["n/a", "?"])
def test_a_number_between_the_fitted_ones(marker):
    tree = DecisionTreeRegressor().fit(frame([*TEN, marker]), [*range(1, 11), 99])
    assert tree.predict(frame(["7.5", "7.6", marker, None])).tolist() == [7, 8, 99, 99]


@each_form
@each_length
@pytest.mark.parametrize(
    ("text", "kind", "number"),
    [("2.5", "number", 2.5), ("1970-01-02", "date", 864e8), ("00:01", "time", 60e6)],
)
def test_markers_are_missing(form, repeats, text, kind, number):
    table = form(arrow([text, *MARKERS] * repeats))
    expected = [number, *[nan] * len(MARKERS)] * repeats
    column, found = learn(table)
    assert column == Column(kind)
    assert_array_equal(found, expected)
    assert_array_equal(reread(frame([text]), table), expected)


@pytest.mark.parametrize("form", [frame, lambda values: [[v] for v in values]])
@pytest.mark.parametrize(
    ("value", "number"), [(3, 3), (2.5, 2.5), (date(1970, 1, 2), 864e8)]
)
def test_markers_among_objects(form, value, number):
    assert_array_equal(learn(form([value, "?"]))[1], [number, nan])
    assert_array_equal(reread(form([value]), form(["?"])), [nan])


def test_markers_for_booleans_and_for_levels_that_are_numbers():
    assert_array_equal(reread(frame([True, False]), frame([True, "n/a"])), [1, nan])
    assert_array_equal(reread(frame([4, 7]), frame([7, "n/a"]), ["x"]), [1, nan])


@each_form
@pytest.mark.parametrize("texts", [["NA", "NO", "ZA"], ["Mild", "None"], ["-", "?"]])
def test_markers_are_levels_among_text(form, texts):
    column, found = learn(form(arrow(texts)))
    assert column == Column("levels", tuple(texts))
    assert_array_equal(found, range(len(texts)))


@given(
    st.lists(st.floats(allow_nan=False) | st.integers(-999, 999), min_size=1),
    st.lists(st.sampled_from(MARKERS)),
    st.sampled_from(list(FORMS.values())),
)
def test_numbers_as_text_are_the_same_numbers(numbers, markers, form):
    _, found = learn(form(arrow([*markers, *map(repr, numbers)])))
    assert_array_equal(found, [nan] * len(markers) + numbers)


@pytest.mark.parametrize(
    "texts",
    [
        [str(n + 0.25) for n in range(1000)],
        [str(n) for n in range(1000)],
        [str(n) for n in range(18, 90)],
        ["10.5", "12.5"],
        TEN,
    ],
)
def test_one_leading_zero_among_numbers(texts):
    column, found = learn(frame([*texts, "05"]))
    assert column == Column("number")
    assert_array_equal(found, [*map(float, texts), 5])


@pytest.mark.parametrize(
    "texts",
    [
        ["02134", *map(str, range(10001, 11001))],
        ["02134", "021340001", "10001", "n/a"],
        ["012", "345", "678"],
        [f"{n:02}" for n in range(1, 96)] + ["971", "972"],
    ],
)
def test_codes_of_a_fixed_width_stay_levels(texts):
    assert learn(frame(texts))[0] == Column("levels", tuple(sorted(texts)))


def test_a_fold_of_digits_that_meets_a_label_names_the_cure():
    X, y = frame(["0", "1"]), np.arange(2)
    with pytest.raises(ValueError, match=r"'x'.*'2\+'.*categorical_features"):
        DecisionTreeClassifier().fit(X, y).predict(frame(["2+"]))
    tree = DecisionTreeClassifier(categorical_features=["x"]).fit(X, y)
    assert tree.predict(frame(["2+", "0", "1"]))[1:].tolist() == [0, 1]
