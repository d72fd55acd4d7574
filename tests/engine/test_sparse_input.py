"""A sparse table gives the tree and the predictions of the dense one."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse

import cartrs
from budget import combinations, examples
from compare import assert_identical, assert_matches_reference, assert_same_tree
from large_problems import TARGETS, large_problem
from problems import Problem, problems, seeded_problems
from sparse_tables import sparse_forms, with_index_type, with_many_zeros
from strategies import STRATEGIES, searching_by


@examples(40)
@given(with_many_zeros(problems()), st.data())
def test_the_tree_is_the_references(problem, data):
    tree = problem.reference_tree()
    model = problem.with_data(X=data.draw(sparse_forms(problem.X))).fit()
    assert_matches_reference(model, tree)


@given(with_many_zeros(seeded_problems()), st.data())
def test_the_tree_is_the_dense_one_under_every_strategy(problem, data):
    dense = problem.fit()
    problem = problem.with_data(X=data.draw(sparse_forms(problem.X)))
    for strategy in STRATEGIES:
        note(f"searching by {strategy}")
        with searching_by(strategy):
            assert_same_tree(problem.fit(), dense)


@examples(40)
@given(with_many_zeros(seeded_problems()), st.data())
def test_row_order_threads_and_sparse_form_change_no_bit(problem, data):
    shuffled = problem.with_rows(data.draw(st.permutations(range(len(problem.y)))))
    with searching_by("threaded"):
        models = [
            p.with_data(X=data.draw(sparse_forms(p.X))).with_params(n_jobs=n).fit()
            for p, n in [(problem, 1), (shuffled, 3)]
        ]
    assert_identical(*models)


@examples(40)
@given(with_many_zeros(problems()), st.data())
def test_predictions_are_the_dense_ones(problem, data):
    model = problem.fit()
    unseen = np.concatenate([problem.X, -problem.X[:, ::-1], np.zeros_like(problem.X)])
    stored = data.draw(sparse_forms(unseen))
    for method in ["apply", "predict"] + ["predict_proba"] * problem.classifies:
        assert_equal(getattr(model, method)(stored), getattr(model, method)(unseen))
    assert_array_equal(*(model.decision_path(X).toarray() for X in (stored, unseen)))


@pytest.mark.parametrize(
    ("target", "settings"),
    combinations(
        TARGETS,
        [{}, {"max_features": 0.5}, {"splitter": "random"}, {"max_leaf_nodes": 30}],
    ),
    ids=str,
)
def test_a_large_tree_is_the_dense_one(target, settings):
    problem = large_problem("point_mass", target)
    problem = problem.with_params(max_depth=6, random_state=0, **settings)
    stored = sparse.csc_array(problem.X)
    dense, model = problem.fit(), problem.with_data(X=stored).fit()
    assert_same_tree(model, dense)
    assert_array_equal(model.apply(stored.tocsr()), dense.apply(problem.X))


@pytest.mark.parametrize("settings", [{"max_features": "sqrt"}, {"splitter": "random"}])
@pytest.mark.parametrize("order", "CF")
def test_skipping_a_dense_tables_zeros_changes_no_bit(settings, order):
    rng = np.random.default_rng(0)
    values = rng.choice([-2.5, 1, 3, np.nan, np.inf], (400, 200))
    X = np.where(rng.random(values.shape) < 0.01, values, 0).copy(order)
    y = rng.normal(size=len(X))
    make = partial(cartrs.DecisionTreeRegressor, random_state=0, **settings)
    # Shifting every value leaves no zeros to skip, and moves only the thresholds.
    with searching_by("general"):
        skipping, reading = make().fit(X, y).tree_, make().fit(X + 8, y).tree_
    for name in ["feature", "missing_go_to_left", "value", "impurity"]:
        assert_array_equal(getattr(skipping, name), getattr(reading, name))


@pytest.mark.parametrize("form", ["csc", "csr"])
@pytest.mark.parametrize("criterion", ["gini", "squared_error", "absolute_error"])
def test_a_table_far_too_large_to_make_dense(form, criterion):
    n_rows, n_columns, n_stored = 100_000, 2_000_000, 300
    rng = np.random.default_rng(0)
    used = np.sort(rng.choice(n_columns, 5, replace=False))
    rows = rng.choice(n_rows, n_stored, replace=False)
    columns, values = rng.integers(len(used), size=n_stored), rng.normal(size=n_stored)
    compact = sparse.coo_array((values, (rows, columns)), (n_rows, len(used))).toarray()
    huge = sparse.coo_array((values, (rows, used[columns])), (n_rows, n_columns))
    huge = with_index_type(huge.asformat(form), np.int64)
    y = (compact.sum(axis=1) > 0.5).astype(int)
    problem = Problem(compact, y, params={"criterion": criterion, "max_depth": 6})

    expected, model = problem.fit(), problem.with_data(X=huge).fit()
    features = expected.tree_.feature
    assert expected.get_n_leaves() > 5
    assert_array_equal(model.tree_.feature, np.where(features < 0, -2, used[features]))
    assert_array_equal(model.tree_.threshold, expected.tree_.threshold)
    assert_array_equal(model.predict(huge), expected.predict(compact))
