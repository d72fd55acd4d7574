"""By default, identifiers do no harm and columns of few levels stay exact."""

import numpy as np
import pytest

from compare import assert_identical
from large_problems import TARGETS, large_level_problem, large_problem
from problems import Problem
from row_losses import row_losses


@pytest.mark.parametrize(("n_levels", "n_rows"), [(12, 12), (40, 80), (64, 128)])
def test_few_levels_are_searched_as_they_are(n_levels, n_rows):
    rng = np.random.default_rng(0)
    # Each level is met, and many only once.
    levels = np.r_[:n_levels, rng.integers(5, size=n_rows - n_levels)]
    params = {"criterion": "squared_error", "categorical_features": [0]}
    problem = Problem(levels[:, None], rng.normal(size=n_rows), params=params)
    model = problem.fit()
    assert_identical(model, problem.with_params(min_level_count=1).fit())
    assert model.get_n_leaves() == n_levels


def held_out_loss(problem):
    model = problem.with_rows(slice(2_000)).fit()
    test = problem.with_rows(slice(2_000, None))
    return row_losses(problem.params, None, test.y, model.predict(test.X)).mean()


@pytest.mark.parametrize("target", ["two_classes", "three_classes", "counts"])
@pytest.mark.parametrize("rows_per_label", [1, 3, 12])
def test_meaningless_labels_leave_the_held_out_loss_as_it_was(target, rows_per_label):
    without = large_problem("heavy_tails", target).with_rows(slice(4_000))
    without = without.with_params(max_depth=5, min_samples_leaf=10)
    labels = np.random.default_rng(1).permutation(4_000) // rows_per_label
    labelled = without.with_data(X=np.column_stack([labels, without.X]))
    labelled = labelled.with_params(categorical_features=[0])
    loss = held_out_loss(without)
    assert held_out_loss(labelled) < 1.03 * loss
    assert held_out_loss(labelled.with_params(min_level_count=1)) > 1.1 * loss


@pytest.mark.parametrize("target", list(TARGETS)[::3])
@pytest.mark.parametrize("min_level_count", ["auto", 4])
def test_rows_of_zero_weight_make_no_level_less_rare(target, min_level_count):
    problem = large_level_problem(target).with_rows(slice(3_000))
    problem = problem.with_params(max_depth=3, min_level_count=min_level_count)
    weights = np.arange(3_000) % 3 / 2
    weighted = problem.with_data(sample_weight=weights)
    assert_identical(weighted.fit(), weighted.with_rows(weights > 0).fit())
