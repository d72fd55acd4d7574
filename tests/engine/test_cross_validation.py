"""The cross-validated table is what a refit for every fold and every alpha gives."""

import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    ShuffleSplit,
    TimeSeriesSplit,
)

from budget import combinations, examples
from compare import assert_close, assert_identical
from large_problems import TARGETS, large_level_problem
from problem_options import prunable_problems
from problems import Problem, can_be_fitted
from row_losses import brier_scores, row_losses, weights_and_prior_factors
from strategies import STRATEGIES, searching_by


def held_out_losses(problem, folds, alpha):
    """The rows tested, and the loss of each under a tree fitted without its fold."""
    classes = np.unique(problem.y)
    for train, test in folds:
        model = problem.with_rows(train).with_params(ccp_alpha=alpha).fit()
        X, y = problem.X[test], problem.y[test]
        if is_scored_by_brier(problem):
            yield test, brier_scores(model, X, y)
        else:
            yield test, row_losses(problem.params, classes, y, model.predict(X))


def is_scored_by_brier(problem):
    weighs_mistakes = problem.params.get("prune_on") == "error"
    return problem.classifies and not (
        weighs_mistakes or "loss_matrix" in problem.params
    )


def root_error(problem):
    # The Brier score of a node's own rows is its Gini impurity.
    risk = (
        {"criterion": "gini"} if is_scored_by_brier(problem) else {"prune_on": "error"}
    )
    grower = problem.with_params(**risk).reference_grower()
    return float(grower.cost(grower.rows))


def by_refitting(problem, folds, alphas):
    """`cv_error` and `cv_std` for each row of a table."""
    root_cost = root_error(problem)
    weights, factors = weights_and_prior_factors(problem)
    for alpha in [sys.float_info.max, *np.sqrt(alphas[1:]) * np.sqrt(alphas[:-1])]:
        by_fold = zip(*held_out_losses(problem, folds, alpha), strict=True)
        rows, losses = map(np.concatenate, by_fold)
        shares = weights[rows] / weights[rows].sum()
        errors = losses * factors[rows] / root_cost
        mean = shares @ errors
        yield mean, np.linalg.norm(shares * (errors - mean))


def assert_as_by_refitting(problem, model, folds):
    table, unvalidated = model.pruning_table_, problem.fit().pruning_table_
    assert list(table) == [*unvalidated, "cv_error", "cv_std"]
    for name, column in unvalidated.items():
        assert_close(table[name], column, name)

    errors, stds = np.transpose(list(by_refitting(problem, folds, table["alpha"])))
    assert_allclose(table["cv_error"], errors, rtol=1e-7, atol=1e-9)
    assert_allclose(table["cv_std"], stds, rtol=1e-7, atol=1e-7)

    def smallest_within(limit):
        return np.argmax(errors <= limit * (1 + 1e-10))

    chosen = smallest_within(errors.min())
    if model.ccp_alpha == "cv-1se":
        chosen = smallest_within(errors[chosen] + stds[chosen])
    if table["n_leaves"][0] == 1:
        assert model.ccp_alpha_ == table["alpha"][chosen]
    else:
        # No split gains anything, so the root has no row of its own.
        assert model.get_n_leaves() == 1
    assert_identical(model, problem.with_params(ccp_alpha=model.ccp_alpha_).fit())


def can_stand_in_for(problem, part):
    """Whether the same parameters mean the same on a part of the rows."""
    by_position = {"priors", "loss_matrix"} & set(problem.params)
    is_whole = not by_position or set(part.y) == set(problem.y)
    return is_whole and can_be_fitted(part)


@examples(30)
@given(
    prunable_problems(),
    st.sampled_from(["cv", "cv-1se"]),
    st.sampled_from(list(STRATEGIES)),
)
def test_small_problems(problem, rule, strategy):
    assume(len(problem.y) > 5 and root_error(problem))
    folds = list(KFold(3, shuffle=True, random_state=0).split(problem.X))
    assume(all(can_stand_in_for(problem, problem.with_rows(t)) for t, _ in folds))
    with searching_by(strategy):
        model = problem.with_params(ccp_alpha=rule, cv=folds).fit()
    assert_as_by_refitting(problem, model, folds)


SPLITTERS = [
    GroupKFold(3),
    TimeSeriesSplit(3, gap=10),
    ShuffleSplit(3, test_size=0.5, train_size=0.3, random_state=0),
    LeaveOneGroupOut(),
]


@pytest.mark.parametrize(
    ("target", "splitter", "missing"),
    combinations(TARGETS, SPLITTERS, ["learn", "surrogate", "learn"]),
    ids=lambda choice: str(choice).partition("(")[0],
)
def test_splitters_with_settings_that_depend_on_the_fold(target, splitter, missing):
    problem = large_level_problem(target).with_rows(slice(400))
    problem = problem.with_data(sample_weight=np.arange(400) % 5 / 2).with_params(
        missing=missing,
        min_samples_leaf=0.05,
        min_samples_split=0.2,
        min_weight_fraction_leaf=0.04,
        min_impurity_decrease=1e-3,
        **{"class_weight": "balanced"} if problem.classifies else {},
    )
    groups = np.arange(400) ** 2 // 7 % 4 if "Group" in str(splitter) else None
    model = problem.with_params(ccp_alpha="cv-1se", cv=splitter).estimator()
    problem.pass_data_to(partial(model.fit, groups=groups))
    folds = list(splitter.split(problem.X, problem.y, groups))
    assert_as_by_refitting(problem, model, folds)


@pytest.mark.parametrize("growth", [{}, {"splitter": "random"}, {"max_features": 2}])
def test_folds_large_enough_to_be_binned_and_random_trees(growth):
    problem = large_level_problem("two_classes").with_rows(slice(6_000))
    problem = problem.with_params(max_depth=2, random_state=3, **growth)
    folds = list(KFold(2).split(problem.X))
    model = problem.with_params(ccp_alpha="cv", cv=folds).fit()
    assert_as_by_refitting(problem, model, folds)


def test_threads_and_the_scale_of_the_weights_do_not_change_the_table():
    problem = large_level_problem("counts").with_rows(slice(2_000))
    problem = problem.with_params(ccp_alpha="cv", cv=4, max_depth=5)
    tables = [
        variant.fit().pruning_table_
        for variant in (
            problem.with_params(n_jobs=1),
            problem.with_params(n_jobs=3),
            problem.with_data(sample_weight=np.full(2_000, 0.3)),
        )
    ]
    for name, column in tables[0].items():
        assert_array_equal(tables[1][name], column)
        assert_allclose(tables[2][name], column, rtol=1e-9)


@pytest.mark.parametrize("step", [1e3, 1e5, 1e8])
def test_small_errors_keep_their_digits_beside_those_of_the_root(step):
    rng = np.random.default_rng(0)
    X = rng.integers(8, size=(200, 1))
    y = step * (X[:, 0] > 3) + X[:, 0] % 4 + rng.normal(size=200)
    problem = Problem(X, y, params={"criterion": "squared_error"})
    folds = list(KFold(3).split(X))
    model = problem.with_params(ccp_alpha="cv", cv=folds).fit()
    table = model.pruning_table_
    errors, stds = np.transpose(list(by_refitting(problem, folds, table["alpha"])))
    assert_allclose(table["cv_error"], errors, rtol=1e-6)
    assert_allclose(table["cv_std"], stds, rtol=1e-6)
    assert model.get_n_leaves() == table["n_leaves"][errors.argmin()]
