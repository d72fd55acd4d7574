"""From a raw table to a pruned tree, through the estimator alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from cartrs import DecisionTreeClassifier

pytestmark = pytest.mark.filterwarnings("ignore:Column '(order|customer)' was ignored")


def orders(seed, n_rows=1000):
    """Heavy orders from two depots are late, and one label in ten is wrong."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "order": [f"A{seed}-{row}" for row in range(n_rows)],
            "customer": [f"C{n}" for n in random.integers(0, 300, n_rows)],
            "depot": random.choice(list("abcde"), n_rows),
            "weight": random.integers(0, 10, n_rows),
        }
    )
    is_late = X.depot.isin(["b", "d"]) & (X.weight > 3)
    return X, np.where(is_late ^ (random.random(n_rows) < 0.1), "late", "on time")


TRAINING, HELD_OUT = orders(0), orders(1)


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("ccp_alpha", [0.0, "cv-1se"])
@pytest.mark.filterwarnings("ignore:.*has none of the levels")
def test_identifiers_do_not_raise_the_held_out_error(ccp_alpha, missing):
    def error(columns, **options):
        tree = DecisionTreeClassifier(ccp_alpha=ccp_alpha, missing=missing, **options)
        tree.fit(TRAINING[0][columns], TRAINING[1])
        return 1 - tree.score(HELD_OUT[0][columns], HELD_OUT[1])

    everything, without = TRAINING[0].columns, error(["depot", "weight"])
    assert error(everything) < 1.1 * without
    assert error(everything, min_level_count=1) > 2 * without


@pytest.mark.parametrize("prune_on", ["impurity", "error"])
def test_every_way_of_pruning_finds_the_rule(prune_on):
    full = DecisionTreeClassifier(prune_on=prune_on).fit(*TRAINING)
    chosen = clone(full).set_params(ccp_alpha="cv-1se").fit(*TRAINING)
    X, y = HELD_OUT
    rule = np.where(X.depot.isin(["b", "d"]) & (X.weight > 3), "late", "on time")
    by_size = full.prune(n_leaves=3)
    for tree in [
        chosen,
        by_size,
        clone(by_size).fit(*TRAINING),
        full.prune(chosen.ccp_alpha_),
        full.prune(cp=0.05),
        full.prune(X=X.iloc[:, ::-1], y=y),
    ]:
        assert tree.get_n_leaves() == 3
        assert_array_equal(tree.predict(X), rule)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "exactly one"),
        ({"alpha": 0.1, "cp": 0.1}, "exactly one"),
        ({"alpha": "cv"}, "alpha must be a number"),
        ({"cp": np.nan}, "cp must be a number"),
        ({"n_leaves": 0}, "whole number from 1"),
        ({"X": HELD_OUT[0]}, "both X and y"),
        ({"X": HELD_OUT[0], "y": HELD_OUT[1] == "late"}, "among the fitted classes"),
    ],
)
def test_bad_requests_to_prune(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        DecisionTreeClassifier(max_depth=2).fit(*TRAINING).prune(**arguments)


@pytest.mark.parametrize(
    "y",
    [
        ["no", "yes.", "no", "maybe"],
        ["no", "yes", "yes.", "maybe"],
        ["no", "yes.", "no", "no"],
    ],
)
def test_pruning_refuses_a_label_that_was_not_fitted(y):
    X = [[0], [1], [2], [3]]
    tree = DecisionTreeClassifier().fit(X, ["no", "yes", "no", "maybe"])
    with pytest.raises(ValueError, match=r"label 'yes\.', which is not among"):
        tree.prune(X=X, y=y)


def test_pruning_takes_rows_that_lack_a_class():
    tree = DecisionTreeClassifier().fit([[0], [1], [2]], ["a", "b", "c"])
    pruned = tree.prune(X=[[0], [2]], y=["a", "c"])
    assert pruned.predict([[0], [2]]).tolist() == ["a", "c"]
