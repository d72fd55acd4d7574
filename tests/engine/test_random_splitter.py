"""Random thresholds make a lawful tree, whatever stream they are drawn from."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import stats

import reference
from budget import examples
from compare import assert_identical, assert_matches_reference, splits_of
from problems import (
    CRITERIA,
    SQUARABLE_TARGETS,
    Problem,
    problems,
    rejecting_ambiguity,
    seeded_problems,
    seeds,
)
from strategies import STRATEGIES, searching_by

# Poisson trees and constrained ones refuse some splits, so they can stop early.
UNHINDERED = {
    "criteria": [criterion for criterion in CRITERIA if criterion != "poisson"],
    "variants": ["plain", "several_outputs"],
    "limits": {},
}
N_SEEDS = 400


def random_problems(**parts):
    return seeded_problems(splitters=["random"], **parts)


def retraced(problem, model):
    with rejecting_ambiguity():
        return problem.reference_grower().retrace(splits_of(model))


def assert_threshold_in_range(fork):
    feature, threshold, *_ = fork.split.question
    values = {row.x[feature] for row in fork.rows}
    present = sorted(value for value in values if not math.isnan(value))
    finite = [value for value in present if math.isfinite(value)]
    if len(finite) > 1:
        assert finite[0] <= threshold < finite[-1]
    elif len(present) > 1:
        assert present[0] <= threshold < present[1]
    else:
        assert (threshold, fork.split.missing_left) == (math.inf, False)


@examples(120)
@given(random_problems(), st.sampled_from(list(STRATEGIES)))
def test_splits_are_lawful_and_nodes_describe_their_rows(problem, strategy):
    with searching_by(strategy):
        model = problem.fit()
    tree = retraced(problem, model)
    assert_matches_reference(model, tree)
    assert model.get_n_leaves() <= problem.params.get("max_leaf_nodes", math.inf)
    for fork in tree.forks():
        assert_threshold_in_range(fork)


@examples(40)
@given(random_problems(**UNHINDERED))
def test_a_full_tree_separates_distinct_rows(problem):
    for leaf in retraced(problem, problem.fit()).leaves():
        X = np.array([row.x for row in leaf.rows])
        if leaf.impurity:
            assert_array_equal(X, np.broadcast_to(X[0], X.shape))


def two_valued_features(dtype):
    pairs = [(0.0, 1.0), (-3.0, 0.1), (2.0, np.nan), (-np.inf, 1.0), (0.0, np.inf)]
    return [st.sampled_from(pair) for pair in pairs]


@examples(40)
@given(problems(features=two_valued_features), seeds)
def test_the_best_draw_wins(problem, seed):
    # Each column can divide the rows in one way only, so the draw cannot matter.
    model = problem.with_params(splitter="random", random_state=seed).fit()
    actual, expected = (
        [(node.rows, node.children and node.split.feature) for node in tree.nodes()]
        for tree in (retraced(problem, model), problem.reference_tree())
    )
    # Compared as text, since NaN differs from itself.
    assert repr(actual) == repr(expected)


@examples(40)
@given(random_problems(targets=SQUARABLE_TARGETS), st.data())
def test_pruning_cuts_back_the_tree_of_the_same_seed(problem, data):
    grown = retraced(problem, problem.fit())
    alpha = data.draw(st.sampled_from(problem.pruning_path().ccp_alphas.tolist()))
    with rejecting_ambiguity():
        pruned = reference.prune(grown, alpha)
    assert_matches_reference(problem.with_params(ccp_alpha=alpha).fit(), pruned)


@examples(40)
@given(problems(), seeds)
def test_an_extra_tree_differs_only_in_its_defaults(problem, seed):
    problem = problem.with_params(random_state=seed)
    max_features = "sqrt" if problem.classifies else 1.0
    spelled_out = problem.with_params(splitter="random", max_features=max_features)
    assert_identical(problem.fit(family="ExtraTree"), spelled_out.fit())


def trees_over_seeds(x, **params):
    X, y = np.array(x, np.float64).reshape(-1, 1), np.arange(len(x))
    problem = Problem(X, y, params={"criterion": "squared_error", **params})
    return [
        problem.with_params(random_state=seed).fit(family="ExtraTree").tree_
        for seed in range(N_SEEDS)
    ]


def assert_uniform(shares):
    assert stats.kstest(shares, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("scale", [1.0, 1e-300, 1.7e308])
def test_thresholds_are_uniform_over_the_finite_range(scale):
    x = np.array([-np.inf, -1, 0.9, 0.95, 1, np.inf, np.nan]) * scale
    trees = trees_over_seeds(x, max_depth=1)
    assert_uniform([(tree.threshold[0] / scale + 1) / 2 for tree in trees])


def test_missing_rows_go_to_either_side_alike():
    trees = trees_over_seeds([0, 1, np.nan], max_depth=1)
    n_left = sum(int(tree.missing_go_to_left[0]) for tree in trees)
    assert stats.binomtest(n_left, N_SEEDS).pvalue > 1e-4


def test_a_node_draws_in_its_own_range_independently_of_its_parent():
    trees = trees_over_seeds(np.linspace(0, 1, 1001), max_depth=2)
    cuts = [tree.threshold[:2] for tree in trees if tree.feature[1] == 0]
    parents, children = np.transpose(cuts)
    assert_uniform(children / parents)
    assert stats.pearsonr(parents, children / parents).pvalue > 1e-4
