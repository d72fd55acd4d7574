"""What a model records for the views' sake: its target's name, and whole numbers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from cartrs import DecisionTreeRegressor


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (pd.Series([1, 2], name="price"), ("price",)),
        (pl.Series("price", [1, 2]), ("price",)),
        (pd.DataFrame({"a": [1, 2], "b": [3, 4]}), ("a", "b")),
        (pl.DataFrame({"a": [1, 2], "b": [3, 4]}), ("a", "b")),
        (pa.table({"a": [1, 2]}), ("a",)),
        (pd.Series([1, 2], index=["name", "columns"]), None),
        (pl.Series([1, 2]), None),
        (pd.DataFrame([[1, 3], [2, 4]]), None),
        ([1, 2], None),
    ],
)
def test_the_targets_name_is_kept(y, expected):
    model = DecisionTreeRegressor().fit([[0], [1]], y).model_
    for copy in model, model.prune(n_leaves=1), pickle.loads(pickle.dumps(model)):
        assert copy.target_names == expected


@pytest.mark.parametrize(
    "container",
    [np.array, np.asfortranarray, np.float32, pd.DataFrame, sparse.csr_array],
)
@pytest.mark.parametrize("n_rows", [4, 9000])
def test_whole_numbers_are_noted(container, n_rows):
    X = np.tile(np.arange(n_rows) - 2.0, (4, 1)).T.copy()
    X[-1, 1], X[0, 2], X[:2, 3] = 0.5, -1e-9, (np.nan, np.inf)
    model = DecisionTreeRegressor(max_depth=1).fit(container(X), range(n_rows)).model_
    for copy in model, pickle.loads(pickle.dumps(model)):
        assert copy.whole_numbers.tolist() == [True, False, False, True]
