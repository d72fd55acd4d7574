"""cartrs grows scikit-learn's tree wherever the best split is unique."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree as sklearn_tree

import reference
from budget import examples
from large_problems import SINGLE_NUMBER_TARGETS, TARGETS, large_problem
from problems import (
    CRITERIA,
    PLAIN_WEIGHTS,
    ROW_LIMITS,
    WHOLE_TARGETS,
    plain_features,
    problems,
)

# The other limits are left to the large problems: in small ones they turn on ties, or
# on scikit-learn's rounding.
LIMITS = ROW_LIMITS | {"max_depth": st.integers(1, 5)}
SHARED_CRITERIA = [criterion for criterion in CRITERIA if criterion != "quantile"]
SHARED_TARGETS = [target for target in TARGETS if target != "quantiles"]


def children(tree, number):
    return tree.children_left[number], tree.children_right[number]


def assert_same_node(ours, our_number, theirs, their_number):
    for name in ("n_node_samples", "weighted_n_node_samples", "impurity", "value"):
        expected = getattr(theirs, name)[their_number]
        assert_allclose(getattr(ours, name)[our_number], expected, atol=1e-9)


@pytest.mark.parametrize("criterion", SHARED_CRITERIA)
@examples(20)
@given(data=st.data())
def test_small_trees_agree_down_to_their_first_ties(criterion, data):
    problem = data.draw(
        problems(
            [criterion],
            # It has no slack for constraints, so there rounding settles equal values.
            variants=["plain", "several_outputs"],
            features=plain_features,
            targets=WHOLE_TARGETS,
            weights=PLAIN_WEIGHTS,
            limits=LIMITS,
            weigh_classes=False,
        )
    )
    if problem.sample_weight is not None:
        # scikit-learn counts rows of zero weight towards fractional limits.
        problem = problem.with_rows(problem.sample_weight > 0)
    ours = problem.fit().tree_
    theirs = problem.with_params(random_state=0).fit(sklearn_tree).tree_

    pending = [(problem.reference_tree(), 0, 0)]
    while pending:
        node, our_number, their_number = pending.pop()
        assert_same_node(ours, our_number, theirs, their_number)
        # A zero gain ties with not splitting: rounding can make scikit-learn stop.
        if node.children and min(node.lead, node.gain) > 1e-6 * node.risk:
            shared = ["feature", "threshold"]
            # For a missing value that it never met, scikit-learn ignores weights.
            if reference.meets_missing(node.rows, node.split.feature):
                shared.append("missing_go_to_left")
            for name in shared:
                expected = getattr(theirs, name)[their_number]
                assert getattr(ours, name)[our_number] == expected
            below = children(ours, our_number), children(theirs, their_number)
            pending += zip(node.children, *below, strict=True)


def tieless_problem(target, n_rows):
    """Random weights and large leaves leave no ties."""
    rng = np.random.default_rng(0)
    problem = large_problem("gaussian", target).with_rows(slice(n_rows))
    return problem.with_params(min_samples_leaf=50, random_state=0).with_data(
        X=np.where(rng.random(problem.X.shape) < [0, 0, 0.1, 0.4], np.nan, problem.X),
        y=problem.y - problem.y.min(),
        # Their sums are exact, or scikit-learn would miss that a Poisson rate is zero.
        sample_weight=rng.integers(2**19, 2**21, n_rows) / 2**20,
    )


def assert_trees_agree(problem):
    ours, theirs = problem.fit(), problem.fit(sklearn_tree)
    assert ours.get_n_leaves() > 2
    # Sorted, because scikit-learn numbers best-first nodes in the order it made them.
    for name in ("feature", "threshold", "n_node_samples"):
        arrays = getattr(ours.tree_, name), getattr(theirs.tree_, name)
        assert_array_equal(*map(np.sort, arrays), name)
    assert_allclose(ours.predict(problem.X), theirs.predict(problem.X))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize("target", SHARED_TARGETS)
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 4},
        {"max_leaf_nodes": 20},
        {"min_weight_fraction_leaf": 0.04},
        {"min_impurity_decrease": 0.001},
        {"max_depth": 5, "ccp_alpha": 0.001},
    ],
    ids="-".join,
)
def test_large_trees_agree(target, limits):
    assert_trees_agree(tieless_problem(target, 3_000).with_params(**limits))


@pytest.mark.parametrize(
    "target", [t for t in SHARED_TARGETS if t in SINGLE_NUMBER_TARGETS]
)
def test_constrained_trees_agree(target):
    problem = tieless_problem(target, 6_000)
    assert_trees_agree(problem.with_params(max_depth=5, monotonic_cst=[-1, 1, 0, 0]))


@pytest.mark.parametrize(
    "target", ["medians", "two_labels", "two_means", "two_medians"]
)
def test_trees_agree_on_more_rows_than_16_bits_count(target):
    assert_trees_agree(tieless_problem(target, 72_000).with_params(max_depth=2))
