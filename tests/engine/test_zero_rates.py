"""With shrinkage, a Poisson leaf may have no events, and its rate is positive."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

import cartrs
from budget import examples
from cartrs import DecisionTreeRegressor
from compare import (
    assert_as_a_full_scan,
    assert_close,
    assert_importances_match,
    floats,
    outline,
    reference_outline,
)
from large_problems import large_level_problem, large_problem
from problem_options import tables_of_any_kind
from problems import problems
from strategies import STRATEGIES, searching_by
from test_cross_validation import assert_as_by_refitting

X = np.repeat([[0], [1]], 500, axis=0)
Y = np.repeat([0, 2], 500)


def poisson(**params):
    return DecisionTreeRegressor(criterion="poisson", **params)


@st.composite
def with_zeros(draw, other_problems):
    """About half the targets become zero, but each output keeps an event."""
    problem = draw(other_problems)
    n_rows, weights = len(problem.y), problem.sample_weight
    is_kept = draw(st.lists(st.booleans(), min_size=n_rows, max_size=n_rows))
    counted = problem.y.T * (True if weights is None else weights > 0)
    is_kept = np.array(is_kept) | (counted == counted.max(axis=-1, keepdims=True))
    return problem.with_data(y=problem.y * is_kept.T).with_params(shrinkage=2)


def test_a_group_without_events_is_a_leaf_only_with_shrinkage(tmp_path):
    assert poisson().fit(X, Y).get_n_leaves() == 1
    tree = poisson(shrinkage=250).fit(X, Y)
    assert_allclose(tree.predict([[0], [1]]), [0.2, 1.8])
    assert_allclose(tree.tree_.impurity, [np.log(2), 0, 0])
    assert_allclose(tree.pruning_table_["alpha"], [np.log(2), 0])
    tree.save(tmp_path / "tree.json")
    assert_array_equal(cartrs.load(tmp_path / "tree.json").predict(X), tree.predict(X))


@examples(60)
@given(with_zeros(problems(["poisson"]) | tables_of_any_kind(criteria=["poisson"])))
def test_every_strategy_grows_the_reference_tree(problem):
    expected = problem.reference_tree()
    impurities = floats(node.impurity for node in expected.nodes())
    for strategy in STRATEGIES:
        with searching_by(strategy):
            tree = problem.fit()
        assert outline(tree) == reference_outline(expected)
        assert_close(tree.tree_.impurity, impurities)
        assert_importances_match(tree, expected)
        # A small share of a rate that is already subnormal may round to zero.
        values = tree.tree_.value
        assert (values[:, values[0] >= np.finfo(float).tiny] > 0).all()


@pytest.mark.parametrize("table", ["gaussian", "missing_and_infinite"])
def test_bounds_lose_no_cut_of_rare_events(table):
    problem = large_problem(table, "counts").with_params(shrinkage=1, max_depth=7)
    problem = problem.with_data(y=problem.y // 5)
    assert (problem.fit().tree_.impurity == 0).any()
    assert_as_a_full_scan(problem)


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
def test_held_out_deviance_is_that_of_the_shrunken_rates(missing):
    problem = large_level_problem("counts").with_rows(slice(150))
    problem = problem.with_data(y=problem.y // 2)
    problem = problem.with_params(max_depth=4, shrinkage=5, missing=missing)
    folds = list(KFold(3).split(problem.X))
    tree = problem.with_params(ccp_alpha="cv", cv=folds).fit()
    assert np.isfinite(tree.pruning_table_["cv_error"]).all()
    assert_as_by_refitting(problem, tree, folds)


def test_edits_follow_the_fitted_shrinkage():
    stump = poisson(shrinkage=250).fit(X, Y).prune(nodes=[0]).set_params(shrinkage=0)
    edited = stump.with_split(X, Y, feature=0, at=0)
    assert_allclose(edited.predict([[0], [1]]), [0.2, 1.8])
    assert_allclose(edited.refit(X, Y[::-1]).predict([[0], [1]]), [1.8, 0.2])
    plain = poisson().fit(X, Y).set_params(shrinkage=250)
    with pytest.raises(ValueError, match="without shrinkage"):
        plain.with_split(X, Y, feature=0, at=0)


def test_looking_ahead_keeps_an_event_in_every_leaf():
    tree = poisson(shrinkage=250, splitter="lookahead", max_depth=2)
    assert tree.fit(X, Y).get_n_leaves() == 1
