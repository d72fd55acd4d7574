"""Shrunken values follow their definition, and are the tree's values everywhere."""

import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GroupKFold, KFold

import cartrs
from budget import examples
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from compare import assert_identical
from large_problems import large_level_problem
from problem_options import prunable_problems
from problems import seeded_problems
from test_cross_validation import assert_as_by_refitting
from test_monotonic_predictions import assert_monotone

strengths = st.sampled_from([1e-30, 0.5, 7, 1e4, 1e300])


def by_definition(raw, strength):
    values = raw.value.copy()
    for parent in np.flatnonzero(raw.children_left >= 0):
        for child in (raw.children_left[parent], raw.children_right[parent]):
            step = raw.value[child] - raw.value[parent]
            values[child] = values[parent] + step / (
                1 + strength / raw.n_node_samples[parent]
            )
    return values


def test_a_worked_example():
    X, y = [[0], [1], [2], [3]], [0, 4, 20, 40]
    tree = DecisionTreeRegressor(shrinkage=4).fit(X, y)
    # From 16, half of each step below four rows, and a third of those below two.
    assert_allclose(tree.predict(X), [9 - 2 / 3, 9 + 2 / 3, 23 - 10 / 3, 23 + 10 / 3])
    assert tree.shrinkage_ == 4


@given(prunable_problems(), strengths)
def test_only_the_values_change(problem, strength):
    # Shrinkage lets other Poisson leaves grow, which test_zero_rates.py checks.
    assume(problem.params["criterion"] != "poisson" or problem.y.all())
    raw = problem.fit().model_
    shrunk = problem.with_params(shrinkage=strength).fit().model_
    expected = by_definition(raw.nodes, strength)
    rounding = 1e-12 * abs(raw.nodes.value).max()
    assert_allclose(shrunk.nodes.value, expected, rtol=0, atol=rounding)
    for name in set(raw.nodes._fields) - {"value"}:
        assert_array_equal(getattr(shrunk.nodes, name), getattr(raw.nodes, name))
    assert_array_equal(shrunk.pruning_table["alpha"], raw.pruning_table["alpha"])
    if problem.classifies:
        assert_array_equal(shrunk.class_counts, raw.class_counts)
        assert ((shrunk.nodes.value > 0) == (raw.nodes.value[0] > 0)).all()


@examples(200)
@given(seeded_problems(variants=["monotonic"]), strengths)
def test_monotonic_constraints_hold_to_the_last_bit(problem, strength):
    assert_monotone(problem.with_params(shrinkage=strength).fit(), problem.X)


@pytest.mark.parametrize("costs", [{}, {"loss_matrix": [[0, 1], [9, 0]]}])
def test_files_copies_and_explanations_use_the_shrunken_values(costs, tmp_path):
    problem = large_level_problem("two_classes").with_rows(slice(500))
    problem = problem.with_params(max_depth=5, shrinkage=30, **costs)
    tree, X = problem.fit(), problem.X
    probabilities = tree.predict_proba(X)
    assert_array_equal(tree.tree_.value[tree.apply(X), 0], probabilities)

    tree.save(tmp_path / "tree.json")
    for copy in cartrs.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(tree)):
        assert_array_equal(copy.predict_proba(X), probabilities)
    assert cartrs.load(tmp_path / "tree.json").shrinkage == 30

    assert_allclose(tree.expected_value_, np.bincount(problem.y) / 500)
    explained = tree.expected_value_ + tree.shap_values(X).sum(axis=1)
    assert_allclose(explained, probabilities)
    for rule in cartrs.export_rules(tree):
        shares = list(rule["probabilities"].values())
        assert_array_equal(shares, tree.tree_.value[rule["leaf"], 0])
        assert sum(rule["counts"].values()) == tree.tree_.n_node_samples[rule["leaf"]]

    pruned = tree.prune(n_leaves=6)
    assert_identical(pruned, problem.with_params(ccp_alpha=pruned.ccp_alpha).fit())


def noisy_problem(target):
    problem = large_level_problem(target).with_rows(slice(150))
    return problem.with_params(max_depth=4), list(KFold(3).split(problem.X))


@pytest.mark.parametrize("target", ["two_classes", "counts"])
def test_both_are_chosen_together(target):
    problem, folds = noisy_problem(target)
    both = problem.with_params(shrinkage="cv", ccp_alpha="cv", cv=folds).fit()
    assert_as_by_refitting(problem.with_params(shrinkage=both.shrinkage_), both, folds)

    def least_error(strength):
        tree = problem.with_params(shrinkage=strength, ccp_alpha="cv", cv=folds).fit()
        return tree.pruning_table_["cv_error"].min()

    assert both.shrinkage_ == min(2.0 ** np.arange(-6, 12), key=least_error)


@pytest.mark.parametrize("alpha", [0, 0.01])
def test_the_strength_is_chosen_for_the_given_alpha(alpha):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 3))
    y, groups = X[:, 0] + random.normal(size=200), np.arange(200) % 7

    def error(strength):
        tree = DecisionTreeRegressor(shrinkage=strength, ccp_alpha=alpha)
        return sum(
            ((tree.fit(X[train], y[train]).predict(X[test]) - y[test]) ** 2).sum()
            for train, test in GroupKFold(3).split(X, y, groups)
        )

    tree = DecisionTreeRegressor(shrinkage="cv", ccp_alpha=alpha, cv=GroupKFold(3))
    tree.fit(X, y, groups=groups)
    assert tree.shrinkage_ == min(2.0 ** np.arange(-6, 12), key=error)
    assert tree.ccp_alpha_ == alpha
    given = DecisionTreeRegressor(shrinkage=tree.shrinkage_, ccp_alpha=alpha)
    assert_identical(tree, given.fit(X, y))


def test_cross_validation_leaves_no_probability_zero_even_without_noise():
    X = np.arange(100)[:, None] // 50
    tree = DecisionTreeClassifier(shrinkage="cv").fit(X, X[:, 0])
    assert 0 < tree.predict_proba(X).min() < 1e-3


@pytest.mark.parametrize("strength", [-1, np.nan, np.inf, "cv-1se", None])
def test_a_bad_strength_is_refused_by_name(strength):
    with pytest.raises(ValueError, match="'shrinkage' parameter"):
        DecisionTreeRegressor(shrinkage=strength).fit([[0], [1]], [0, 1])
