"""Looking ahead keeps every limit, and never does worse than the greedy tree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold

import cartrs
from budget import combinations, examples
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from compare import assert_identical
from large_problems import TARGETS, large_level_problem, large_problem
from problem_options import prunable_problems
from problems import problems
from row_losses import brier_scores

LIMITS = [{"max_depth": 3}, {"max_leaf_nodes": 7}]


def objective(tree):
    """The risk plus the cost of the leaves, over the root's risk."""
    nodes, table = tree.model_.nodes, tree.pruning_table_
    leaves = np.count_nonzero(nodes.feature < 0)
    return table["rel_error"][-1] + table["cp"][-1] * leaves


def assert_keeps_limits(tree):
    nodes, params = tree.model_.nodes, tree.get_params()
    rows, weights = nodes.n_node_samples, nodes.weighted_n_node_samples
    is_split = nodes.feature >= 0

    def count(name):
        amount = params[name]
        return amount if isinstance(amount, int) else amount * rows[0]

    assert tree.get_depth() <= (params["max_depth"] or np.inf)
    assert tree.get_n_leaves() <= (params["max_leaf_nodes"] or np.inf)
    assert (rows[1:] >= count("min_samples_leaf")).all()
    assert (rows[is_split] >= count("min_samples_split")).all()
    least_weight = params["min_weight_fraction_leaf"] * weights[0]
    assert (weights >= least_weight * (1 - 1e-9)).all()
    least_gain = params["min_impurity_decrease"]
    assert (tree.model_.gains[is_split] >= least_gain * (1 - 1e-9)).all()


def both_trees(problem):
    return problem.with_params(splitter="lookahead").fit(), problem.fit()


@examples(200)
@given(prunable_problems(), st.sampled_from(LIMITS), st.sampled_from([0, 0, 0.02]))
def test_small_problems(problem, limit, alpha):
    problem = problem.with_params(**limit, ccp_alpha=alpha, monotonic_cst=None)
    tree, greedy = both_trees(problem)
    assert objective(tree) <= objective(greedy) * (1 + 1e-9) + 1e-12
    assert_keeps_limits(tree)


@given(problems(variants=["plain", "several_outputs"]), st.sampled_from(LIMITS))
def test_extreme_numbers_reach_the_leaves_that_count_them(problem, limit):
    tree = problem.with_params(**limit, splitter="lookahead").fit()
    assert_keeps_limits(tree)
    X = np.array([row.x for row in problem.reference_rows()], float)
    leaves, counts = np.unique(tree.apply(X), return_counts=True)
    assert_array_equal(tree.tree_.n_node_samples[leaves], counts)


OPTIONS = [
    {},
    {"missing": "surrogate"},
    {"min_samples_leaf": 40, "min_samples_split": 150},
    {"min_weight_fraction_leaf": 0.07},
    {"min_impurity_decrease": 1e-3},
    {"ccp_alpha": 2e-3},
]


@pytest.mark.parametrize(
    ("target", "limit", "options"), combinations(TARGETS, LIMITS, OPTIONS)
)
def test_larger_problems_on_any_threads(target, limit, options):
    problem = large_level_problem(target).with_rows(slice(800))
    problem = problem.with_data(sample_weight=np.arange(800) % 5 / 2)
    problem = problem.with_params(**limit, **options, n_jobs=1)
    tree, greedy = both_trees(problem)
    assert objective(tree) <= objective(greedy) * (1 + 1e-9)
    assert_keeps_limits(tree)
    again = problem.with_params(splitter="lookahead", n_jobs=3, random_state=5)
    assert_identical(tree, again.fit())


def hidden_xor(n_rows, seed, cuts=(0.0, 0.0)):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (n_rows, 22))
    first, second = random.permutation(22)[:2]
    return X, (X[:, first] > cuts[0]) ^ (X[:, second] > cuts[1])


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 2},
        {"max_leaf_nodes": 4},
        {"max_depth": 2, "ccp_alpha": 0.05},
        {"max_depth": 2, "prune_on": "error", "loss_matrix": [[0, 1], [3, 0]]},
        {"max_depth": 2, "criterion": "entropy", "priors": [0.2, 0.8]},
    ],
)
@pytest.mark.parametrize("n_rows", [300, 6000])
def test_xor_is_found_among_twenty_columns_of_noise(options, n_rows):
    X, y = hidden_xor(n_rows, seed=n_rows + len(options))
    assert DecisionTreeClassifier(**options).fit(X, y).score(X, y) < 0.7
    tree = DecisionTreeClassifier(splitter="lookahead", **options).fit(X, y)
    assert tree.score(X, y) == 1


def test_xor_of_numbers_flags_levels_and_gaps():
    X, y = hidden_xor(1000, seed=0)
    forms = [
        (X, {}),
        (sparse.csc_array((X > 0).astype(float)), {}),
        (np.floor(X + 1), {"categorical_features": range(22)}),
        (np.where(X > 0, np.nan, X), {}),
    ]
    for table, options in forms:
        tree = DecisionTreeRegressor(splitter="lookahead", max_depth=2, **options)
        assert_allclose(tree.fit(table, 5.0 * y).predict(table), 5.0 * y)


def test_the_order_of_the_rows_does_not_matter():
    X, y = hidden_xor(2000, seed=1)
    y = y ^ (X[:, 0] + X[:, 1] > 0.8)
    tree = DecisionTreeClassifier(splitter="lookahead", max_depth=4)
    expected = tree.fit(X, y).apply(X)
    assert_array_equal(tree.fit(X[::-1], y[::-1]).apply(X), expected)


def test_a_split_set_by_hand_stays_and_the_branches_below_it_look_ahead():
    X, y = hidden_xor(1000, seed=0)
    X = np.column_stack([X, np.arange(1000)])
    tree = DecisionTreeClassifier(splitter="lookahead", max_depth=3).fit(X, y)
    edited = tree.with_split(X, y, feature=22, at=499.5)
    assert (edited.tree_.feature[0], edited.tree_.threshold[0]) == (22, 499.5)
    assert edited.score(X, y) == 1


def test_each_fold_looks_ahead_too():
    problem = large_problem("missing_and_infinite", "two_classes").with_rows(slice(300))
    problem = problem.with_params(splitter="lookahead", max_depth=3)
    folds = list(KFold(3).split(problem.X))
    tree = problem.with_params(ccp_alpha="cv", cv=folds).fit()
    # The last row of the table is the tree that was grown for an alpha of zero.
    losses = [
        brier_scores(problem.with_rows(train).fit(), problem.X[test], problem.y[test])
        for train, test in folds
    ]
    root_loss = tree.tree_.impurity[0]
    assert_allclose(tree.pruning_table_["cv_error"][-1], np.mean(losses) / root_loss)
    assert_identical(tree, problem.fit().prune(tree.ccp_alpha_))


@pytest.mark.parametrize(
    ("kind", "options", "named"),
    [
        (DecisionTreeClassifier, {}, "needs a max_depth or max_leaf_nodes"),
        (DecisionTreeRegressor, {"max_depth": 2, "max_features": 1}, "max_features"),
        (DecisionTreeRegressor, {"max_depth": 2, "monotonic_cst": [1, 0]}, "monotonic"),
        (cartrs.ExtraTreeRegressor, {"max_depth": 2}, "of ExtraTreeRegressor"),
        (cartrs.ExtraTreeClassifier, {"max_depth": 2}, "of ExtraTreeClassifier"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(kind, options, named):
    with pytest.raises(ValueError, match=named) as refusal:
        kind(splitter="lookahead", **options).fit([[0, 1], [1, 0]], [0, 1])
    assert "lookahead" in str(refusal.value)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_rows_does_not_matter_with_several_outputs(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 6))
    y = np.c_[X[:, 0] * X[:, 1], np.sin(2 * X[:, 2])] + rng.normal(size=(500, 2)) / 4
    first, second = (
        DecisionTreeRegressor(splitter="lookahead", max_depth=4).fit(X[rows], y[rows])
        for rows in (np.arange(500), rng.permutation(500))
    )
    assert_array_equal(first.tree_.feature, second.tree_.feature)
    assert_array_equal(first.tree_.threshold, second.tree_.threshold)
