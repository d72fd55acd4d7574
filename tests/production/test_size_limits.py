"""The stated limits. The tables here are views or sparse, so they take no memory."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from cartrs._data import _limits


@pytest.mark.parametrize(
    "table",
    [
        lambda shape: np.broadcast_to(np.int8(0), shape),
        lambda shape: sparse.coo_array(([1.0], ([0], [0])), shape),
    ],
    ids=["dense", "sparse"],
)
@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2**31, 1), "X has 2,147,483,648 rows, but the limit is 2,147,483,647"),
        ((2, 2**26 + 1), "X has 67,108,865 columns, but the limit is 67,108,864"),
    ],
)
def test_too_large_a_table_is_refused_before_it_is_copied(table, shape, message):
    tree, X = DecisionTreeRegressor().fit([[0], [1]], [0, 1]), table(shape)
    tracemalloc.start()
    try:
        for use in (tree.predict, lambda X: tree.fit(X, [0, 1])):
            with pytest.raises(ValueError, match=message):
                use(X)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**24


def test_the_limit_on_classes_is_itself_allowed(monkeypatch):
    monkeypatch.setitem(_limits.MOST, "classes", 3)
    X = np.arange(4)[:, None]
    assert DecisionTreeClassifier().fit(X, [0, 1, 2, 2]).n_classes_ == 3
    with pytest.raises(ValueError, match="y has 4 classes, but the limit is 3"):
        DecisionTreeClassifier().fit(X, [0, 1, 2, 3])


def test_a_million_hashed_columns_are_no_trouble():
    X = sparse.csr_array(([1.0, 1.0], ([0, 1], [5, 2**20 - 1])), (3, 2**20))
    assert DecisionTreeRegressor().fit(X, [1, 2, 3]).predict(X).tolist() == [1, 2, 3]
