"""Columns are found by name, whatever their labels, their order and their container."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.inspection import partial_dependence

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

VALUES = np.random.default_rng(0).integers(0, 4, (60, 3)).astype(float)
Y = VALUES @ [100, 10, 1]
LABELS = {
    "text": ["a", "b", "c"],
    "years": [2023, 2024, 2025],
    "default": [0, 1, 2],
    "shuffled": [2, 0, 1],
    "tuples": pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    "mixed": [1, "1", 2.5],
    "days": pd.date_range("2024-01-01", periods=3),
    "bands": pd.interval_range(0, 3),
}
each_header = pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)


def fitted(labels, **params):
    X = pd.DataFrame(VALUES, columns=labels)
    return X, DecisionTreeRegressor(**params).fit(X, Y)


@each_header
@given(order=st.permutations(range(3)))
def test_any_order_of_any_labels(labels, order):
    X, tree = fitted(labels)
    moved = X.iloc[:, order]
    assert_array_equal(tree.predict(moved), Y)
    assert_array_equal(tree.shap_values(moved), tree.shap_values(X)[:, order])
    assert tree.explain(moved[:2]) == tree.explain(X[:2])
    assert tree.predict(moved.iloc[0]) == tree.predict(moved[:1]) == Y[0]


def test_shap_values_of_classes_and_outputs_follow_the_table():
    X, order = pd.DataFrame(VALUES, columns=["a", "b", "c"]), [1, 2, 0]
    tree = DecisionTreeClassifier().fit(X, np.c_[Y // 200, Y % 3])
    moved = tree.shap_values(pl.from_pandas(X.iloc[:, order]))
    for found, expected in zip(moved, tree.shap_values(X), strict=True):
        assert_array_equal(found, expected[:, order])


@each_header
def test_labels_survive_files_and_pickles(labels, tmp_path):
    X, tree = fitted(labels)
    tree.save(tmp_path / "tree.json")
    for copy in cartrs.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(tree)):
        assert_array_equal(copy.predict(X.iloc[:, ::-1]), Y)


@each_header
def test_only_text_sets_feature_names_in(labels):
    assert hasattr(fitted(labels)[1], "feature_names_in_") == (labels is LABELS["text"])


@pytest.mark.parametrize(("key", "name"), [("years", "2023"), ("tuples", "('a', 1)")])
def test_exports_show_labels(key, name):
    X, tree = fitted(LABELS[key], max_depth=1)
    assert f"{name} <= " in cartrs.export_text(tree)
    assert f'"{name}"' in cartrs.export_sql(tree, dialect="duckdb")
    assert cartrs.export_dict(tree)["feature"] == name
    assert_array_equal(tree.to_sklearn().predict(X), tree.predict(X))


def test_a_label_matches_its_text_and_an_equal_number():
    X, tree = fitted(LABELS["years"])
    for labels in X.columns.astype(str), X.columns.astype(float):
        assert_array_equal(tree.predict(X.set_axis(labels, axis=1).iloc[:, ::-1]), Y)
    with pytest.raises(ValueError, match=r"unseen at fit time:\n- 2026"):
        tree.predict(X.rename(columns={2023: 2026}))


def test_default_or_repeated_labels_stand_in_for_an_array():
    for labels in LABELS["default"], [0, 1, 0]:
        X, tree = fitted(labels)
        assert tree.model_.feature_names is None
        assert_array_equal(tree.predict(VALUES), Y)
        assert_array_equal(DecisionTreeRegressor().fit(VALUES, Y).predict(X), Y)
    with pytest.warns(UserWarning, match="matched by position"):
        assert_array_equal(fitted(LABELS["years"])[1].predict(pd.DataFrame(VALUES)), Y)


@pytest.mark.parametrize(
    ("key", "listed"),
    [
        ("years", [2024]),
        ("years", ["2024"]),
        ("years", [1]),
        ("years", pd.Index([2024])),
        ("tuples", [("a", 2)]),
        ("tuples", LABELS["tuples"][1:2]),
        ("mixed", ["1"]),
        ("days", LABELS["days"][1:2]),
        ("shuffled", ["0"]),
    ],
)
def test_labels_in_categorical_features(key, listed):
    _, tree = fitted(LABELS[key], categorical_features=listed)
    assert tree.is_categorical_.tolist() == [False, True, False]


def test_an_integer_that_is_a_position_and_another_columns_label():
    with pytest.warns(UserWarning, match="taken as positions"):
        _, tree = fitted(LABELS["shuffled"], categorical_features=[1])
    assert tree.is_categorical_.tolist() == [False, True, False]


@pytest.mark.parametrize("key", ["text", "years", "default"])
@pytest.mark.parametrize("features", [[0], [1], [2, 0]])
def test_partial_dependence_with_moved_columns(key, features):
    X, tree = fitted(LABELS[key])
    order = [1, 2, 0]
    found = partial_dependence(tree, X.iloc[:, order], features)
    expected = partial_dependence(tree, X, [order[feature] for feature in features])
    assert_allclose(found["average"], expected["average"])


PEOPLE = pd.DataFrame(
    {
        "age": [20, 30, 40, 50],
        "city": ["Oslo", "Lima", None, "Lima"],
        "day": pd.date_range("2024-01-01", periods=4),
    }
)
KEYED = {
    "dicts": lambda X: X.to_dict("records"),
    "series": lambda X: [row for _, row in X.iterrows()],
    "lists": lambda X: X.to_dict("list"),
    "arrays": lambda X: {name: column.to_numpy() for name, column in X.items()},
    "pandas": lambda X: dict(X.items()),
    "polars": lambda X: pl.from_pandas(X).to_dict(),
    "arrow": lambda X: {name: pa.array(column) for name, column in X.items()},
}


@pytest.mark.parametrize("form", KEYED.values(), ids=KEYED)
@pytest.mark.parametrize("column", PEOPLE)
def test_keyed_rows_are_read_by_name(form, column):
    y = PEOPLE[column].factorize()[0]
    tree = DecisionTreeClassifier().fit(PEOPLE, y)
    rows = form(PEOPLE.iloc[:, ::-1])
    assert_array_equal(tree.predict(rows), y)
    assert_array_equal(tree.shap_values(rows), tree.shap_values(PEOPLE)[:, ::-1])
    assert tree.explain(rows) == tree.explain(PEOPLE)
    assert tree.prune(X=rows, y=y).score(rows, y) == 1
    refitted = DecisionTreeClassifier().fit(form(PEOPLE), y)
    assert refitted.model_.schema == tree.model_.schema


def test_one_row_as_a_dict_or_a_series():
    X, y = PEOPLE[["age", "city"]], [0, 1, 2, 1]
    tree = DecisionTreeClassifier().fit(X, y)
    for label, (_, row) in zip(y, X.iloc[:, ::-1].iterrows(), strict=True):
        assert tree.predict(row).tolist() == tree.predict(dict(row)).tolist() == [label]
    with_a_gap = [{"age": 40}, {"age": 30, "city": "Lima"}]
    assert tree.predict(with_a_gap).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ({"age": 1}, "now missing:\n- city"),
        (pd.Series({"age": 1, "town": "Oslo"}), "unseen at fit time:\n- town"),
        ({"age": [1, 2], "city": "Oslo"}, "single values, or all be columns"),
        ({"age": [1, 2], "city": ["Oslo"]}, "of one length"),
        ({"age": PEOPLE["age"], "city": PEOPLE["city"][::-1]}, "different indexes"),
        ([{"age": 1, "city": "Oslo"}, [1, "Oslo"]], "some are not"),
        (PEOPLE["age"], "Expected 2D array"),
        ({}, "0 sample"),
    ],
)
def test_keyed_rows_that_do_not_fit(rows, cause):
    tree = DecisionTreeClassifier().fit(PEOPLE[["age", "city"]], [0, 1, 2, 1])
    with pytest.raises((TypeError, ValueError), match=cause):
        tree.predict(rows)
