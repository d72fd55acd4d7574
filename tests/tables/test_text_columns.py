"""Text that spells numbers or dates, and the parameter that says what is a label."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from cartrs._model._schema import Column, learn_schema
from frames import arrow, each_form, frame, learn, nan

NUMBERS = [str(number) for number in range(20)]
DAYS = [date(2020, 1, 1) + timedelta(days) for days in range(20)]


@each_form
def test_text_that_is_all_numbers_is_numeric(form):
    texts = ["0", " 10 ", "-.5", "+1E3", "0.25", "-inf", "NaN", "", None]
    column, found = learn(form(arrow(texts)))
    assert column == Column("number")
    assert_array_equal(found, [0, 10, -0.5, 1000, 0.25, -np.inf, nan, nan, nan])


@pytest.mark.parametrize(
    "texts",
    [
        ["02134", "10001"],
        [*NUMBERS[1:], "many"],  # Exactly 95% are numbers.
        ["1,2", "1,3", "2"],
        ["1_000", "2_000"],
        ["1/2/2020", "1/3/2020"],
        ["2020-13-45"],
        [f"1.2.{patch}" for patch in range(20)],
        [f"{age}-{age + 4}" for age in range(0, 100, 5)],
    ],
)
def test_text_that_only_resembles_numbers_is_labels(texts):
    assert learn(frame(texts))[0] == Column("levels", tuple(sorted(texts)))


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ([*NUMBERS, "n/a", "many"], "numbers, but 'many'"),
        ([*range(20), "20+"], r"numbers, but '20\+'"),
        ([*NUMBERS, "1,000"], "numbers, but '1,000'"),
        ([*map(str, DAYS), "0000-00-00"], "dates or times, but '0000-00-00'"),
        ([f"{n},5" for n in NUMBERS] + ["0"], "decimal comma.* '0,5'"),
        *[
            ([style.format(n) for n in range(1, 21)], "separator or symbol")
            for style in ["{},000.5", "{}.000,5", "{}\xa0000", "${}", "{} %", "({})"]
        ],
        *[
            ([day.strftime(style) for day in DAYS], "not in ISO form")
            for style in ["%d/%m/%Y", "%d.%m.%Y %H:%M", "%d-%b-%y"]
        ],
        *[
            ([style.format(n) for n in range(1, 15)], "not in ISO form")
            for style in ["{}:30", "{}:30:15", "9:{:02} PM"]
        ],
    ],
)
def test_near_misses_are_refused_unless_declared(texts, cause):
    with pytest.raises(
        ValueError, match=f"Column 'x': .*{cause}.*categorical_features"
    ):
        learn(frame(texts))
    assert len(learn(frame(texts), ["x"])[0].levels) == len(texts)


@pytest.mark.parametrize(
    ("texts", "column", "floats"),
    [
        (["1970-01-02", " "], Column("date"), [864e8, nan]),
        (["1970-01-01", "1970-01-01 00:00:01.5"], Column("datetime"), [0, 1.5e6]),
        (
            ["1970-01-01T00:00Z", "1970-01-01T01:01+01:00"],
            Column("datetime", zone="UTC"),
            [0, 60e6],
        ),
        (["00:00:02", "00:01"], Column("time"), [2e6, 60e6]),
    ],
)
def test_iso_dates_and_times_are_read(texts, column, floats):
    assert learn(frame(texts))[0] == column
    assert_array_equal(learn(frame(texts))[1], floats)


def test_values_beside_text_become_text():
    column, found = learn(frame([1, "1", 2.0, "a", 2.5]))
    assert column.levels == ("1", "2", "2.5", "a")
    assert_array_equal(found, [0, 0, 1, 3, 2])


def test_levels_that_differ_only_by_spaces_are_pointed_out():
    with pytest.warns(UserWarning, match="'x' has the levels ' a' and 'a'") as caught:
        assert learn(frame(["a", " a", "b"]))[0].levels == (" a", "a", "b")
    assert caught[0].filename.endswith("frames.py")


MIXED = pd.DataFrame(
    {"n": [5, 6], "code": pd.Categorical([1, 2]), "digits": ["1", "2"], "t": ["a", "b"]}
)


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("from_dtype", [0, 2, 0, 2]),
        (["n", "digits"], [2, 0, 2, 2]),
        (pd.Index(["n"]), [2, 0, 0, 2]),
        (np.array([2, 3], np.uint8), [0, 0, 2, 2]),
        (range(2), [2, 2, 0, 2]),
        ([], [0, 0, 0, 2]),
        (np.array([True, False, False, True]), [2, 0, 0, 2]),
    ],
)
def test_declaring_columns(declared, expected):
    _, schema = learn_schema(MIXED, declared)
    assert schema.n_levels == expected
    assert_array_equal(schema.is_categorical, np.array(expected) > 0, strict=True)


def test_none_turns_categories_off():
    _, schema = learn_schema(MIXED.drop(columns="t"), None)
    assert (schema.n_levels, schema.is_categorical) == ([], None)


def test_ordered_columns_are_categorical_but_have_no_subsets():
    _, schema = learn_schema(frame(pd.Categorical(["a"], ordered=True)), "from_dtype")
    assert (schema.n_levels, schema.is_categorical.tolist()) == ([], [True])


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        (None, "Column 't': it holds labels such as 'a'"),
        ([True, True, True, False], "Column 't': it holds labels such as 'a'"),
        ("t", "array-like of bool, int or str"),
        ([0.0], "array-like of bool, int or str"),
        ([0, "t"], "array-like of bool, int or str"),
        ([[0]], "array-like of bool, int or str"),
        ([True], r"boolean mask must have shape \(4,\)"),
        ([4], r"must be in \[0, n_features - 1\]"),
        ([-1], r"must be in \[0, n_features - 1\]"),
        (["T"], "'T', which is not a valid feature name"),
    ],
)
def test_bad_declarations(declared, cause):
    with pytest.raises(ValueError, match=cause):
        learn_schema(MIXED, declared)


ROWS = [[0.5, "b"], [1.5, "a"]]


@pytest.mark.parametrize("dtype", ["O", "U", "S", "T"])
@pytest.mark.parametrize("declared", ["from_dtype", [1]])
def test_text_in_arrays_and_lists(dtype, declared):
    _, schema = learn_schema(np.array(ROWS).astype(dtype), declared)
    assert schema.columns == (Column(), Column("levels", ("a", "b")))
    table = schema.read([*ROWS, [None, nan]])
    assert_array_equal(schema.column_values(table, 0), [0.5, 1.5, nan])
    assert_array_equal(schema.column_values(table, 1), [1, 0, nan])


def test_nan_in_a_list_of_text_is_missing():
    assert learn([["a"], [nan]])[0].levels == ("a",)


def test_names_need_a_frame():
    with pytest.raises(ValueError, match="no feature names"):
        learn_schema(ROWS, ["t"])


def test_sparse_tables_have_no_categories_or_dates():
    matrix = sparse.csr_array([[1.0]])
    with pytest.raises(NotImplementedError, match="not supported with sparse"):
        learn_schema(matrix, [0])
    with pytest.raises(NotImplementedError, match="not supported with sparse"):
        learn_schema([[1]], [0])[1].read(matrix)
    with pytest.raises(ValueError, match=r"sparse.*dates"):
        learn_schema([[DAYS[0]]], None)[1].read(matrix)
