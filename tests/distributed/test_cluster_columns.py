"""Partitions that disagree give the schema and classes of the whole table."""

from datetime import date
from decimal import Decimal
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from cartrs import DecisionTreeClassifier as Classifier
from cartrs import DecisionTreeRegressor as Regressor
from cartrs import Model, distributed
from clusters import assert_same_fit, collect, cut, fit_both, two_workers

client = pytest.fixture(two_workers, scope="module", autouse=True, name="client")

REPEATS = 20  # Tables of a few rows are read in another way.
SIZES = pd.CategoricalDtype(["small", "unused", "medium", "large"], ordered=True)
NANOSECOND = pd.Timedelta(1)


def moments(*texts, zone=None):
    return pd.Series(pd.to_datetime(texts, format="ISO8601")).dt.tz_localize(zone)


def objects(*values):
    return pd.Series(values, dtype=object)


def categories(*values):
    return pd.Series(values, dtype="category")


def decimals(*texts):
    dtype = pd.ArrowDtype(pa.decimal128(5, 2))
    return pd.Series([text and Decimal(text) for text in texts], dtype=dtype)


# Each column's kind, and its values in three partitions.
COLUMNS = {
    "levels": ("levels", ["b", "c"], ["a", None], ["c", "d"]),
    "blank": ("levels", [" ", ""], ["a", " "], ["b", ""]),
    "unknown": ("levels", categories(3, 1), categories(2, 3), categories(9, None)),
    "ordered": (
        "ordered",
        *(pd.Series([size, None], dtype=SIZES) for size in ("large", None, "small")),
    ),
    "late_text": ("levels", [np.nan] * 2, ["x", "y"], [np.nan] * 2),
    "nothing": ("number", [np.nan] * 2, [np.nan] * 2, [np.nan] * 2),
    "no_text": ("levels", objects(None, None), objects(None, None), [np.nan] * 2),
    "digits": ("number", ["1", "2.5"], objects(None, None), ["10", "-3"]),
    "postcodes": ("levels", ["10", "20"], ["30", "40"], ["01", "10"]),
    "stray_zero": ("number", ["05", "10"], ["1.5", "2"], ["3", "4"]),
    "markers": ("number", ["?", "n/a"], [1.0, 2.5], ["3", "-"]),
    "spelled": ("date", ["?", "n/a"], ["01Jan2022", "5 Feb 2022"], ["2022/3/1", None]),
    "some_words": ("levels", ["1", "2"], ["3", "4"], ["many", "1"]),
    "numbers_then_text": ("levels", [1.0, 2.5], objects(3, 4), ["a", "b"]),
    "boxed_numbers": ("number", objects(1.5, 2), objects(None, 7), [4.0, 5.0]),
    "widening": ("number", [1, 2], [np.nan, 0.5], pd.Series([3, 4], dtype="int8")),
    "flags": ("boolean", [True, False], objects(None, True), [np.nan] * 2),
    "flags_then_counts": ("number", [True, False], [1, 2], [0, 5]),
    "decimals": (
        "number",
        decimals("1.1", None),
        decimals("2", "3"),
        decimals("4", "5"),
    ),
    "days": ("date", ["2024-01-02", None], ["2023-05-06"] * 2, ["2020-01-01"] * 2),
    "boxed_days": ("date", *([date(2024, m, 1), date(2024, m, 9)] for m in (1, 2, 3))),
    "days_then_hours": (
        "datetime",
        *(["2024-01-02", text] for text in (None, "2024-01-03", "2024-01-02 10:30")),
    ),
    "zoned": (
        "datetime",
        *(
            moments(d, None, zone="Asia/Tokyo")
            for d in ("2024-03", "2021-01", "2022-02")
        ),
    ),
    "nanoseconds": (
        "datetime",
        moments("2024-01-01", "2024-01-09").dt.as_unit("ns"),
        moments("2024-01-03", "2024-01-04").dt.as_unit("ns") + NANOSECOND,
        moments("2024-01-20", None).dt.as_unit("ns"),
    ),
    "durations": ("duration", *(pd.to_timedelta([n, 2 * n], "h") for n in (1, 5, 3))),
}


def partitions(columns):
    frames = [
        pd.DataFrame({name: parts[i] for name, (_, *parts) in columns.items()})
        for i in range(3)
    ]
    return [pd.concat([frame] * REPEATS, ignore_index=True) for frame in frames]


# Untrimmed, so that the columns which the tree ignores are compared in full too.
@patch.object(Model, "_trimmed", lambda model: model)
def assert_fits_as_the_whole(tree, parts):
    X = collect(parts)
    whole = X.compute(scheduler="sync")
    y = np.arange(len(whole)) % 2 + np.arange(len(whole)) // (2 * REPEATS) * 1.5
    spread = distributed.fit(tree, X, cut(y, []))
    assert_same_fit(spread, Regressor(**tree.get_params()).fit(whole, y))
    schema = spread.model_.schema
    tables = [schema.read(part) for part in parts if len(part)]
    for feature in range(len(schema.columns)):
        np.testing.assert_array_equal(
            np.concatenate([schema.column_values(table, feature) for table in tables]),
            schema.column_values(schema.read(whole), feature),
        )
    return schema


def test_every_kind_of_column():
    parts = partitions(COLUMNS)
    schema = assert_fits_as_the_whole(Regressor(), [*parts, parts[0][:0]])
    learned = dict(zip(schema.names, schema.columns, strict=True))
    assert {name: column.kind for name, column in learned.items()} == {
        name: kind for name, (kind, *_) in COLUMNS.items()
    }
    assert learned["numbers_then_text"].levels == ("1", "2.5", "3", "4", "a", "b")
    assert learned["nanoseconds"].origin


@pytest.mark.filterwarnings("ignore:Column 'name' was ignored")
def test_a_cluster_keeps_only_the_labels_in_use():
    X = pd.DataFrame({"town": [*"ab"] * 20, "name": [f"Secret {n}" for n in range(40)]})
    y = np.arange(40) % 2
    tree = distributed.fit(Regressor(), cut(X, [15]), cut(y, [15]))
    assert [column.levels for column in tree.model_.schema.columns] == [("a", "b"), ()]


def test_columns_declared_categorical():
    listed = ["digits", "widening", "zoned", "ordered"]
    parts = partitions({name: COLUMNS[name] for name in [*listed, "unknown", "levels"]})
    schema = assert_fits_as_the_whole(Regressor(categorical_features=listed), parts)
    kinds = [column.kind for column in schema.columns]
    assert kinds == ["levels", "levels", "levels", "ordered", "number", "levels"]


@pytest.mark.parametrize(
    ("X", "listed"),
    [
        (np.array([[1, 5], [2, 6], [3, 5], [7, 7]]), [1]),
        (np.array([[1, 0], [0, 0], [1, 1], [0, 1]], bool), "from_dtype"),
        (np.array([["a", "1"], ["b", "2"], ["cc", "3"], ["a", "4"]]), "from_dtype"),
        (np.array([[None, 1.5], [None, 2], ["x", 3], ["y", None]]), "from_dtype"),
    ],
    ids=["codes", "booleans", "text", "objects"],
)
def test_arrays(X, listed):
    tree = Regressor(categorical_features=listed)
    spread, local, _ = fit_both(tree, X, np.arange(4.0), cuts=[0, 2])
    assert_same_fit(spread, local)


def test_a_partition_with_its_columns_in_another_order():
    X = pd.DataFrame({"a": list("uvwx"), "b": [1.0, 2.0, 3.0, 4.0]})
    y = np.array([0.0, 5.0, 1.0, 7.0])
    parts = collect([X[:2], X[2:][["b", "a"]]])
    assert_same_fit(
        distributed.fit(Regressor(), parts, cut(y, [])), Regressor().fit(X, y)
    )


def test_a_stray_is_judged_against_the_values_of_all_partitions():
    X = pd.DataFrame({"price": [*map(str, range(60)), "ask"]})
    with pytest.raises(ValueError, match=r"Column 'price'.*'ask' is not"):
        distributed.fit(Regressor(), cut(X, [60]), cut(np.zeros(61), []))


def test_look_alikes_in_different_partitions_warn_the_caller():
    X = pd.DataFrame({"town": ["Le Mans", "Le  Mans"]})
    with pytest.warns(UserWarning, match="Column 'town' has the levels"):
        distributed.fit(Regressor(), cut(X, [1]), cut(np.zeros(2), []))


@pytest.mark.parametrize(
    "parts",
    [
        [categories("b", "c"), categories("a", "b")],
        [pd.Series(["yes", "yes"]), pd.Series(["no", "maybe"])],
        [pd.Series([True, True]), pd.Series([False, True])],
        [objects(7, 7), objects(-1, 2**40)],
    ],
    ids=["categories", "text", "booleans", "objects"],
)
def test_classes_absent_from_some_partitions(parts):
    X, y = np.arange(4.0)[:, None], collect(parts)
    spread = distributed.fit(Classifier(), cut(X, [3]), y)
    assert_same_fit(spread, Classifier().fit(X, y.compute()))


def test_too_many_classes_are_judged_against_all_rows():
    X, stump = np.zeros((60, 1)), Classifier(max_depth=1)
    distributed.fit(stump, cut(X, [30]), cut(np.arange(60) % 30, [30]))
    with pytest.warns(UserWarning, match="number of unique classes"):
        distributed.fit(stump, cut(X, [30]), cut(np.arange(60) % 31, [30]))


@pytest.mark.parametrize("labels", [[2023, 2024], [0, 1], [("a", 1), ("a", 2)]])
def test_labels_that_are_not_text(labels):
    rows = np.arange(40)
    X = pd.DataFrame(np.c_[rows, rows % 3], columns=pd.Index(labels))
    y = pd.Series(rows % 3 == 1)
    local = Classifier(categorical_features=labels[1:]).fit(X, y)
    tree = Classifier(categorical_features=labels[1:])
    distributed.fit(tree, dd.from_pandas(X, 2), dd.from_pandas(y, 2))
    assert tree.model_.schema == local.model_.schema
    swapped = dd.from_pandas(X.iloc[:, ::-1], 2)
    assert distributed.predict(tree, swapped).compute().tolist() == y.tolist()


def test_y_is_a_column_of_x():
    X = dd.from_pandas(pd.DataFrame({"a": range(8), "b": [0, 1] * 4}), 2)
    with pytest.warns(UserWarning, match="y is also the column 'b' of X"):
        distributed.fit(Classifier(), X, X["b"])
