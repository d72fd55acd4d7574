"""Each type of column means the same in every library."""

import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from uuid import UUID
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from cartrs._model._schema import Column, learn_schema
from frames import FORMS, arrow, each_form, each_length, frame, learn, nan, reread

DAY = 864e8
MOMENTS = [datetime(1970, 1, 2, 0, 0, 1), datetime(1969, 12, 31)]
CLOCKS = [time(0, 1), time(0, 0, 2)]

# Two values in decreasing order, their type, their kind, and their floats.
QUANTITIES = [
    ([3, -1], pa.int8(), "number", [3, -1]),
    ([2**40 + 1, 0], pa.uint64(), "number", [2**40 + 1, 0]),
    ([np.inf, 0.1], pa.float64(), "number", [np.inf, 0.1]),
    ([Decimal("1.15"), Decimal("0.07")], pa.decimal128(9, 2), "number", [1.15, 0.07]),
    ([True, False], pa.bool_(), "boolean", [1, 0]),
    ([date(9999, 1, 1), date(1970, 1, 2)], pa.date32(), "date", [2932532 * DAY, DAY]),
    *[
        (MOMENTS, pa.timestamp(unit), "datetime", [DAY + 1e6, -DAY])
        for unit in ["s", "ms", "us", "ns"]
    ],
    (CLOCKS, pa.time32("s"), "time", [60e6, 2e6]),
    (CLOCKS, pa.time64("ns"), "time", [60e6, 2e6]),
    ([timedelta(1), timedelta(-2)], pa.duration("ms"), "duration", [DAY, -2 * DAY]),
]
each_quantity = pytest.mark.parametrize(
    ("values", "dtype", "kind", "floats"),
    QUANTITIES,
    ids=[str(q[1]) for q in QUANTITIES],
)


@each_form
@each_length
@each_quantity
def test_quantities(form, repeats, values, dtype, kind, floats):
    column, found = learn(form(arrow([*values, None] * repeats, dtype)))
    assert column == Column(kind)
    assert_array_equal(found, [*floats, nan] * repeats)
    decoded = floats if kind == "number" else values
    assert list(map(column.decode, found[:3])) == [*decoded, None]


@each_form
@each_length
@each_quantity
def test_any_type_can_be_declared_categorical(
    form, repeats, values, dtype, kind, floats
):
    table = arrow([*values, None] * repeats, dtype)
    column, found = learn(form(table), ["x"])
    labels = floats if kind == "number" else values
    assert column == Column("levels", tuple(reversed(labels)))
    assert_array_equal(found, [1, 0, nan] * repeats)
    assert_array_equal(reread(table, form(table), ["x"]), found)


@each_form
@each_length
@pytest.mark.parametrize(
    "dtype", [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())]
)
def test_text_becomes_sorted_levels(form, repeats, dtype):
    values = ["oak", None, "a\0z", "a\0b", "Élan", "oak", "", " "] * repeats
    column, found = learn(form(arrow(values, dtype)))
    assert column == Column("levels", ("a\0b", "a\0z", "oak", "Élan"))
    assert_array_equal(found, [2, nan, 1, 0, 3, 2, nan, nan] * repeats)


def categories(codes, labels, ordered=False):
    codes = pa.array(codes, pa.int8())
    return pa.DictionaryArray.from_arrays(codes, labels, ordered=ordered)


@each_length
@pytest.mark.parametrize("ordered", [False, True])
def test_only_ordered_categories_keep_their_order_and_unused_levels(repeats, ordered):
    sizes, values = ["small", "medium", "large"], ["large", None, "small"] * repeats
    polars = pl.Series(values, dtype=pl.Enum(sizes) if ordered else pl.Categorical)
    for table in [
        frame(pd.Categorical(values, sizes, ordered)),
        pa.table({"x": categories([2, None, 0] * repeats, sizes, ordered)}),
        pl.DataFrame({"x": polars}),
        pa.table(pl.DataFrame({"x": polars})),
    ]:
        column, found = learn(table)
        if ordered:
            assert column == Column("ordered", tuple(sizes))
            assert_array_equal(found, [2, nan, 0] * repeats)
        else:
            assert column == Column("levels", ("large", "small"))
            assert_array_equal(found, [0, nan, 1] * repeats)


@each_length
def test_chunks_may_have_their_own_dictionaries(repeats):
    first = categories([0, 1, None] * repeats, ["b", None, "unused"])
    second = categories([0, 1] * repeats, ["a", "b"])
    column, found = learn(pa.table({"x": pa.chunked_array([first, second])}))
    assert column.levels == ("a", "b")
    assert_array_equal(found, [1, nan, nan] * repeats + [0, 1] * repeats)


def ordered_chunks(*orders):
    chunks = [categories([0], list(order), ordered=True) for order in orders]
    return pa.table({"x": pa.chunked_array(chunks)})


def test_ordered_chunks_must_settle_one_order():
    assert learn(ordered_chunks("za", "zm", "ma"))[0].levels == ("z", "m", "a")
    for orders in [("ab", "ba"), ("ab", "ac")]:
        with pytest.raises(ValueError, match=r"Column 'x'.*one order"):
            learn(ordered_chunks(*orders))


@each_length
@pytest.mark.parametrize(
    ("values", "dtype", "kind", "floats"),
    [
        ([True, None], "boolean", "boolean", [1, nan]),
        ([2**24 + 1, None], "Int32", "number", [2**24 + 1, nan]),
        ([0.1, None], "Float64", "number", [0.1, nan]),
        ([2.5, nan], "Sparse[float]", "number", [2.5, nan]),
        (["a", None], "string[python]", "levels", [0, nan]),
        ([7, None], "category", "levels", [0, nan]),
        (["1970-02", None], "period[M]", "datetime", [31 * DAY, nan]),
        ([pd.Timestamp(2000), pd.NaT], object, "datetime", [2, nan]),
        ([np.datetime64(2000, "ns"), pd.NA], object, "datetime", [2, nan]),
        ([np.timedelta64(1, "D"), nan], object, "duration", [DAY, nan]),
        ([np.True_, nan], object, "boolean", [1, nan]),
        ([Decimal("NaN"), np.float32(2)], object, "number", [nan, 2]),
    ],
)
def test_types_that_only_pandas_has(repeats, values, dtype, kind, floats):
    column, found = learn(frame(values * repeats, dtype))
    assert column.kind == kind
    assert_array_equal(found, floats * repeats)


def test_objects_that_stand_for_labels():
    bins = learn(frame(pd.cut([12, 3], [0, 5, 10, 20])))[0]
    assert bins == Column("ordered", ("(0, 5]", "(5, 10]", "(10, 20]"))
    Suit = Enum("Suit", {"HEART": "heart"})
    column, _ = learn(frame([Suit.HEART, b"club", UUID(int=0)]))
    assert column.levels == (str(UUID(int=0)), "club", "heart")


@each_length
def test_long_identifiers_stay_distinct_beside_a_null(repeats):
    ids = [2**60 + 1, 2**60, None] * repeats
    for table in [arrow(ids), pl.DataFrame({"x": ids}), frame(ids, "Int64")]:
        assert learn(table, [0])[0].levels == (2**60, 2**60 + 1)
    assert learn([[i, 0.5] for i in ids[:2]], [0])[0].levels == (2**60, 2**60 + 1)


@pytest.mark.parametrize(
    ("zone", "name"),
    [
        (ZoneInfo("Asia/Kolkata"), "Asia/Kolkata"),
        (timezone(-timedelta(hours=3, minutes=30)), "-03:30"),
        (UTC, "UTC"),
    ],
)
def test_zoned_datetimes_count_in_utc_and_decode_in_their_zone(zone, name):
    moment = datetime(1970, 1, 2, tzinfo=UTC).astimezone(zone)
    for table in [frame([moment]), arrow([moment])]:
        column, found = learn(table)
        assert (column.zone, found[0]) == (name, DAY)
        assert column.decode(DAY).isoformat() == moment.isoformat()


@pytest.mark.parametrize("form", ["arrow", "polars", "pandas"])
def test_nanoseconds_stay_apart(form):
    start = 1_700_000_000 * 10**9
    table = FORMS[form](arrow([start, start + 1, start + 2, None], pa.timestamp("ns")))
    column, found = learn(table)
    assert found[0] < found[1] < found[2]
    assert column.decode(found[1]) == datetime(2023, 11, 14, 22, 13, 20)
    assert reread(table, arrow([start // 10**9], pa.timestamp("s"))) == found[0]


@pytest.mark.parametrize("unit", ["Y", "W", "D", "h", "10s", "ms", "ns", "ps"])
@pytest.mark.parametrize("byte_order", "<>")
def test_arrays_of_datetimes(unit, byte_order):
    ticks = 10**6 if unit in ("ns", "ps") else 3
    array = np.array([[ticks], ["NaT"]], object).astype(f"{byte_order}M8[{unit}]")
    expected = array[0, 0].astype("M8[us]").astype(np.int64)
    assert_array_equal(learn(array)[1], [expected, nan])


@each_length
@pytest.mark.parametrize("dtype", ["U", "O", "i8", "f4", "M8[D]"])
def test_masked_labels_are_missing(repeats, dtype):
    array = np.array([[2], [1], [3]] * repeats).astype(dtype)
    masked = np.ma.array(array, mask=[[0], [0], [1]] * repeats)
    assert_array_equal(learn(masked, [0])[1], [1, 0, nan] * repeats)


def test_a_threshold_decodes_to_the_last_value_on_its_left():
    assert Column("boolean").decode(0.5) is False
    assert Column("ordered", ("low", "mid", "high")).decode(1.5) == "mid"
    assert Column("date").decode(-DAY / 2) == date(1969, 12, 31)
    assert Column("date").decode(np.inf) == np.inf
    assert Column("date").decode(4e6 * DAY) == np.datetime64(4 * 10**6, "D")


@each_length
@pytest.mark.parametrize(
    ("values", "error", "cause"),
    [
        ([[1], [2]], TypeError, "of type list"),
        ([object()], TypeError, "of type object"),
        ([1j], ValueError, "Complex"),
        ([10**400], ValueError, "too large"),
        ([1, date(2020, 1, 1)], ValueError, "mixes dates .* with numbers"),
        ([MOMENTS[0], datetime.now(UTC)], ValueError, "no zone.* with a zone"),
        ([time(1, tzinfo=UTC)], ValueError, "zone but no date"),
    ],
)
def test_values_that_cannot_be_compared_are_named(repeats, values, error, cause):
    with pytest.raises(error, match=f"Column 'x': .*{cause}"):
        learn(frame(values * repeats, object))


@each_form
def test_nested_columns_are_named(form):
    with pytest.raises(TypeError, match=r"Column 'x': .*dict"):
        learn(form(arrow([{"a": 1}])))


def test_wrapped_and_lazy_frames():
    class Subclass(pd.DataFrame):
        pass

    for table in [nw.from_native(frame(["b", "a"])), Subclass({"x": ["b", "a"]})]:
        assert learn(table)[0].levels == ("a", "b")
    with pytest.raises(TypeError, match="lazy"):
        learn_schema(pl.LazyFrame({"x": [1]}), None)


@pytest.mark.parametrize(
    ("library", "absent"),
    [("pandas", ["polars", "pyarrow"]), ("polars", ["pandas", "pyarrow"])],
)
def test_one_library_needs_no_other(library, absent):
    script = f"""
import sys; sys.modules.update(dict.fromkeys({absent}))
from datetime import date
from {library} import DataFrame
from cartrs._model._schema import learn_schema
X = DataFrame({{"a": ["x", None] * 50, "b": [date.min, None] * 50}})
print(*(column.kind for column in learn_schema(X, "from_dtype")[1].columns))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"levels",
        b"date",
    ]
