"""The optimal splitter finds the best of all trees, as brute force defines it."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import reference
from budget import examples
from compare import assert_identical
from problem_options import MODERATE, with_costs, with_levels
from problems import (
    ANY_WEIGHTS,
    ROW_LIMITS,
    SHAPE_LIMITS,
    SQUARABLE_TARGETS,
    any_features,
    plain_features,
    problems,
    rejecting_ambiguity,
)
from strategies import searching_by

LEAF_LIMITS = ROW_LIMITS | {
    "min_weight_fraction_leaf": SHAPE_LIMITS["min_weight_fraction_leaf"]
}
RISKS = {
    "error": ("gini", "entropy"),
    "gini": ("gini",),
    "squared_error": ("squared_error",),
}
# Brute force can afford this many rows at each depth.
MOST_ROWS = {1: 28, 2: 28, 3: 16, 4: 10}
# As shares of the root's risk: trees this close are tied, and these are not.
TIED, APART = Fraction(1, 10**13), Fraction(1, 10**8)


@st.composite
def searches(draw, risk, kind="numbers", **parts):
    depth = draw(st.sampled_from([3, 2, 3, 4, 1]))
    features = any_features if kind == "numbers" else plain_features
    parts = MODERATE | {"limits": LEAF_LIMITS, "features": features} | parts
    drawn = problems(RISKS[risk], ["plain"], **parts)
    drawn = drawn.map(lambda it: it.with_rows(slice(MOST_ROWS[depth])))
    drawn = drawn.filter(lambda it: it.sample_weight is None or it.sample_weight.any())
    drawn = drawn.filter(weighs_its_own_classes).filter(lambda it: it.reference_rows())
    if kind == "levels":
        drawn = with_levels(drawn)
    if kind == "costs":
        drawn = with_costs(drawn)
    problem = draw(drawn).with_params(
        splitter="optimal",
        max_depth=depth,
        prune_on="error" if risk == "error" else "impurity",
    )
    grower = problem.reference_grower()
    share = draw(st.sampled_from([0, 0, 1 / 100, 1 / 16, 1 / 7, 1 / 2]))
    return problem, share * float(grower.cost(grower.rows))


def weighs_its_own_classes(problem):
    given = problem.params.get("class_weight")
    return not isinstance(given, dict) or set(given) == set(problem.y.tolist())


def assert_is_best(problem, alpha, tree, slack=APART):
    grower = problem.reference_grower()
    with rejecting_ambiguity():
        risks = reference.least_risks(grower)
        X = np.array([row.x for row in grower.rows], problem.X.dtype)
        risk = reference.risk_of_leaves(grower, tree.apply(X).tolist())
    objectives = {n: least + n * Fraction(alpha) for n, least in risks.items()}
    least, n_leaves = min(objectives.values()), tree.get_n_leaves()
    assert tree.get_depth() <= grower.max_depth
    assert n_leaves in objectives
    assert risk + n_leaves * Fraction(alpha) <= least + slack * risks[1]
    tied = [n for n, found in objectives.items() if found <= least + TIED * risks[1]]
    assert n_leaves <= min(tied)
    forks = tree.tree_.n_node_samples[tree.tree_.children_left >= 0]
    assert (forks >= grower.row_count(grower.min_samples_split)).all()


def assert_proves_best(problem, alpha):
    tree = problem.with_params(ccp_alpha=alpha).fit()
    assert tree.is_optimal_
    assert_is_best(problem, alpha, tree)


@pytest.mark.parametrize("kind", ["numbers", "levels"])
@pytest.mark.parametrize("risk", RISKS)
@examples(30)
@given(data=st.data())
def test_no_tree_is_better(risk, kind, data):
    assert_proves_best(*data.draw(searches(risk, kind)))


@pytest.mark.parametrize("risk", ["error", "gini"])
@examples(30)
@given(data=st.data())
def test_no_tree_is_better_under_priors_and_losses(risk, data):
    assert_proves_best(*data.draw(searches(risk, "costs", weigh_classes=False)))


@pytest.mark.parametrize("risk", RISKS)
@examples(30)
@given(data=st.data())
def test_no_tree_is_better_where_leaf_limits_bind(risk, data):
    problem, alpha = data.draw(searches(risk, limits={}))
    name = data.draw(st.sampled_from(list(LEAF_LIMITS)))
    tight = {"min_samples_leaf": [2, 3, 4], "min_samples_split": [4, 7]}
    limit = data.draw(st.sampled_from(tight.get(name, [0.1, 0.15, 0.25])))
    assert_proves_best(problem.with_params(**{name: limit}), alpha)


@pytest.mark.parametrize("risk", RISKS)
@examples(30)
@given(data=st.data())
def test_what_is_called_optimal_is_so_under_extreme_numbers(risk, data):
    parts = {"weights": ANY_WEIGHTS, "targets": SQUARABLE_TARGETS}
    problem, alpha = data.draw(searches(risk, **parts))
    tree = problem.with_params(ccp_alpha=alpha).fit()
    assume(tree.is_optimal_)
    assert_is_best(problem, alpha, tree, slack=Fraction(1, 10**5))


@examples(30)
@given(st.sampled_from(list(RISKS)).flatmap(searches))
def test_threads_do_not_change_the_tree(search):
    problem, alpha = search
    alone = problem.with_params(ccp_alpha=alpha, n_jobs=1).fit()
    with searching_by("threaded"):
        shared = problem.with_params(ccp_alpha=alpha, n_jobs=3).fit()
    assert_identical(shared, alone)
