"""What must not change a tree, on inputs that reach the engine's real tuning."""

from itertools import product

import numpy as np
import pytest

from budget import combinations
from compare import (
    assert_as_a_full_scan,
    assert_equivalent,
    assert_identical,
    assert_same_splits,
)
from large_problems import (
    BINNED_TARGETS,
    SINGLE_NUMBER_TARGETS,
    TABLES,
    TARGETS,
    large_level_problem,
    large_problem,
)

# In orders of magnitude.
WEIGHT_SPANS = [0, 2, 30]
GROWTH = [
    # Not unlimited: very uneven weights make chains thousands of nodes deep.
    {"max_depth": 20},
    {"max_features": 0.5, "random_state": 7},
    {"max_leaf_nodes": 40},
    {"splitter": "random", "random_state": 7},
]


def deep_problem(table, target, span=0):
    return deep(large_problem(table, target), span)


def deep(problem, span):
    # Deep enough to hand over from binned nodes to presorted subtrees.
    problem = problem.with_params(max_depth=9)
    exponents = np.random.default_rng(2).uniform(0, span, len(problem.y))
    return problem.with_data(sample_weight=10**exponents if span else None)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize(
    ("table", "target", "span_and_growth"),
    combinations(TABLES, TARGETS, list(product(WEIGHT_SPANS, GROWTH))),
    ids=str,
)
def test_threads_row_order_and_memory_order(table, target, span_and_growth, rng):
    span, growth = span_and_growth
    problem = deep_problem(table, target, span).with_params(**growth)
    shuffled = problem.with_rows(rng.permutation(len(problem.y)))
    rearranged = shuffled.with_data(X=np.asfortranarray(shuffled.X))
    assert_identical(
        problem.with_params(n_jobs=1).fit(), rearranged.with_params(n_jobs=3).fit()
    )


@pytest.mark.parametrize(
    ("target", "missing", "span", "growth"),
    combinations(TARGETS, ["surrogate", "learn"], WEIGHT_SPANS, [{}, *GROWTH]),
    ids=str,
)
def test_threads_and_row_order_with_levels(target, missing, span, growth, rng):
    problem = deep(large_level_problem(target).with_rows(slice(8_000)), span)
    problem = problem.with_params(missing=missing, **growth | {"max_depth": 5})
    shuffled = problem.with_rows(rng.permutation(len(problem.y)))
    assert_identical(
        problem.with_params(n_jobs=1).fit(), shuffled.with_params(n_jobs=3).fit()
    )


@pytest.mark.parametrize("span", WEIGHT_SPANS)
@pytest.mark.parametrize(("table", "target"), combinations(TABLES, BINNED_TARGETS))
def test_bounds_discard_no_split_that_a_full_scan_would_choose(table, target, span):
    assert_as_a_full_scan(deep_problem(table, target, span))


@pytest.mark.parametrize(
    ("target", "missing", "span", "min_level_count"),
    combinations(BINNED_TARGETS, ["surrogate", "learn"], [0, 0, 2], ["auto", 1, 30]),
)
def test_bins_change_no_subset_or_surrogate(target, missing, span, min_level_count):
    problem = deep(large_level_problem(target), span).with_params(max_depth=5)
    assert_as_a_full_scan(
        problem.with_params(missing=missing, min_level_count=min_level_count)
    )


@pytest.mark.parametrize(
    ("table", "target", "span"),
    combinations(TABLES, BINNED_TARGETS[::-1], WEIGHT_SPANS),
)
def test_bounds_respect_leaf_limits(table, target, span):
    limits = {"min_samples_leaf": 0.03, "min_weight_fraction_leaf": 0.03}
    assert_as_a_full_scan(deep_problem(table, target, span).with_params(**limits))


@pytest.mark.parametrize(
    ("table", "target", "span"),
    combinations(
        TABLES, [t for t in BINNED_TARGETS if t in SINGLE_NUMBER_TARGETS], [0, 2]
    ),
)
def test_bounds_respect_monotonic_constraints(table, target, span):
    problem = deep_problem(table, target, span)
    directions = np.resize([-1, 1, 0], problem.X.shape[1])
    assert_as_a_full_scan(problem.with_params(monotonic_cst=directions))


@pytest.mark.parametrize(("table", "target"), combinations(TABLES, TARGETS))
def test_repeating_and_dropping_rows_in_place_of_whole_weights(table, target, rng):
    problem = deep_problem(table, target)
    counts = rng.integers(3, size=len(problem.y))
    repeated = problem.with_rows(np.arange(len(counts)).repeat(counts))
    assert_equivalent(problem.with_data(sample_weight=counts).fit(), repeated.fit())


@pytest.mark.parametrize(("table", "target"), combinations([*TABLES][::-1], TARGETS))
def test_scaling_the_weights(table, target):
    problem = deep_problem(table, target)
    scaled = problem.with_data(sample_weight=np.full(len(problem.y), 0.3))
    assert_same_splits(problem.fit(), scaled.fit())


@pytest.mark.parametrize(
    ("table", "target"), combinations(TABLES, ["skewed_numbers", "medians"])
)
def test_scaling_and_shifting_the_target(table, target):
    problem = deep_problem(table, target)
    whole = np.round(8 * problem.y)
    model = problem.with_data(y=whole).fit()
    for y in (whole + 1e15, (whole - whole.min()) * -1e-90):
        assert_same_splits(model, problem.with_data(y=y).fit())
