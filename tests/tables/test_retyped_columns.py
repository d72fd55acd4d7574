"""A column that changes after fitting is read rightly, or named in an error."""

import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_array_equal

from cartrs import DecisionTreeClassifier, export_text
from cartrs._data._levels import UNSEEN
from cartrs._model._schema import learn_schema
from frames import arrow, each_form, each_length, frame, nan, reread

DAY, NOON = date(1970, 1, 2), datetime(1970, 1, 1, 12)
ZONED = NOON.replace(tzinfo=UTC)


@each_form
@each_length
@pytest.mark.parametrize(
    ("levels", "given", "positions"),
    [
        (["a", "b"], ["b", "new", " a ", "A"], [1, UNSEEN, 0, 0]),
        (["Stra\xdfe", "Diyarbak\u0131r"], ["STRASSE", "DIYARBAKIR"], [1, 0]),
        (["(0, 18]", "(18, 65.5]"], ["(18.0, 65.5]", "[0.0, 18.0)"], [1, UNSEEN]),
        (["1", "2.0", "2.5"], ["1.0", "2", "2.50", "01"], [0, 1, UNSEEN, UNSEEN]),
        ([" a", " b"], ["b"], [1]),
        (["S\xe3o Paulo"], ["Sa\u0303o\xa0Paulo", "Sao Paulo"], [0, UNSEEN]),
        (["it's", 'a 5" pin'], ["it\u2019s", "a 5\u201d pin"], [1, 0]),
        (["it\u2019s"], ["it's", "its"], [0, UNSEEN]),
        ([1, 2], [2.0, 2.5, 2.00000001, nan], [1, UNSEEN, UNSEEN, nan]),
        ([1, 2], ["2", "1.0", " 01", "3", "nan"], [1, 0, 0, UNSEEN, nan]),
        ([1, 2], [Decimal("2.00")], [1]),
        (["1", "2", "many"], [2, 3], [1, UNSEEN]),
        (["007", "010"], [10], [1]),
        (["007", "010"], ["10"], [UNSEEN]),
        (["1.0", "2.5"], [2.5, 1.0], [1, 0]),
        (["False", "True"], [True, False], [1, 0]),
        ([False, True], ["TRUE", "false", "1"], [1, 0, 1]),
        ([0.1, 0.2], np.float32([0.2, 0.3]), [1, UNSEEN]),
        (np.float32([0.1, 0.2]), [0.2, 0.3], [1, UNSEEN]),
        ([2**60, 2**60 + 1], [str(2**60 + 1)], [1]),
        ([DAY], ["1970-01-02"], [0]),
        ([DAY], [datetime(1970, 1, 2), NOON], [0, UNSEEN]),
        (["1970-01-02"], [DAY], [0]),
        ([ZONED], ["1970-01-01T13:00+01:00"], [0]),
    ],
)
def test_levels_are_matched_by_label(form, repeats, levels, given, positions):
    found = reread(arrow(levels), form(arrow(list(given) * repeats)), ["x"])
    assert_array_equal(found, positions * repeats)


@each_form
@pytest.mark.parametrize(
    ("levels", "given", "cause"),
    [
        (["a", "b"], [0, 1], "never by code"),
        (["no", "yes"], [True], "never by code"),
        ([1, 2], ["one"], "holds text, such as 'one'"),
        ([ZONED], [NOON], "no zone"),
        (["01", "1"], [1], "1 could be the level '01' or '1'"),
        ([2**60, 2**60 + 1], [2.0**60], "more digits"),
        ([2**60, 2**60 + 1], [f"{2**60 + 1}.0"], "more digits"),
    ],
)
def test_labels_that_cannot_be_matched(form, levels, given, cause):
    with pytest.raises(ValueError, match=f"Column 'x': .*{cause}"):
        reread(arrow(levels), form(arrow(given)), ["x"])


@each_length
@pytest.mark.parametrize("ordered", [False, True])
def test_codes_play_no_part(repeats, ordered):
    fitted = frame(pd.Categorical(["a", "b", "c"], ordered=ordered))
    others = [f"other {n}" for n in range(100)]
    values, labels = ["c", "a", None] * repeats, ["c", *others, "a"]
    pandas = frame(pd.Categorical(values, labels, ordered=True))
    polars = pl.DataFrame({"x": values}, {"x": pl.Enum(labels)})
    for given in [pandas, polars, pa.Table.from_pandas(pandas)]:
        assert_array_equal(reread(fitted, given), [2, 0, nan] * repeats)


@each_form
@pytest.mark.parametrize(
    ("fitted", "given", "expected"),
    [
        (1.5, " 007", 7),
        (1.5, True, 1),
        (True, "False", 0),
        (True, 1.0, 1),
        (DAY, "1970-01-02", 864e8),
        (DAY, NOON, 0),
        (NOON, DAY, 864e8),
        (ZONED, "1970-01-01 13:00:00+01:00", 432e8),
        (time(1), "00:00:01", 1e6),
    ],
)
def test_quantities_of_another_type(form, fitted, given, expected):
    assert reread(arrow([fitted]), form(arrow([given]))) == expected


@pytest.mark.parametrize("year", [1900, 2020])
def test_a_cut_between_days_does_not_divide_one(year):
    tree = DecisionTreeClassifier().fit(
        arrow([date(year, 1, 1), date(year, 1, 2)]), ["first", "second"]
    )
    assert f"x <= {year}-01-01" in export_text(tree)
    moments = [datetime(year, 1, 1, 23, 59, 59, 999_999), datetime(year, 1, 2)]
    assert tree.predict(arrow(moments)).tolist() == ["first", "second"]


def test_numbers_given_as_categories_are_read_by_value():
    given = frame(pd.Categorical([30, 10], [30, "unused", 10]))
    assert_array_equal(reread(frame([1.5]), given), [30, 10])


@each_form
@pytest.mark.parametrize(
    ("fitted", "given", "cause"),
    [
        (1.5, "1,5", "numbers, but holds text, such as '1,5'"),
        (1.5, DAY, "numbers, but holds dates"),
        (1.5, timedelta(1), "numbers, but holds durations"),
        (True, 2, "booleans, but holds 2"),
        (True, "yes", "booleans, but holds text"),
        (DAY, 19700102, "no zone, but holds numbers"),
        (DAY, "02/01/1970", "no zone, but holds text"),
        (NOON, ZONED, "no zone, but holds datetimes with a zone"),
        (ZONED, NOON, "a zone, but holds dates with no zone"),
        (ZONED, "1970-01-01 12:00", "a zone, but holds dates with no zone"),
        (timedelta(1), time(1), "durations, but holds times of day"),
    ],
)
def test_quantities_of_another_meaning(form, fitted, given, cause):
    with pytest.raises(ValueError, match=f"Column 'x': it was fitted with .*{cause}"):
        reread(arrow([fitted]), form(arrow([given])))


@each_form
@each_length
@pytest.mark.parametrize(
    "dtype", [pa.null(), pa.float64(), pa.string(), pa.bool_(), pa.timestamp("ns")]
)
def test_a_batch_with_no_values_may_have_any_type(form, repeats, dtype):
    given = form(arrow([None] * repeats, dtype))
    for fitted in [1.5, True, "a", ZONED, timedelta(1)]:
        assert_array_equal(reread(arrow([fitted]), given), [nan] * repeats)


@each_form
def test_text_is_unseen_where_training_had_only_nulls(form):
    assert reread(form(arrow([None], pa.string())), arrow(["a"])) == UNSEEN


CLEAN = "size,tree,on,ok\n1.5,oak,2020-01-31,true\n,ash,,false\n3,,2021-06-01,\n"
SAVED = {
    "clean": CLEAN,
    "marked": "\N{BYTE ORDER MARK}" + CLEAN,
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join(f'"{line}"\n'.replace(",", '","') for line in CLEAN.split()),
    "reordered": "".join(
        ",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.split()
    ),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv, pyarrow.csv.read_csv])
def test_csv_files_as_people_save_them(read_csv, text):
    _, schema = learn_schema(
        pyarrow.csv.read_csv(io.BytesIO(CLEAN.encode())), "from_dtype"
    )
    table = schema.read(read_csv(io.BytesIO(text.encode())))
    expected = [
        [1.5, nan, 3],
        [1, 0, nan],
        [18292 * 864e8, nan, 18779 * 864e8],
        [1, 0, nan],
    ]
    assert_array_equal([schema.column_values(table, i) for i in range(4)], expected)


def test_names_that_differ_only_by_spaces_are_not_confused():
    _, schema = learn_schema(pd.DataFrame({"a": [0], "a ": [0]}), None)
    assert_array_equal(schema.read(pd.DataFrame({"a ": [2], "a": [1]})), [[1, 2]])
    with pytest.raises(ValueError, match="yet now missing"):
        schema.read(pd.DataFrame({"a": [1], " a": [2]}))
