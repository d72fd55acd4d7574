"""A split's gain is divided by its column's cost when columns compete."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csc_array
from sklearn.model_selection import KFold

import cartrs
from budget import examples
from cartrs import DecisionTreeRegressor
from compare import assert_equivalent, assert_every_strategy_matches
from large_problems import large_level_problem, large_problem
from problem_options import (
    costly_problems,
    moderate_problems,
    tables_of_any_kind,
    with_feature_costs,
)
from test_cross_validation import assert_as_by_refitting

Y = np.repeat([0.0, 1.0], 10)
# The scan removes all of the variance, and the pulse two thirds.
X = pd.DataFrame({"scan": Y + 5, "pulse": np.repeat([0, 1], [8, 12])})


def root_of(feature_costs):
    tree = DecisionTreeRegressor(feature_costs=feature_costs).fit(X, Y)
    return X.columns[tree.tree_.feature[0]]


def test_a_cheap_column_wins_unless_the_dear_one_is_that_much_better():
    assert root_of([1.49, 1]) == "scan"
    for costs in [1.51, 1], {"scan": 2}, {1: 0.5}, pd.Series({"pulse": 1, "scan": 2}):
        assert root_of(costs) == "pulse"


def test_competitors_are_ranked_for_their_cost_and_report_the_whole_gain():
    table = X.assign(age=np.repeat([0, 1], [4, 16]))
    tree = DecisionTreeRegressor(feature_costs={"scan": 5}).fit(table, Y)
    report = tree.competitors(table, Y)
    assert report.field("feature") == ["pulse", "age", "scan"]
    assert_allclose(report.field("gain"), [1 / 6, 1 / 16, 1 / 4])
    assert tree.model_.gains[0] == pytest.approx(1 / 6)


@examples(120)
@given(
    with_feature_costs(
        tables_of_any_kind()
        | costly_problems()
        | moderate_problems(variants=["monotonic"])
    ),
    st.sampled_from([None, None, 3, 6]),
)
def test_every_strategy_grows_the_reference_tree(problem, n_leaves):
    assert_every_strategy_matches(problem.with_params(max_leaf_nodes=n_leaves))


def with_three_prices(problem):
    costs = np.resize([4, 1, 1.5], problem.X.shape[1])
    return problem.with_params(feature_costs=costs, max_depth=4), costs


@pytest.mark.parametrize(
    "problem", [large_problem("gaussian", "counts"), large_level_problem("two_classes")]
)
def test_a_large_node_takes_the_best_split_for_its_cost(problem):
    costly, costs = with_three_prices(problem)
    tree = costly.fit()
    free = tree.prune(0).set_params(feature_costs=None)
    n_changed = 0
    for node in np.flatnonzero(tree.tree_.feature >= 0):
        report = free.competitors(problem.X, problem.y, node)
        features = [
            int(name.removeprefix("feature_")) for name in report.field("feature")
        ]
        best = np.argmax(report.field("gain") / costs[features])
        assert tree.tree_.feature[node] == features[best]
        n_changed += best > 0
    assert n_changed


def test_a_sparse_table_gives_the_dense_tree():
    problem, _ = with_three_prices(large_problem("gaussian", "counts"))
    dense = problem.with_data(X=problem.X * (problem.X > 0.5))
    assert_equivalent(dense.with_data(X=csc_array(dense.X)).fit(), dense.fit())


def test_each_fold_pays_the_costs():
    problem, _ = with_three_prices(large_level_problem("counts").with_rows(slice(150)))
    folds = list(KFold(3).split(problem.X))
    tree = problem.with_params(ccp_alpha="cv", cv=folds).fit()
    assert_as_by_refitting(problem, tree, folds)


@pytest.mark.parametrize(
    "forest", [cartrs.RandomForestClassifier, cartrs.ExtraTreesRegressor]
)
def test_a_forests_trees_pay_the_costs(forest):
    forest = forest(10, max_features=None, feature_costs={"scan": 9}, random_state=0)
    assert_array_equal([t.tree_.feature[0] for t in forest.fit(X, Y).estimators_], 1)


def test_a_survival_tree_pays_the_costs():
    y = {"time": 2 - Y, "event": np.ones(20)}
    for cost, root in (1, 0), (9, 1):
        tree = cartrs.SurvivalTree(feature_costs={"scan": cost}).fit(X, y)
        assert tree.tree_.feature[0] == root


def test_costs_may_be_decimals_but_not_a_set():
    assert root_of([Decimal("9.50"), Decimal(1)]) == root_of([9.5, 1]) != root_of(None)
    with pytest.raises(TypeError, match="cannot be a set"):
        root_of({9, 1})


@pytest.mark.parametrize("splitter", ["lookahead", "optimal"])
def test_splitters_that_compare_whole_trees_refuse_costs(splitter):
    tree = DecisionTreeRegressor(splitter=splitter, max_depth=2, feature_costs=[2, 1])
    with pytest.raises(ValueError, match="does not support feature_costs"):
        tree.fit(X, Y)


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        *(
            ([1, cost], "positive numbers.* column 'pulse' is")
            for cost in (0, -1, np.nan, np.inf, 1e-320, None, "2", [2])
        ),
        ([], "has 0 items, but X has 2 columns"),
        ([1, 2, 3], "has 3 items"),
        ({"x-ray": 2}, "feature_costs names 'x-ray'"),
        (2, "'feature_costs' parameter"),
        ("12", "'feature_costs' parameter"),
    ],
)
def test_bad_costs_are_refused_by_name(costs, message):
    with pytest.raises(ValueError, match=message):
        root_of(costs)
