"""cartrs prunes as the reference does."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import reference
from budget import examples
from compare import assert_close, assert_matches_reference, floats
from problems import SQUARABLE_TARGETS, problems, rejecting_ambiguity
from strategies import STRATEGIES, searching_by

prunable_problems = problems(targets=SQUARABLE_TARGETS)


def reference_path(problem):
    with rejecting_ambiguity():
        return zip(*reference.pruning_path(problem.reference_tree()), strict=True)


def risk_of(tree):
    return sum(leaf.risk for leaf in tree.leaves())


@examples(50)
@given(prunable_problems)
def test_pruning_path(problem):
    alphas, trees = reference_path(problem)
    for strategy in STRATEGIES:
        with searching_by(strategy):
            path = problem.pruning_path()
        assert (np.diff(path.ccp_alphas) > 0).all()
        assert_close(path.ccp_alphas, floats(alphas), strategy)
        assert_close(path.impurities, floats(map(risk_of, trees)), strategy)


@examples(30)
@given(prunable_problems, st.sampled_from(list(STRATEGIES)))
def test_each_alpha_of_the_path_gives_its_own_tree(problem, strategy):
    _, trees = reference_path(problem)
    with searching_by(strategy):
        for alpha, tree in zip(problem.pruning_path().ccp_alphas, trees, strict=True):
            assert_matches_reference(problem.with_params(ccp_alpha=alpha).fit(), tree)


@examples(30)
@given(prunable_problems, st.sampled_from([1 - 1e-6, 1.0, 1.5]), st.data())
def test_any_ccp_alpha(problem, factor, data):
    alphas, (grown, *_) = reference_path(problem)
    least_positive = 5e-324
    alpha = float(data.draw(st.sampled_from(alphas[::-1]))) * factor or least_positive
    with rejecting_ambiguity():
        pruned = reference.prune(grown, alpha)
    for strategy in STRATEGIES:
        with searching_by(strategy):
            assert_matches_reference(problem.with_params(ccp_alpha=alpha).fit(), pruned)
