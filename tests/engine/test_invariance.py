"""What must not change a tree, on small inputs under every search strategy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from compare import (
    assert_close,
    assert_equivalent,
    assert_identical,
    assert_same_splits,
)
from problems import (
    CRITERIA,
    GAIN_LIMITS,
    ROW_LIMITS,
    SHAPE_LIMITS,
    WHOLE_TARGETS,
    WHOLE_WEIGHTS,
    plain_features,
    problems,
)
from strategies import STRATEGIES, searching_by

# Each example runs under every strategy, so one criterion for each is enough.
criteria = st.sampled_from(CRITERIA)
feature_sampling = st.just({}) | st.fixed_dictionaries(
    {
        "max_features": st.sampled_from([1, "sqrt", 0.7]),
        "random_state": st.integers(0, 9),
    }
)
scales = st.sampled_from([0.3, 1 / 3, 7.0, 1e-9, 1e12, 1e-120, 1e120])


def any_problems(**parts):
    return criteria.flatmap(lambda criterion: problems(criterion, **parts))


def whole_target_problems():
    """Whole targets stay exact when shifted, and their ties survive scaling."""
    limits = ROW_LIMITS | SHAPE_LIMITS
    return problems("squared_error", targets=WHOLE_TARGETS, limits=limits)


def fits_under_every_strategy(*variants):
    for strategy in STRATEGIES:
        with searching_by(strategy):
            models = [problem.fit() for problem in variants]
        yield models


@given(any_problems(), feature_sampling)
def test_search_strategy(problem, sampling):
    (first,), *others = fits_under_every_strategy(problem.with_params(**sampling))
    for (other,) in others:
        assert_same_splits(other, first)


@given(any_problems(), feature_sampling, st.integers(2, 4))
def test_thread_count(problem, sampling, n_jobs):
    variants = (problem.with_params(n_jobs=n, **sampling) for n in (1, n_jobs))
    for models in fits_under_every_strategy(*variants):
        assert_identical(*models)


@given(any_problems(), feature_sampling, st.data())
def test_row_order(problem, sampling, data):
    problem = problem.with_params(**sampling)
    shuffled = problem.with_rows(data.draw(st.permutations(range(len(problem.y)))))
    for models in fits_under_every_strategy(problem, shuffled):
        assert_identical(*models)


@given(any_problems(), feature_sampling)
def test_memory_order(problem, sampling):
    problem = problem.with_params(**sampling)
    by_column = problem.with_data(X=np.asfortranarray(problem.X))
    for models in fits_under_every_strategy(problem, by_column):
        assert_identical(*models)


@given(any_problems(), st.integers(0, 2**32 - 1))
def test_random_state_when_every_feature_is_searched(problem, seed):
    assert_identical(problem.fit(), problem.with_params(random_state=seed).fit())


@given(
    any_problems(
        weights=WHOLE_WEIGHTS, always_weighted=True, limits=SHAPE_LIMITS | GAIN_LIMITS
    )
)
def test_repeating_rows_in_place_of_whole_weights(problem):
    counts = problem.sample_weight.astype(int)
    weighted = problem.with_rows(counts > 0)
    repeated = problem.with_rows(np.arange(len(counts)).repeat(counts))
    unweighted = repeated.with_data(sample_weight=None)
    for models in fits_under_every_strategy(weighted, unweighted):
        assert_equivalent(*models)


@given(any_problems(always_weighted=True), st.data())
def test_adding_rows_of_zero_weight(problem, data):
    # If these rows counted, they would move ranges, midpoints and missing sides.
    order = data.draw(st.permutations(range(len(problem.y))))
    with np.errstate(over="ignore"):
        extra = problem.X[order] * 1.5
    padded = problem.with_data(
        X=np.concatenate([extra, problem.X]),
        y=np.tile(problem.y, 2),
        sample_weight=np.concatenate([np.zeros(len(order)), problem.sample_weight]),
    )
    for model, other in fits_under_every_strategy(problem, padded):
        assert_equivalent(model, other)
        assert (
            model.tree_.n_node_samples.tolist() == other.tree_.n_node_samples.tolist()
        )


@given(any_problems(always_weighted=True), scales)
def test_scaling_the_weights(problem, scale):
    scaled = problem.with_data(sample_weight=problem.sample_weight * scale)
    for models in fits_under_every_strategy(problem, scaled):
        assert_same_splits(*models)


@given(whole_target_problems(), scales, st.sampled_from([1, -1]))
def test_scaling_the_target(problem, scale, sign):
    scaled = problem.with_data(y=problem.y * scale * sign)
    for model, other in fits_under_every_strategy(problem, scaled):
        assert_same_splits(model, other)
        assert_close(other.tree_.impurity, model.tree_.impurity * scale**2)


@given(whole_target_problems(), st.sampled_from([0.5, 1e8, -1e12, 2.0**52]))
def test_shifting_the_target(problem, shift):
    shifted = problem.with_data(y=problem.y + shift)
    for model, other in fits_under_every_strategy(problem, shifted):
        assert_same_splits(model, other)
        assert_close(other.tree_.impurity, model.tree_.impurity)


@given(any_problems(features=plain_features), scales, st.sampled_from([0, 1, 2**40]))
def test_changing_the_units_of_a_feature(problem, scale, shift):
    X = problem.X.astype(np.float64)
    # Never both at once: the rounding would be enough to break tied margins.
    X[:, 0] = X[:, 0] + shift if shift else X[:, 0] * scale
    for model, other in fits_under_every_strategy(problem, problem.with_data(X=X)):
        assert model.tree_.feature.tolist() == other.tree_.feature.tolist()
        assert model.apply(problem.X).tolist() == other.apply(X).tolist()
