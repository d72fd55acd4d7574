"""What must not change a tree, on inputs that reach the engine's real tuning."""

from itertools import product

import numpy as np
import pytest

from compare import assert_equivalent, assert_identical, assert_same_splits
from large_problems import TABLES, TARGETS, large_problem
from strategies import searching_by


@pytest.fixture(scope="module", params=list(product(TABLES, TARGETS)), ids="-".join)
def problem(request):
    # Deep enough to hand over from binned nodes to presorted subtrees.
    return large_problem(*request.param).with_params(max_depth=9)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(params=[0, 2, 30], ids="weights_span_1e{}".format)
def maybe_weighted(request, problem, rng):
    if request.param == 0:
        return problem
    exponents = rng.uniform(0, request.param, len(problem.y))
    return problem.with_data(sample_weight=10**exponents)


@pytest.mark.parametrize(
    "settings",
    [
        # Not unlimited: very uneven weights make chains thousands of nodes deep.
        {"max_depth": 30},
        {"max_features": 0.5, "random_state": 7},
        {"max_leaf_nodes": 40},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_threads_row_order_and_memory_order(maybe_weighted, settings, rng):
    problem = maybe_weighted.with_params(**settings)
    shuffled = problem.with_rows(rng.permutation(len(problem.y)))
    rearranged = shuffled.with_data(X=np.asfortranarray(shuffled.X))
    assert_identical(
        problem.with_params(n_jobs=1).fit(), rearranged.with_params(n_jobs=3).fit()
    )


def test_bounds_discard_no_split_that_a_full_scan_would_choose(maybe_weighted):
    with searching_by("presorted"):
        scanned = maybe_weighted.fit()
    assert_equivalent(maybe_weighted.fit(), scanned)


def test_bounds_respect_leaf_limits(maybe_weighted):
    problem = maybe_weighted.with_params(
        min_samples_leaf=0.03, min_weight_fraction_leaf=0.03
    )
    with searching_by("presorted"):
        scanned = problem.fit()
    assert_equivalent(problem.fit(), scanned)


def test_repeating_and_dropping_rows_in_place_of_whole_weights(problem, rng):
    counts = rng.integers(3, size=len(problem.y))
    repeated = problem.with_rows(np.arange(len(counts)).repeat(counts))
    assert_equivalent(problem.with_data(sample_weight=counts).fit(), repeated.fit())


def test_scaling_the_weights(problem):
    scaled = problem.with_data(sample_weight=np.full(len(problem.y), 0.3))
    assert_same_splits(problem.fit(), scaled.fit())


@pytest.mark.parametrize("table", TABLES)
def test_scaling_and_shifting_the_target(table):
    problem = large_problem(table, "skewed_numbers").with_params(max_depth=9)
    whole = np.round(8 * problem.y)
    model = problem.with_data(y=whole).fit()
    for y in (whole + 1e15, (whole - 8e6) * -1e-90):
        assert_same_splits(model, problem.with_data(y=y).fit())
