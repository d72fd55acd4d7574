"""By default, levels that differ are found, and identifiers do no harm."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from compare import assert_identical, assert_matches_reference, questions_of, splits_of
from large_problems import TARGETS, large_level_problem, large_problem
from problems import CRITERIA, Problem, rejecting_ambiguity, seeds
from row_losses import row_losses
from strategies import STRATEGIES, searching_by

pytestmark = pytest.mark.filterwarnings("ignore:Column .* was ignored")


@st.composite
def many_level_problems(draw, criterion, levels_differ):
    """A few common levels among many rare ones, or many of about the same size."""
    rng = np.random.default_rng(draw(seeds))
    if levels_differ:
        levels = rng.integers(70, size=350)
        effects = rng.normal(size=70)[levels] * draw(st.sampled_from([3, 1.5]))
    else:
        levels = np.r_[rng.integers(4, size=50), rng.integers(4, 400, size=70)]
        effects = np.r_[rng.choice([-4, 0, 4], 4), np.zeros(396)][levels]
    x = rng.integers(3, size=len(levels))
    y = np.round(effects + x + rng.normal(size=len(levels)))
    if criterion in ("gini", "entropy"):
        y = np.digitize(y, draw(st.sampled_from([[1], [0, 3], [4]])))
    y = np.abs(y) + 1 if criterion == "poisson" else y
    if draw(st.integers(0, 3)) == 3:
        y = np.column_stack([y, rng.permutation(y)])
    gaps = rng.random(len(y)) < draw(st.sampled_from([0, 0.1]))
    X = np.column_stack([np.where(gaps, np.nan, levels), x * draw(st.integers(0, 1))])
    weights = rng.integers(1, 9, len(y)) / 4 if draw(st.booleans()) else None
    params = {"criterion": criterion, "categorical_features": [0], "max_depth": 3}
    return Problem(X, y, weights, params)


@pytest.mark.parametrize("criterion", CRITERIA)
@examples(6)
@given(data=st.data(), missing=st.sampled_from(["learn", "surrogate"]))
def test_the_tree_is_the_references(criterion, data, missing):
    problem = data.draw(many_level_problems(criterion, levels_differ=False))
    # Without a rival column, the reference would try every subset of 70 levels.
    problem.X[:, 1] = np.arange(len(problem.y)) % 3
    problem = problem.with_params(missing=missing)
    with searching_by(data.draw(st.sampled_from(list(STRATEGIES)))):
        assert_matches_reference(problem.fit(), problem.reference_tree())


@pytest.mark.parametrize("criterion", CRITERIA)
@examples(5)
@given(data=st.data())
def test_each_split_lists_the_levels_that_the_reference_sets_apart(criterion, data):
    problem = data.draw(many_level_problems(criterion, levels_differ=True))
    problem.X[:, 1] = np.arange(len(problem.y)) % 3
    with searching_by(data.draw(st.sampled_from(list(STRATEGIES)))):
        model = problem.fit()
    grower = problem.reference_grower()
    with rejecting_ambiguity():
        for number, node in enumerate(grower.retrace(splits_of(model)).nodes()):
            for question in questions_of(model, number):
                if question.feature == 0:
                    alone, _ = grower.columns[0].verdict(grower.evidence_in(node))
                    assert {*question.left_levels, *question.right_levels} == alone


def shops(n_shops, n_rows):
    return pd.DataFrame({"shop": np.repeat([f"s{n}" for n in range(n_shops)], n_rows)})


@pytest.mark.parametrize("params", [{}, {"class_weight": "balanced"}])
@pytest.mark.parametrize("n_shops", [65, 2_000])
def test_one_shop_that_plainly_differs_is_found(n_shops, params):
    X = shops(n_shops, 20)
    y = (np.arange(len(X)) % 20 < 4) | (X.shop == "s7")
    model = DecisionTreeClassifier(**params).fit(X, y)
    assert model.get_n_leaves() == 2
    assert model.predict_proba(pd.DataFrame({"shop": ["s7"]})).tolist() == [[0, 1]]
    assert model.model_.schema.columns[0].levels == ("s7",)
    assert f"shop: splits name 1 of its {n_shops:,} levels" in model.summary()


@pytest.mark.parametrize("criterion", ["squared_error", "poisson", "absolute_error"])
def test_one_shop_with_far_larger_amounts_is_found(criterion):
    X = shops(300, 20)
    y = np.random.default_rng(0).gamma(4, size=len(X)) + 20 * (X.shop == "s7")
    model = DecisionTreeRegressor(criterion=criterion).fit(X, y)
    assert model.model_.schema.columns[0].levels == ("s7",)


def test_levels_with_very_skewed_effects_are_told_apart():
    rng, X = np.random.default_rng(0), shops(80, 6)
    means = np.repeat(rng.lognormal(size=80), 6)
    y = means * rng.lognormal(sigma=0.2, size=len(X))
    X["noise"] = rng.random(len(X))
    assert DecisionTreeRegressor(max_depth=4).fit(X, y).score(X, means) > 0.95


def test_a_column_that_matters_only_jointly_with_another():
    rng = np.random.default_rng(0)
    level, flag = rng.integers(100, size=40_000), rng.integers(2, size=40_000)
    X, y = (
        pd.DataFrame({"level": pd.Categorical(level), "flag": flag}),
        level % 2 ^ flag,
    )
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1


def test_a_column_that_matters_by_being_missing():
    X = pd.DataFrame({"cabin": [f"c{n}" for n in range(100)] + [None] * 300})
    y = np.r_[np.arange(100) % 10 < 7, np.arange(300) % 10 < 3]
    model = DecisionTreeClassifier().fit(X, y)
    rows = pd.DataFrame({"cabin": ["c1", "never seen", None]})
    assert model.predict_proba(rows)[:, 1].tolist() == [0.7, 0.7, 0.3]
    assert "cabin: all 100 levels pooled" in model.summary()


@pytest.mark.parametrize("constant", [{}, {"country": "US", "year": 2020}])
def test_nothing_is_pooled_if_the_root_would_have_nothing_to_split_on(constant):
    X, y = shops(50, 1).assign(**constant), np.arange(50.0) ** 2
    model = DecisionTreeRegressor().fit(X, y, sample_weight=np.arange(1, 51))
    assert model.predict(X).tolist() == y.tolist()


def test_a_root_that_a_limit_stops_does_not_turn_to_identifiers():
    X, y = shops(200, 1).assign(x=np.arange(200) // 2), np.arange(200) % 2
    assert (
        DecisionTreeClassifier(min_impurity_decrease=0.1).fit(X, y).get_n_leaves() == 1
    )


def test_a_draw_of_only_pooled_columns_does_not_end_a_branch():
    X = shops(200, 2).assign(x=np.random.default_rng(0).permutation(400))
    model = DecisionTreeClassifier(max_features=1, random_state=0)
    assert model.fit(X, X.x % 7 < 3).score(X, X.x % 7 < 3) == 1


def test_an_ignored_column_is_named_with_a_value():
    X = pd.DataFrame({"mass": [f"{n}.5 kg" for n in range(400)], "x": range(400)})
    with pytest.warns(UserWarning, match="'mass' was ignored.*400.*'0.5 kg'"):
        model = DecisionTreeClassifier().fit(X, X.x % 2)
    assert "mass: ignored" in model.summary()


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
@pytest.mark.filterwarnings("ignore:.*has none of the levels")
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
