"""Counts, splitters, pairs and groups, as a user gives them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_equal
from sklearn.model_selection import GroupKFold, StratifiedKFold

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

RANDOM = np.random.default_rng(0)
# Each patient has five equal rows, and a label that is pure chance.
PATIENTS = np.repeat(np.arange(60), 5)
X = pd.DataFrame({"reading": RANDOM.random(60)[PATIENTS]})
Y = RANDOM.choice(["ill", "well"], 60)[PATIENTS]


def table(cv, groups=None, rows=X, labels=Y):
    tree = DecisionTreeClassifier(ccp_alpha="cv", cv=cv)
    return tree.fit(rows, labels, groups=groups).pruning_table_


@pytest.mark.parametrize("cv", [10, GroupKFold(5)])
@pytest.mark.parametrize(
    "form", [list, pl.Series, pa.array, lambda ids: pd.Series(ids).astype(str)]
)
def test_groups_keep_a_tree_from_being_tested_on_its_own_rows(cv, form):
    assert table(10)["cv_error"].min() < 0.1
    assert table(cv, form(PATIENTS))["cv_error"].min() > 0.6


def test_groups_may_be_a_frame_of_one_column():
    assert_equal(table(5, pd.DataFrame(PATIENTS)), table(5, PATIENTS))


def test_a_splitter_and_its_folds_in_any_form_agree():
    splitter = StratifiedKFold(3)
    expected, pairs = table(splitter), list(splitter.split(X, Y))
    masks = [[np.isin(range(len(X)), part) for part in pair] for pair in pairs]
    lists = [[part[::-1].tolist() for part in pair] for pair in pairs]
    for cv in (pairs, iter(pairs), masks, lists):
        assert_equal(table(cv), expected)
    assert_equal(table(splitter, None, pl.from_pandas(X), pl.Series(Y)), expected)
    assert_equal(table(splitter, None, pa.table(X), pa.array(Y)), expected)


@pytest.mark.parametrize(
    ("cv", "groups", "cause"),
    [
        (PATIENTS % 3, None, "PredefinedSplit"),
        ([(range(9), [])], None, "none to test"),
        ([(range(9), [300])], None, "positions among 300 rows"),
        ([(1, 2)], None, "pair of positions"),
        (iter([]), None, "no folds"),
        (5, PATIENTS[1:], "must have shape"),
        (5, PATIENTS * 0, "at least 2 groups"),
        (5, np.where(PATIENTS < 9, np.nan, PATIENTS), "groups contains NaN"),
        (5, ["a", "b", None] * 100, "groups contains NaN"),
        (5, ["a", "b", np.nan] * 100, "groups contains NaN"),
    ],
)
def test_bad_folds(cv, groups, cause):
    with pytest.raises(ValueError, match=cause):
        table(cv, groups)


@pytest.mark.parametrize(("scale", "advice"), [(1e-170, "up"), (1e170, "down")])
def test_a_loss_beyond_the_range_of_floats_is_refused(scale, advice):
    with pytest.raises(ValueError, match=f"scale y {advice}"):
        DecisionTreeRegressor(ccp_alpha="cv").fit(X, X.reading * scale)
