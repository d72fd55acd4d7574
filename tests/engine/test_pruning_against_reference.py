"""cartrs prunes as the reference does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from compare import assert_close, assert_matches_reference, floats
from problems import CRITERIA, SQUARABLE_TARGETS, problems, rejecting_ambiguity
from strategies import STRATEGIES, searching_by

pytestmark = pytest.mark.parametrize("criterion", CRITERIA)


def prunable_problems(criterion):
    return problems(criterion, targets=SQUARABLE_TARGETS)


def reference_path(problem):
    with rejecting_ambiguity():
        return zip(*reference.pruning_path(problem.reference_tree()), strict=True)


def risk_of(tree):
    return sum(leaf.risk for leaf in tree.leaves())


@given(data=st.data())
def test_pruning_path(criterion, data):
    problem = data.draw(prunable_problems(criterion))
    alphas, trees = reference_path(problem)
    for strategy in STRATEGIES:
        with searching_by(strategy):
            path = problem.pruning_path()
        assert (np.diff(path.ccp_alphas) > 0).all()
        assert_close(path.ccp_alphas, floats(alphas), strategy)
        assert_close(path.impurities, floats(map(risk_of, trees)), strategy)


@given(data=st.data(), strategy=st.sampled_from(list(STRATEGIES)))
def test_each_alpha_of_the_path_gives_its_own_tree(criterion, data, strategy):
    problem = data.draw(prunable_problems(criterion))
    _, trees = reference_path(problem)
    with searching_by(strategy):
        for alpha, tree in zip(problem.pruning_path().ccp_alphas, trees, strict=True):
            assert_matches_reference(problem.with_params(ccp_alpha=alpha).fit(), tree)


@given(data=st.data(), factor=st.sampled_from([1 - 1e-6, 1.0, 1.5]))
def test_any_ccp_alpha(criterion, data, factor):
    problem = data.draw(prunable_problems(criterion))
    alphas, (grown, *_) = reference_path(problem)
    least_positive = 5e-324
    alpha = float(data.draw(st.sampled_from(alphas[::-1]))) * factor or least_positive
    with rejecting_ambiguity():
        pruned = reference.prune(grown, alpha)
    for strategy in STRATEGIES:
        with searching_by(strategy):
            assert_matches_reference(problem.with_params(ccp_alpha=alpha).fit(), pruned)
