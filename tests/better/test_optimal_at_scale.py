"""With rows enough for the bounds to rule out most cuts, they rule out no better tree.

The oracle tries every tree in floats, since fractions would take too long.
"""

import numpy as np
import pytest

from budget import IS_THOROUGH
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor


def every_cut(X):
    """A row for each cut, which marks the rows that go left."""
    cuts = []
    for column in X.T:
        lower = column <= np.unique(column[~np.isnan(column)])[:, None]
        cuts += [lower, lower | np.isnan(column)]
    return np.unique(np.vstack(cuts), axis=0)


def found_and_least_objectives(tree, X, y, weights):
    shares, cuts = weights / weights.sum(), every_cut(X)
    is_regression = isinstance(tree, DecisionTreeRegressor)
    targets = y[:, None] if is_regression else np.eye(y.max() + 1)[y]
    terms = shares[:, None] * np.column_stack([targets, (targets**2).sum(axis=1)])
    terms = np.column_stack([np.ones(len(y)), shares, terms])

    def as_leaves(totals):
        n_rows, weight, *sums, squares = np.moveaxis(totals, -1, 0)
        if tree.prune_on == "error":
            risk = weight - np.max(sums, axis=0)
        else:
            risk = squares - np.square(sums).sum(axis=0) / np.maximum(weight, 1e-9)
        is_allowed = n_rows >= tree.min_samples_leaf
        is_allowed &= weight >= tree.min_weight_fraction_leaf * (1 - 1e-12)
        return np.where(is_allowed, risk + tree.ccp_alpha, np.inf)

    def least(nodes, depth):
        """For each node, given as a mask of rows."""
        totals = nodes @ terms
        if depth == 1:
            left = cuts.astype(float) @ (nodes[:, :, None] * terms)
            split = (as_leaves(left) + as_leaves(totals[:, None] - left)).min(axis=1)
        else:
            sides = (np.unique(node & cuts, axis=0) for node in nodes)
            split = [
                np.min(least(left, depth - 1) + least(node & ~left, depth - 1))
                for node, left in zip(nodes, sides, strict=True)
            ]
        may_split = totals[:, 0] >= tree.min_samples_split
        return np.minimum(as_leaves(totals), np.where(may_split, split, np.inf))

    found = (tree.apply(X) == np.unique(tree.apply(X))[:, None]) @ terms
    return as_leaves(found).sum(), least(np.ones((1, len(y)), bool), tree.max_depth)[0]


@pytest.mark.parametrize("seed", range(600 if IS_THOROUGH else 24))
def test_the_bounds_lose_nothing(seed):
    rng = np.random.default_rng(seed)
    depth, n_rows, n_values = [(2, 150, 150), (3, 80, 24), (3, 36, 36)][seed % 3]
    X = rng.integers(0, n_values, (n_rows, 2)).astype(float)
    y = np.sin(X @ rng.normal(0, 5 / n_values, 2)) + rng.normal(0, 0.5, n_rows)
    X[rng.random(n_rows) < rng.choice([0, 0.1]), 0] = np.nan
    weights = rng.choice([[1, 1, 1], [0.3, 1, 4]][rng.integers(2)], n_rows)
    limit = [
        {},
        {"min_samples_leaf": int(rng.integers(2, n_rows // 5))},
        {"min_samples_split": int(rng.integers(3, n_rows // 2))},
        {"min_weight_fraction_leaf": rng.uniform(0.03, 0.2)},
    ][seed % 4]
    tree = DecisionTreeRegressor()
    if rng.random() < 0.7:
        y = np.digitize(y, [[0], [-0.5, 0.5]][rng.integers(2)])
        tree = DecisionTreeClassifier(prune_on=str(rng.choice(["error", "impurity"])))
    alpha = rng.choice([0, 0, 0.01, 0.03])
    tree.set_params(splitter="optimal", max_depth=depth, ccp_alpha=alpha, **limit)
    tree.fit(X, y, sample_weight=weights if np.ptp(weights) else None)
    found, least = found_and_least_objectives(tree, X, y, weights)
    assert tree.is_optimal_
    assert found == pytest.approx(least, abs=1e-9)
