"""With an exposure, shrinkage trusts a node by its own. No refitted rate is zero."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

from budget import examples
from cartrs import DecisionTreeRegressor
from compare import assert_identical
from problems import seeds
from test_monotonic_predictions import assert_monotone
from test_shrinkage import strengths


def poisson(**params):
    return DecisionTreeRegressor(criterion="poisson", **params)


def book(seed, n_rows=200):
    """Skewed columns, so that many splits are lopsided."""
    random = np.random.default_rng(seed)
    X = random.exponential(size=(n_rows, 3)).round(1)
    years = random.exponential(size=n_rows)
    return X, random.poisson(years * (0.3 + X[:, 0] * X[:, 2])), years


def test_a_leaf_of_four_policies_is_priced_near_the_book():
    X = np.repeat([[0], [1]], [9996, 4], axis=0)
    claims = np.r_[np.arange(9996) < 997, 1, 1, 1, 0]
    assert_allclose(poisson().fit(X, claims, exposure=1).predict([[1]]), 0.75)
    for years in 1, 365:
        tree = poisson(shrinkage=96).fit(X, claims, exposure=years)
        # As if 96 policies at the book's rate had joined the leaf.
        assert_allclose(tree.predict([[1]]) * years, (3 + 9.6) / (4 + 96))


def test_a_short_exposure_earns_little_trust():
    X, years = [[0], [0], [1], [1]], [0.01, 0.01, 1.99, 1.99]
    tree = poisson(shrinkage=1).fit(X, [1, 0, 1, 2], exposure=years)
    assert_allclose(tree.predict([[0], [1]]), [2 / 1.02, 4 / 4.98])


@examples(40)
@given(seeds, strengths)
def test_each_step_is_trusted_by_the_childs_exposure(seed, strength):
    X, y, years = book(seed)
    tree = poisson(shrinkage=strength).fit(X, y, exposure=years)
    paths, nodes = tree.decision_path(X).T, tree.tree_
    raw, rows = paths @ y / (paths @ years), paths @ years / years.mean()
    expected = raw.copy()
    for parent in np.flatnonzero(nodes.children_left >= 0):
        for child in nodes.children_left[parent], nodes.children_right[parent]:
            step = (raw[child] - raw[parent]) / (1 + strength / rows[child])
            expected[child] = expected[parent] + step
    assert_allclose(nodes.value.ravel(), expected, atol=1e-12 * raw.max())
    assert (nodes.value > 0).all()
    assert_allclose(tree.refit(X, y, exposure=years).tree_.value, nodes.value)


@examples(60)
@given(seeds, strengths)
def test_monotonic_constraints_hold_whenever_it_is_pruned(seed, strength):
    X, y, years = book(seed)
    settings = {"shrinkage": strength, "monotonic_cst": [1, -1, 0]}
    tree = poisson(**settings).fit(X, y, exposure=years)
    assert_monotone(tree, X)
    assert (tree.tree_.value > 0).all()
    pruned = poisson(**settings, ccp_alpha=0.01).fit(X, y, exposure=years)
    assert_identical(tree.prune(0.01), pruned)
    assert_monotone(tree.refit(X[:30], y[:30] + 1, exposure=years[:30]), X)


@pytest.mark.parametrize("signs", [None, [1, 0, 0]])
def test_cross_validation_scores_the_same_shrunken_rates(signs):
    (X, y, years), cv = book(0), KFold(3)

    def deviance(strength):
        tree, total = poisson(shrinkage=strength, monotonic_cst=signs), 0
        for train, test in cv.split(X):
            tree.fit(X[train], y[train], exposure=years[train])
            rates = tree.predict(X[test])
            total += rates @ years[test] - y[test] @ np.log(rates)
        return total

    tree = poisson(shrinkage="cv", monotonic_cst=signs, cv=cv).fit(X, y, exposure=years)
    assert tree.shrinkage_ == min(2.0 ** np.arange(-6, 12), key=deviance)
    given = poisson(shrinkage=tree.shrinkage_, monotonic_cst=signs)
    assert_identical(tree, given.fit(X, y, exposure=years))


def test_a_refitted_branch_without_events_counts_one_row_at_its_parents_rate():
    X = [[0], [1], [2], [3]]
    tree = poisson().fit(X, [[1, 1], [2, 2], [8, 8], [16, 16]])
    refitted = tree.refit(X, [[0, 1], [0, 1], [4, 0], [8, 4]])
    assert_array_equal(refitted.predict(X).T, [[1, 1, 4, 8], [1, 1, 1, 4]])


@examples(40)
@given(seeds)
def test_refitted_rates_are_positive_and_keep_their_order(seed):
    X, y, years = book(seed)
    tree = poisson(monotonic_cst=[1, -1, 0]).fit(X, y, exposure=years)
    refitted = tree.refit(X[:99], np.arange(99) % 20 == 0, exposure=years[:99])
    assert (refitted.tree_.value > 0).all()
    assert_monotone(refitted, X)
