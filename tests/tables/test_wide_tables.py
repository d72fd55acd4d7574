"""Wide frames are read in bulk, and predicting converts only what the model needs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from cartrs import DecisionTreeClassifier, RandomForestClassifier
from cartrs._data import _pandas
from cartrs._model._schema import learn_schema
from frames import each_form

DIGITS = np.random.default_rng(0).integers(0, 4, (300, 60))
LABELS = DIGITS[7] + DIGITS[200] > 3
TYPES = {
    "number": lambda digits: digits / 2,
    "boolean": lambda digits: digits > 1,
    "gappy boolean": lambda digits: pa.array(digits > 1, mask=digits == 0),
    "text": lambda digits: np.array(list("abcd"))[digits],
    "datetime": lambda digits: digits.astype("M8[s]"),
}


def wide(*kinds):
    columns = (TYPES[kinds[n % len(kinds)]](each) for n, each in enumerate(DIGITS))
    return pa.table({f"x{n}": column for n, column in enumerate(columns)})


@each_form
@pytest.mark.parametrize(
    "kinds", [*zip(TYPES), ("number", "boolean"), tuple(TYPES)], ids="+".join
)
@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(max_depth=2, missing="surrogate", min_level_count=1),
        RandomForestClassifier(10, min_level_count=1, random_state=0),
    ],
    ids=["tree", "forest"],
)
def test_columns_left_unread_change_no_leaf(form, kinds, estimator):
    table = wide(*kinds)
    model = estimator.fit(form(table), LABELS).model_
    leaves = model._engine.apply(model.schema.read(form(table)), 1).reshape(60, -1)
    X = form(table.select(table.column_names[::-1]))
    assert_array_equal(model.apply(X).reshape(60, -1), leaves)
    assert_array_equal(model.apply(X[5:6]).ravel(), leaves[5])


@each_form
@pytest.mark.parametrize("n_rows", [1, 60])
@pytest.mark.parametrize(
    ("fitted", "given"),
    [("number", "text"), ("boolean", "number"), ("datetime", "number")],
)
def test_a_column_that_no_split_uses_is_still_checked(form, fitted, given, n_rows):
    table = wide(fitted)
    tree = DecisionTreeClassifier(max_depth=1).fit(form(table), LABELS)
    assert tree.feature_importances_[0] == 0
    table = table.set_column(0, "x0", pa.array(TYPES[given](np.full(60, 3))))
    with pytest.raises(ValueError, match=f"Column 'x0'.*fitted with {fitted[:4]}"):
        tree.predict(form(table[:n_rows]))


@each_form
def test_numbers_and_booleans_keep_their_kinds_and_values(form):
    table, schema = learn_schema(form(wide("number", "boolean")), "from_dtype")
    assert [column.kind for column in schema.columns] == ["number", "boolean"] * 150
    columns = np.array([schema.column_values(table, n) for n in range(300)])
    assert_array_equal(columns[::2], DIGITS[::2] / 2)
    assert_array_equal(columns[1::2], DIGITS[1::2] > 1)


@each_form
@pytest.mark.parametrize("other", ["i1", "u8", "f2", "f4"])
@pytest.mark.parametrize("integers", ["i2", "i4", "u4", "i8", "u8"])
def test_no_integer_is_rounded_to_suit_another_column(form, integers, other):
    values = np.array([np.iinfo(integers).max - 2, 1], integers)
    X = form(pa.table({"a": values, "b": np.array([1, 2], other)}))
    table, schema = learn_schema(X, "from_dtype")
    assert_array_equal(schema.column_values(table, 0), values.astype(float))


def test_many_columns_of_one_block_are_neither_copied_nor_seen_as_its_views():
    block = DIGITS / 2
    X = pd.DataFrame(block.T, copy=False).add_prefix("x").assign(text="a")
    table, _ = learn_schema(X, "from_dtype")
    assert np.shares_memory(table[0], X["x0"].to_numpy())
    assert not isinstance(table[0].base, np.ndarray)


def test_pandas_is_read_alike_without_its_private_names(monkeypatch):
    X = wide(*TYPES).to_pandas().astype({"x0": "Float64", "x3": "category"})
    expected, schema = learn_schema(X, "from_dtype")
    assert _pandas._SHOWS_BLOCKS
    monkeypatch.setattr(_pandas, "_SHOWS_BLOCKS", False)
    table, relearned = learn_schema(X, "from_dtype")
    assert relearned == schema
    assert_array_equal(table, expected)
    assert_array_equal(schema.read(X[:1])[0], np.array(expected)[:, 0])
