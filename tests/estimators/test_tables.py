"""However the same numbers are held, they give the same tree."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

random = np.random.default_rng(0)
X = random.integers(0, 100, (200, 3)).astype(np.float64)
y = X @ [1, 2, 3] + random.normal(size=200)
COLUMNS = dict(zip(["age", "height", "score"], X.T, strict=True))
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def assert_fits_like(table, plain):
    tree, expected = (DecisionTreeRegressor().fit(form, y) for form in (table, plain))
    assert_array_equal(tree.tree_.threshold, expected.tree_.threshold)
    assert_array_equal(tree.apply(table), expected.apply(plain))


def misaligned(array):
    return np.frombuffer(b" " + array.tobytes(), array.dtype, offset=1).reshape(-1, 3)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        misaligned,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X[::-1].copy()[::-1],
        *[
            lambda X, dtype=dtype: X.astype(dtype)
            for dtype in ["i1", "u2", "i4", "u8", "f2", "f4", ">f8", "g", "O", "U"]
        ],
    ],
)
def test_arrays(convert):
    assert_fits_like(convert(X), X)


def test_masked_values_are_missing():
    assert_fits_like(np.ma.masked_less(X, 20), np.where(X < 20, np.nan, X))


@pytest.mark.parametrize("make_frame", FRAMES)
def test_frames_of_mixed_types_with_nulls(make_frame):
    age = [None if value < 20 else int(value) for value in X[:, 0]]
    tall = [None if value < 10 else bool(value > 50) for value in X[:, 1]]
    frame = make_frame({"age": age, "tall": tall, "score": X[:, 2].astype(np.float32)})
    assert_fits_like(frame, np.array([age, tall, X[:, 2]], dtype=float).T)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "double[pyarrow]", "string"])
def test_nullable_pandas_columns(dtype):
    holed = np.where(X < 20, np.nan, X)
    assert_fits_like(pd.DataFrame(holed).astype(dtype), holed)


@pytest.mark.parametrize("make_frame", FRAMES)
def test_a_column_of_nothing_but_nulls_is_missing(make_frame):
    tree = DecisionTreeRegressor().fit(pd.DataFrame({"a": [1, 2, None]}), [0, 0, 7])
    assert tree.predict(make_frame({"a": [None]})).tolist() == [7]


def test_a_wide_integer_beside_float32_is_not_narrowed():
    frame = pd.DataFrame({"a": np.float32([0, 0]), "id": [2**40, 2**40 + 1]})
    assert DecisionTreeClassifier().fit(frame, [0, 1]).tree_.threshold[0] == 2**40 + 0.5


@pytest.mark.parametrize("make_frame", FRAMES)
def test_columns_are_matched_by_name(make_frame):
    tree = DecisionTreeRegressor().fit(pd.DataFrame(COLUMNS), y)
    assert tree.feature_names_in_.tolist() == list(COLUMNS)
    assert_array_equal(tree.predict(make_frame(dict(reversed(COLUMNS.items())))), y)
    renamed = {name.replace("age", "years"): column for name, column in COLUMNS.items()}
    with pytest.raises(ValueError, match=r"(?s)unseen.*- years.*missing.*- age"):
        tree.predict(make_frame(renamed))


def test_names_on_one_side_only_match_by_position_with_a_warning():
    frame = pd.DataFrame(COLUMNS)
    tree = DecisionTreeRegressor()
    for fitted, given in [(frame, X), (X, frame)]:
        with pytest.warns(UserWarning, match="by position") as caught:
            assert_array_equal(tree.fit(fitted, y).predict(given), y)
        assert caught[0].filename == __file__
    assert not hasattr(tree, "feature_names_in_")


@pytest.mark.parametrize("make_frame", FRAMES)
def test_raw_columns_are_split_in_their_own_terms(make_frame):
    days = [date(2024, 1, day) for day in (1, 2, 3, 4)]
    raw = {"tree": ["ash", "elm", "oak", "yew"], "on": days}
    frame = make_frame(raw)
    stump = DecisionTreeClassifier(max_depth=1)
    assert stump.fit(frame, [0, 1, 0, 1]).predict(frame).tolist() == [0, 1, 0, 1]
    assert stump.is_categorical_.tolist() == [True, False]
    later = make_frame({"on": ["2024-01-02", "2025-01-01"], "tree": ["fir", None]})
    assert stump.fit(frame, [0, 0, 1, 1]).predict(later).tolist() == [0, 1]


@pytest.mark.parametrize("names", [["a", "b", "a"], ["a", 3, "a"]])
def test_ambiguous_names_are_refused(names):
    with pytest.raises(ValueError, match="2 are 'a'"):
        DecisionTreeRegressor().fit(pd.DataFrame(X, columns=names), y)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([True, False, True]),
        np.array([-128, 127, 0], np.int8),
        np.array([2**63, 1, 2**64 - 1], np.uint64),
        np.array([5, -(10**12), 5]),
        np.array([3, -1, 7], np.float32),
        np.array([2, 1, 3], ">i8"),
        np.array(["no", "ok", "a"]),
        np.array([b"y", b"n", b"y"]),
        np.array(["oak", "ash", "elm"], object),
        np.array(["2021", "2020", "2021"], "datetime64[ns]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_come_back_as_they_were_given(labels):
    rows = [[0], [1], [2]]
    tree = DecisionTreeClassifier().fit(rows, labels)
    assert_array_equal(tree.classes_, np.unique(labels), strict=True)
    assert_array_equal(tree.predict(rows), labels, strict=True)


def test_a_classifier_given_mostly_distinct_labels_warns():
    with pytest.warns(UserWarning, match="DecisionTreeRegressor") as caught:
        DecisionTreeClassifier(max_depth=1).fit(X, np.arange(200))
    assert caught[0].filename == __file__


def test_outputs_of_mixed_number_types_can_be_scored():
    outputs = pd.DataFrame({"high": y > 300, "odd": X[:, 0].astype(int) % 2})
    tree = DecisionTreeClassifier().fit(X, outputs)
    assert tree.score(X, outputs.astype(int)) == 1


def test_each_output_can_have_its_own_kind_of_class_weight():
    outputs = [[0, 0, 0], [0, 1, 0], [1, 1, 1]]
    tree = DecisionTreeClassifier(class_weight=["balanced", {1: 3}, None])
    weights = tree.fit([[0], [1], [2]], outputs).tree_.weighted_n_node_samples
    assert weights[0] == 0.75 + 0.75 * 3 + 1.5 * 3
