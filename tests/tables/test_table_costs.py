"""Tables are not copied without need, and Python's work does not grow with the rows."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from cartrs._data._cells import SHORT_COLUMN
from cartrs._data._conversion import _THREADED_ROWS
from cartrs._data._targets import read_labels
from cartrs._model._schema import Schema, learn_schema
from frames import arrow, each_form, frame

each_library = pytest.mark.parametrize(
    "make_frame", [lambda c: pd.DataFrame(c, copy=False), pl.DataFrame, pa.table]
)


def python_steps(call):
    """Count the lines that a second call runs, once the first has filled any caches."""
    call()
    steps, previous = [], sys.gettrace()

    def count(*_):
        steps.append(None)
        return count

    sys.settrace(count)
    try:
        call()
    finally:
        sys.settrace(previous)
    return len(steps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n_rows", [3, SHORT_COLUMN + 1])
def test_one_block_of_floats_is_read_in_place(dtype, order, n_rows):
    array = np.ones((n_rows, 3), dtype, order)
    for X in [array, pd.DataFrame(array, copy=False)]:
        table, schema = learn_schema(X, "from_dtype")
        assert np.shares_memory(table, array)
        assert np.shares_memory(schema.read(X), array)


@each_library
def test_each_column_has_the_narrowest_exact_type_and_floats_stay_put(make_frame):
    ones = np.ones(SHORT_COLUMN + 1)
    columns = {dtype: ones.astype(dtype) for dtype in ["f8", "f4", "?", "i8"]}
    columns["wide"] = np.full(len(ones), -(2**24) - 1)
    table, _ = learn_schema(make_frame(columns | {"text": ["a"] * len(ones)}), [])
    assert [column.itemsize for column in table] == [8, 4, 4, 4, 8, 4]
    assert np.shares_memory(table[0], columns["f8"])
    assert np.shares_memory(table[1], columns["f4"])


@each_library
def test_threads_change_nothing(make_frame):
    digits = np.arange(_THREADED_ROWS) % 7
    X = make_frame({"a": digits, "b": np.array(list("gfedcba"))[digits]})
    for n_jobs in [1, 2]:
        table, schema = learn_schema(X, "from_dtype", n_jobs)
        assert_array_equal(table, [digits, 6 - digits])
        assert_array_equal(schema.read(X, n_jobs), table)
        with pytest.raises(ValueError, match="Column 'b'"):
            learn_schema(X, None, n_jobs)


@each_form
@pytest.mark.parametrize("values", [["a", None], [True, None], ["1", "2"], [1, None]])
def test_no_python_runs_for_each_row(form, values):
    X = form(arrow(values * 5000))
    assert python_steps(lambda: learn_schema(X, "from_dtype")) < 2500


@each_form
def test_no_python_runs_for_each_level_when_predicting(form):
    levels = pa.array([f"id {n}" for n in range(10_000)]).dictionary_encode()
    _, schema = learn_schema(pa.table({"x": levels[:-1]}), "from_dtype")
    unseen = form(pa.table({"x": levels}))[-1:]
    assert python_steps(lambda: schema.read(unseen)) < 2500


@each_form
@pytest.mark.parametrize("dtype", [pa.string(), pa.dictionary(pa.int8(), pa.string())])
def test_text_labels_are_encoded_by_their_library(form, dtype):
    y = form(arrow(["oak", "01", "1", "oak"] * 2500, dtype))["x"]
    (classes,), codes = read_labels(y, 10_000)
    assert classes.tolist() == ["01", "1", "oak"]
    assert_array_equal(codes, np.uint32([[2, 0, 1, 2] * 2500]), strict=True)
    for n_rows in [2, 100]:
        holed = form(arrow(["a", None] * (n_rows // 2), dtype))
        with pytest.raises(ValueError, match="missing"):
            read_labels(holed["x"], n_rows)
        with pytest.raises(ValueError, match="missing"):
            read_labels(holed, n_rows)
    with pytest.raises(ValueError, match="labels=10000"):
        read_labels(y, 5)


def test_unused_categories_are_not_classes():
    y = frame(pd.Categorical(["b", "a"] * 50, ["b", "c", "a"]))["x"]
    for labels in [y, y.array, pd.Index(y)]:
        assert read_labels(labels, 100)[0][0].tolist() == ["a", "b"]


def test_a_column_can_be_taken_from_a_sparse_table():
    dense = np.array([[0, 1.5], [0, 0], [2, 3]])
    by_column, schema = learn_schema(sparse.coo_array(dense), None)
    for table in [by_column, schema.read(sparse.coo_array(dense))]:
        assert_array_equal([Schema.column_values(table, i) for i in (0, 1)], dense.T)


@each_library
def test_columns_of_floats_start_no_threads(make_frame, monkeypatch):
    monkeypatch.setattr("concurrent.futures.ThreadPoolExecutor", None)
    ones = np.ones(_THREADED_ROWS)
    X = make_frame({"a": ones, "b": ones.astype("f4"), "c": ones.astype(int)})
    assert_array_equal(learn_schema(X, "from_dtype", 2)[0], [ones] * 3)


@each_library
def test_one_row_is_not_read_column_by_column(make_frame):
    X = make_frame({f"x{n}": [0.5] for n in range(50)} | {"text": ["a"]})
    _, schema = learn_schema(X, "from_dtype")
    assert schema.read(X).tolist() == [[0.5] * 50 + [0]]


@pytest.mark.parametrize(
    "labels",
    [
        [0, 1, 2],
        [-1, 0, 1],
        [-65_535, 4, 65_535],
        [3.0, 4.0, 5.0],
        np.uint8([0, 200, 255]),
        np.int8([-128, 0, 127]),
        ["ab", "ba", "é"],
        np.array(["ab", "ba", "é"], ">U2"),
        [f"class {n}" for n in range(3000)],  # Enough for two to share a hash.
    ],
    ids=lambda labels: str(labels[0]),
)
def test_a_class_that_a_sample_of_many_rows_misses_is_found(labels):
    labels = np.asarray(labels)
    y = np.resize(np.delete(labels, 1), 50_000).astype(labels.dtype)
    y[1] = labels[1]
    (classes,), codes = read_labels(y, len(y))
    assert_array_equal(classes, np.unique(labels), strict=True)
    assert_array_equal(classes[codes[0]], y)
