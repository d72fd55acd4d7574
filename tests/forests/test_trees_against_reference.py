"""Given its counts and its draws, each tree of a forest is the reference's."""

import numpy as np
import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st

import reference
from budget import examples
from cartrs._fit._growth import count_features
from compare import (
    assert_matches_reference,
    assert_values_match,
    outline,
    reference_outline,
)
from problem_options import costly_problems, moderate_problems, tables_of_any_kind
from problems import (
    CRITERIA,
    VARIANTS,
    plain_features,
    problems,
    rejecting_ambiguity,
    seeds,
)
from strategies import STRATEGIES, searching_by

forest_settings = st.fixed_dictionaries(
    {
        "random_state": seeds,
        "max_features": st.sampled_from([1, 2, "sqrt", None]),
        "bootstrap": st.sampled_from([True, True, False]),
    }
)


def sample_of(problem, forest, drawn):
    """The rows of one tree, as the reference weighs them."""
    if not forest.bootstrap:
        return problem.reference_rows()
    counts = np.bincount(drawn, minlength=len(problem.y))
    balance = "balanced" if forest.class_weight == "balanced_subsample" else None
    data = problem.X, problem.y, counts
    return reference.weighted_rows(*data, problem.classifies, balance)


def has_few_digits_of_spread(problem):
    spread = problem.y.max(axis=0) / 2 - problem.y.min(axis=0) / 2
    return np.any(
        (spread > 0) & (spread < 1e10 * np.spacing(abs(problem.y).max(axis=0)))
    )


def assert_same_splits_and_leaves(model, tree):
    """A split's figures are summed from its leaves' values, which are rounded."""
    assert outline(model) == reference_outline(tree)
    values = model.tree_.value[model.tree_.children_left < 0]
    assert_values_match(model, values, tree.leaves(), tree)


def assert_trees_match(problem, settings, family="RandomForest"):
    planned = problem.with_params(n_estimators=2, **settings)
    n_drawn = count_features(settings["max_features"], problem.X.shape[1])
    splitter = "random" if family == "ExtraTrees" else "best"
    forest, expected = planned.fit(family=family), []
    for tree, drawn in zip(forest, forest.estimators_samples_, strict=True):
        grower = problem.reference_grower(reference.ForestGrower)
        rows = sample_of(problem, forest, drawn)
        assume(grower.has_a_value(rows))
        with rejecting_ambiguity():
            expected.append(grower.tree(rows, tree.random_state, n_drawn, splitter))
    is_rounded = not problem.classifies and has_few_digits_of_spread(problem)
    check = assert_same_splits_and_leaves if is_rounded else assert_matches_reference
    for strategy in STRATEGIES:
        note(f"searching by {strategy}")
        with searching_by(strategy):
            for pair in zip(planned.fit(family=family), expected, strict=True):
                check(*pair)


@pytest.mark.parametrize("criterion", CRITERIA)
@examples(20)
@given(data=st.data())
def test_any_criterion_values_and_limits(criterion, data):
    problem = data.draw(problems([criterion], VARIANTS))
    assert_trees_match(problem, data.draw(forest_settings))


@examples(50)
@given(problems(["gini", "squared_error"], ["plain"]), forest_settings)
def test_the_usual_case(problem, settings):
    assert_trees_match(problem.with_data(sample_weight=None), settings)


@examples(30)
@given(tables_of_any_kind() | costly_problems(), forest_settings)
def test_levels_surrogates_and_costs(problem, settings):
    assert_trees_match(problem, settings)


@examples(15)
@given(moderate_problems(criteria=["gini"], weigh_classes=False), forest_settings)
def test_samples_that_are_each_balanced(problem, settings):
    balanced = {"class_weight": "balanced_subsample", "bootstrap": True}
    assert_trees_match(problem, settings | balanced)


@examples(40)
@given(moderate_problems(features=plain_features), forest_settings)
def test_extra_trees(problem, settings):
    assert_trees_match(problem, settings, "ExtraTrees")
