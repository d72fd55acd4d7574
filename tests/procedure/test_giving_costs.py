"""Every way to give priors and a loss matrix means the same thing."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cartrs import DecisionTreeClassifier

LOSSES = [[0, 1], [5, 0]]


def root(labels=(0, 1), **costs):
    """Fit one leaf to three rows of the first class and one of the second."""
    y = np.repeat(labels, [3, 1])
    return DecisionTreeClassifier(**costs).fit(np.zeros((4, 1)), y)


@pytest.mark.parametrize(
    ("labels", "priors"),
    [
        ((0, 1), [0.1, 0.9]),
        ((0, 1), pl.Series([0.1, 0.9])),
        ((0, 1), pa.array([0.1, 0.9])),
        ((0, 1), {1: 0.9, 0: 0.1}),
        ((0, 1), pd.Series([0.9, 0.1], pd.RangeIndex(1, -1, -1))),
        ((1, 2), pd.Series([0.9, 0.1], pd.RangeIndex(2, 0, -1))),
        ((1, 2), pd.Series([0.1, 0.9])),
        ((False, True), pd.Series({True: 0.9, False: 0.1})),
        (("a", "b"), pd.Series({"b": 0.9, "a": 0.1})),
        (("a", "b"), {"a": 0.05, "b": 0.45, "absent": 0.5}),
    ],
)
def test_priors(labels, priors):
    assert_allclose(root(labels, priors=priors).predict_proba([[0]]), [[0.1, 0.9]])


@pytest.mark.parametrize(
    ("labels", "matrix"),
    [
        ((0, 1), LOSSES),
        ((0, 1), np.array(LOSSES)),
        ((0, 1), {1: {0: 5}, 0: {1: 1}}),
        ((0, 1), {1: [5, 0], 0: [0, 1]}),
        ((0, 1), pd.DataFrame(LOSSES).iloc[::-1, ::-1]),
        (("a", "b"), pd.DataFrame(LOSSES)),
        (("a", "b"), pd.DataFrame([[5, 0], [0, 1]], ["b", "a"], ["a", "b"])),
        (("a", "b"), pd.DataFrame({"b": [1, 0], "a": [0, 5]})),
    ],
)
def test_losses_change_the_class_but_not_the_probabilities(labels, matrix):
    tree = root(labels, loss_matrix=matrix)
    assert_array_equal(tree.model_.loss_matrix, LOSSES)
    assert tree.predict([[0]]) == labels[1]
    assert_allclose(tree.predict_proba([[0]]), [[0.75, 0.25]])


@pytest.mark.parametrize(
    ("costs", "cause"),
    [
        ({"priors": [1, 9]}, "must sum to 1"),
        ({"priors": [-0.5, 1.5]}, "not negative"),
        ({"priors": [0.2, 0.3, 0.5]}, "each of the 2 classes"),
        ({"priors": np.array(1.0)}, "an entry for each class"),
        ({"priors": {"0": 0.5, "1": 0.5}}, r"classes \[0, 1\]; its keys are \['0'"),
        ({"loss_matrix": {0: 1, 1: 5}}, r"loss_matrix\[0\] needs an entry"),
        ({"loss_matrix": [[1, 1], [5, 0]]}, "diagonal"),
        ({"loss_matrix": pl.DataFrame(LOSSES, orient="row")}, "rows have no labels"),
        ({"loss_matrix": pa.table({"0": [0, 5], "1": [1, 0]})}, "rows have no labels"),
    ],
)
def test_bad_costs(costs, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        root(**costs)
