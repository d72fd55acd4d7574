"""Slips with targets and their options are named, and whatever fits can be scored."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

ROWS = np.arange(30)
TABLE = pd.DataFrame(
    {
        "size": ROWS * 0.5,
        "count": ROWS % 3 + 5,
        "sold": ROWS % 2 == 0,
        "wood": np.where(ROWS % 5, "oak", "ash"),
        "grade": pd.Categorical.from_codes(ROWS % 4 // 3, ["low", "high"], True),
    }
)
X = TABLE[["size"]]


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
@pytest.mark.parametrize("index", [ROWS, ROWS // 2, [f"row {row}" for row in ROWS]])
def test_an_index_in_another_order(name, index):
    table = TABLE.set_axis(index)
    arguments = {"X": table[["size"]], "y": ROWS % 2, name: table["count"][::-1]}
    with pytest.warns(UserWarning, match=f"{name} has the index of X in another order"):
        DecisionTreeClassifier(ccp_alpha="cv", cv=2).fit(**arguments)


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_an_index_in_another_order_when_judging(kind):
    y = TABLE["count"]
    tree = kind().fit(X, y)
    for judge in tree.score, tree.prune:
        with pytest.warns(UserWarning, match="another order"):
            judge(X=X, y=y[::-1])
    assert tree.score(X, y.set_axis(ROWS + 1)) == 1  # Other labels say nothing.


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("name", TABLE)
@pytest.mark.parametrize("as_target", [lambda column: column, np.asarray])
def test_y_is_a_column_of_x(form, name, as_target):
    kind = DecisionTreeRegressor if name == "size" else DecisionTreeClassifier
    table = form(TABLE)
    with pytest.warns(UserWarning, match=f"y is also the column '{name}' of X"):
        kind().fit(table, as_target(table[name]))


@given(st.integers(0, 3), st.integers(0, 299))
def test_a_column_that_differs_in_one_row_is_not_y(feature, row):
    table = np.random.default_rng(0).integers(0, 2, (300, 4))
    with pytest.warns(UserWarning, match=f"y is also the column {feature} of X"):
        DecisionTreeClassifier(max_depth=1).fit(table, table[:, feature])
    y = table[:, feature] ^ (np.arange(300) == row)
    tree = DecisionTreeClassifier(max_depth=1).fit(pd.DataFrame(table), y)
    assert tree.tree_.feature[0] == feature


def test_a_toy_table_needs_the_same_name():
    table = TABLE[:4]
    with pytest.warns(UserWarning, match="y is also the column 'count'"):
        DecisionTreeClassifier().fit(table, table["count"])
    assert DecisionTreeClassifier().fit(table, [5, 6, 7, 5]).get_n_leaves() == 3


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_a_name_in_place_of_a_column(kind):
    with pytest.raises(ValueError, match=r"Pass the column itself.*y=table\['sold'\]"):
        kind().fit(TABLE, "sold")
    with pytest.raises(ValueError, match=r"sample_weight=table\['size'\]"):
        kind().fit(X, ROWS % 2, "size")


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
def test_a_quantile_under_another_criterion(criterion):
    with pytest.warns(UserWarning, match=r'quantile=0\.9 has no effect.*="quantile"'):
        DecisionTreeRegressor(criterion=criterion, quantile=0.9).fit(X, ROWS)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 2}])
def test_priors_with_class_weights(class_weight):
    tree = DecisionTreeClassifier(priors=[0.5, 0.5], class_weight=class_weight)
    with pytest.raises(ValueError, match="priors or class_weight, not both"):
        tree.fit(X, ROWS % 2)


@pytest.mark.parametrize(
    "y",
    [
        pd.cut(pd.Series(ROWS), 3),
        (ROWS % 3).astype(object),
        (ROWS % 2 == 0).astype(object),
        pd.array(ROWS % 3, "Int64"),
        np.array([date(2024, 1, 1 + row % 3) for row in ROWS]),
        (ROWS % 3).astype("M8[ns]"),
        (ROWS % 3).astype("S1"),
        np.c_[ROWS % 3, ROWS % 4],
        pl.Series(TABLE["wood"].tolist()),
        pa.array(TABLE["wood"]),
    ],
)
def test_scoring_any_labels_that_fit(y):
    tree = DecisionTreeClassifier().fit(X, y)
    assert tree.score(X, y) == 1
    expected = np.all(np.reshape(np.asarray(y) == np.asarray(y)[0], (30, -1)), axis=1)
    assert tree.score(X * 0, y) == expected.mean()


@given(st.lists(st.integers(0, 4), min_size=30, max_size=30))
def test_accuracy_is_scikit_learns(y):
    tree = DecisionTreeClassifier().fit(X, ROWS % 3)
    expected = accuracy_score(y, ROWS % 3, sample_weight=ROWS)
    assert tree.score(X, y, ROWS) == pytest.approx(expected)


def test_text_is_not_scored_against_numbers():
    with pytest.raises(ValueError, match="could never equal"):
        DecisionTreeClassifier().fit(X, ROWS % 3).score(X, (ROWS % 3).astype(str))


@pytest.mark.parametrize("y", [ROWS.astype(str), [Decimal(row) for row in range(30)]])
def test_scoring_any_numbers_that_fit(y):
    assert DecisionTreeRegressor().fit(X, y).score(X, y) == 1
