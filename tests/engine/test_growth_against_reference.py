"""Under every search strategy, cartrs grows the reference's tree."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from budget import examples
from compare import assert_every_strategy_matches, assert_predicts_as_reference
from problems import CRITERIA, SQUARABLE_TARGETS, VARIANTS, problems


def rows_around_thresholds(X, tree):
    """Training rows with one value moved onto a threshold, beside it, or far off."""
    rows = [X[0]]
    for fork in tree.forks():
        cut = X.dtype.type(fork.split.question.threshold)
        far = np.array([-np.inf, np.inf], X.dtype)
        with np.errstate(over="ignore"):
            beside = np.nextafter(cut, far)
        for value in (cut, *beside, *far, np.nan):
            row = np.array(fork.rows[0].x)
            row[fork.split.feature] = value
            rows.append(row)
    return np.array(rows, X.dtype)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("criterion", CRITERIA)
@examples(25)
@given(data=st.data())
def test_tree_with_any_settings(criterion, variant, data):
    assert_every_strategy_matches(data.draw(problems([criterion], [variant])))


@examples(60)
@given(problems(always_weighted=True))
def test_weighted_tree(problem):
    assert_every_strategy_matches(problem)


@examples(50)
@given(problems(), st.integers(3, 12))
def test_best_first_tree(problem, n_leaves):
    assert_every_strategy_matches(problem.with_params(max_leaf_nodes=n_leaves))


@examples(25)
@given(problems(targets=SQUARABLE_TARGETS), st.sampled_from([1.0, 1 + 1e-6]), st.data())
def test_min_impurity_decrease_at_or_just_over_a_gain(problem, excess, data):
    gains = [float(fork.gain) for fork in problem.reference_tree().forks()]
    assume(gains)
    limit = data.draw(st.sampled_from(gains)) * excess
    assert_every_strategy_matches(problem.with_params(min_impurity_decrease=limit))


@examples(40)
@given(problems())
def test_predictions_on_training_and_unseen_rows(problem):
    tree, model = problem.reference_tree(), problem.fit()
    assert_predicts_as_reference(model, tree, problem.X)
    # A float64 row can fall between two values that a float32 fit saw as adjacent.
    for dtype in (problem.X.dtype, np.float64):
        unseen = rows_around_thresholds(problem.X.astype(dtype), tree)
        assert_predicts_as_reference(model, tree, unseen)
        assert_predicts_as_reference(model, tree, np.asfortranarray(unseen))
