"""What must not change a tree, on small inputs under every search strategy."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from budget import examples
from compare import (
    assert_close,
    assert_equivalent,
    assert_identical,
    assert_same_splits,
    assert_same_tree,
)
from problems import (
    GAIN_LIMITS,
    PLAIN_WEIGHTS,
    REGRESSION,
    ROW_LIMITS,
    SHAPE_LIMITS,
    WHOLE_TARGETS,
    WHOLE_WEIGHTS,
    plain_features,
    problems,
    seeded_problems,
    seeds,
)
from strategies import STRATEGIES, searching_by

SIGNED = [criterion for criterion in REGRESSION if criterion != "poisson"]
scales = st.sampled_from([0.3, 1 / 3, 7.0, 1e-9, 1e12, 1e-120, 1e120])


def whole_target_problems(**parts):
    """Whole targets stay exact when shifted, and their ties survive scaling."""
    limits = ROW_LIMITS | SHAPE_LIMITS
    return seeded_problems(targets=WHOLE_TARGETS, limits=limits, **parts)


def fits_under_every_strategy(*variants):
    for strategy in STRATEGIES:
        with searching_by(strategy):
            models = [problem.fit() for problem in variants]
        yield models


@examples(30)
@given(seeded_problems())
def test_search_strategy(problem):
    (first,), *others = fits_under_every_strategy(problem)
    for (other,) in others:
        assert_same_splits(other, first)


@examples(30)
@given(seeded_problems(), st.integers(2, 4))
def test_thread_count(problem, n_jobs):
    variants = (problem.with_params(n_jobs=n) for n in (1, n_jobs))
    for models in fits_under_every_strategy(*variants):
        assert_identical(*models)


@examples(30)
@given(seeded_problems(), st.data())
def test_row_order(problem, data):
    shuffled = problem.with_rows(data.draw(st.permutations(range(len(problem.y)))))
    for models in fits_under_every_strategy(problem, shuffled):
        assert_identical(*models)


@examples(30)
@given(seeded_problems())
def test_memory_order(problem):
    by_column = problem.with_data(X=np.asfortranarray(problem.X))
    for models in fits_under_every_strategy(problem, by_column):
        assert_identical(*models)


@examples(30)
@given(problems(), seeds)
def test_random_state_when_every_feature_is_searched(problem, seed):
    assert_identical(problem.fit(), problem.with_params(random_state=seed).fit())


@examples(30)
@given(
    seeded_problems(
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


@examples(30)
@given(seeded_problems(always_weighted=True), st.data())
def test_adding_rows_of_zero_weight(problem, data):
    # If these rows counted, they would move ranges, midpoints and missing sides.
    order = data.draw(st.permutations(range(len(problem.y))))
    with np.errstate(over="ignore"):
        extra = problem.X[order] * 1.5
    padded = problem.with_data(
        X=np.concatenate([extra, problem.X]),
        y=np.concatenate([problem.y, problem.y]),
        sample_weight=np.concatenate([np.zeros(len(order)), problem.sample_weight]),
    )
    for models in fits_under_every_strategy(problem, padded):
        assert_same_tree(*models)


@examples(30)
@given(seeded_problems(always_weighted=True), scales)
def test_scaling_the_weights(problem, scale):
    scaled = problem.with_data(sample_weight=problem.sample_weight * scale)
    for models in fits_under_every_strategy(problem, scaled):
        assert_same_splits(*models)


@examples(30)
@given(whole_target_problems(criteria=REGRESSION), scales)
def test_scaling_the_target(problem, scale):
    power = 2 if problem.params["criterion"] == "squared_error" else 1
    scaled = problem.with_data(y=problem.y * scale)
    for model, other in fits_under_every_strategy(problem, scaled):
        assert_same_splits(model, other)
        assert_close(other.tree_.impurity, model.tree_.impurity * scale**power)


@examples(30)
@given(whole_target_problems(criteria=SIGNED, weights=PLAIN_WEIGHTS))
def test_negating_the_target(problem):
    mirrored = problem.with_data(y=-problem.y)
    if "quantile" in problem.params:
        mirrored = mirrored.with_params(quantile=1 - problem.params["quantile"])
    if directions := problem.params.get("monotonic_cst"):
        mirrored = mirrored.with_params(monotonic_cst=[-sign for sign in directions])
    for model, other in fits_under_every_strategy(problem, mirrored):
        assert_same_splits(model, other)
        assert_allclose(other.tree_.value, -model.tree_.value, atol=1e-12)


@examples(30)
@given(seeded_problems(variants=["several_outputs"], weigh_classes=False))
def test_order_of_the_outputs(problem):
    reversed_outputs = problem.with_data(y=problem.y[:, ::-1])
    for model, other in fits_under_every_strategy(problem, reversed_outputs):
        assert_same_splits(model, other)
        assert_close(other.tree_.impurity, model.tree_.impurity)


@examples(30)
@given(problems(criteria=["gini"], variants=["plain", "monotonic"]), st.data())
def test_writing_the_labels_as_digits(problem, data):
    # Text that looks like a number must still find its own class weight.
    factors = {label: data.draw(st.integers(1, 9)) for label in problem.y.tolist()}
    written = problem.with_data(y=np.char.mod("%02d", problem.y)).with_params(
        class_weight={f"{label:02d}": factor for label, factor in factors.items()}
    )
    assert_identical(problem.with_params(class_weight=factors).fit(), written.fit())


@examples(30)
@given(seeded_problems(variants=["plain"]))
def test_constraints_that_are_all_zero(problem):
    free = problem.with_params(monotonic_cst=[0] * problem.X.shape[1])
    # Even zeros are refused for more than two classes.
    assume(not problem.classifies or len(set(problem.y)) <= 2)
    for models in fits_under_every_strategy(problem, free):
        assert_same_tree(*models)


@examples(30)
@given(
    whole_target_problems(criteria=SIGNED),
    st.sampled_from([0.5, 1e8, -1e12, 2.0**52]),
)
def test_shifting_the_target(problem, shift):
    if "monotonic_cst" in problem.params:
        # Below the root there are bounds, which are rounded as the targets are.
        problem = problem.with_params(max_depth=1)
    shifted = problem.with_data(y=problem.y + shift)
    for model, other in fits_under_every_strategy(problem, shifted):
        assert_same_splits(model, other)
        assert_close(other.tree_.impurity, model.tree_.impurity)


@examples(30)
@given(problems(features=plain_features), scales, st.sampled_from([0, 1, 2**40]))
def test_changing_the_units_of_a_feature(problem, scale, shift):
    X = problem.X.astype(np.float64)
    # Never both at once: the rounding would be enough to break tied margins.
    X[:, 0] = X[:, 0] + shift if shift else X[:, 0] * scale
    for model, other in fits_under_every_strategy(problem, problem.with_data(X=X)):
        assert model.tree_.feature.tolist() == other.tree_.feature.tolist()
        assert model.apply(problem.X).tolist() == other.apply(X).tolist()
