"""A forest depends on the data and `random_state` alone, and draws its rows fairly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from cartrs import RandomForestClassifier, RandomForestRegressor
from sample_forests import FORESTS, assert_same_forest, numbers, raw_table, target_for


@pytest.mark.parametrize("n_trees", [2, 7])
@pytest.mark.parametrize("kind", FORESTS)
def test_threads_change_nothing(kind, n_trees):
    X, y = numbers(9000)
    settings = {"max_depth": 6, "bootstrap": True, "oob_score": True, "random_state": 0}
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        one, several = (
            kind(n_trees, n_jobs=n_jobs, **settings).fit(X, target_for(kind, y))
            for n_jobs in (1, 3)
        )
    assert_same_forest(one, several)
    assert_array_equal(one.oob_errors_, several.oob_errors_)
    importances = (f.oob_importances(X, target_for(kind, y)) for f in (one, several))
    assert next(importances) == next(importances)


@pytest.mark.parametrize("kind", FORESTS)
def test_a_sparse_table_gives_the_same_forest(kind):
    X, y = numbers()
    X, y = X * (X > 0.3), target_for(kind, y)
    dense, compressed = (
        kind(30, bootstrap=True, oob_score=True, random_state=0).fit(table, y)
        for table in (X, sparse.csc_array(X))
    )
    assert_array_equal(dense.apply(X), compressed.apply(sparse.csr_array(X)))
    assert_allclose(dense.oob_errors_, compressed.oob_errors_)


@pytest.mark.parametrize("seed", [int, np.random.RandomState])
@pytest.mark.parametrize("table", [numbers, raw_table])
@pytest.mark.parametrize("kind", FORESTS)
def test_warm_start_changes_nothing(kind, table, seed):
    X, y = table()
    y, settings = target_for(kind, y), {"bootstrap": True, "max_depth": 3}
    at_once = kind(30, random_state=seed(1), oob_score=True, **settings).fit(X, y)
    in_steps = kind(3, random_state=seed(1), warm_start=True, **settings).fit(X, y)
    in_steps.set_params(n_estimators=30, oob_score=True).fit(X, y)
    assert_same_forest(at_once, in_steps)
    assert at_once.model_.schema == in_steps.model_.schema
    assert_array_equal(at_once.oob_errors_, in_steps.oob_errors_)


def test_warm_start_on_other_rows_scores_only_the_trees_that_drew_from_them():
    X, y = numbers()
    forest = RandomForestRegressor(5, warm_start=True, random_state=0).fit(
        X[:99], y[:99]
    )
    with pytest.warns(UserWarning, match="only the last 40 of 45 trees"):
        forest.set_params(n_estimators=45, oob_score=True).fit(X[99:], y[99:])
    assert list(map(len, forest.estimators_samples_)) == [99] * 5 + [201] * 40
    assert len(forest.oob_errors_) == 40


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X.iloc[:, ::-1], y), "in the same order"),
        (lambda X, y: (X, y + 1), "outputs and classes"),
        (
            lambda X, y: (X.assign(colour=X["colour"].str.len().astype("category")), y),
            "column 'colour' must keep the type of its labels",
        ),
        (lambda X, y: (X.assign(colour=1.5), y), "column 'colour'"),
    ],
)
def test_warm_start_refuses_data_that_the_earlier_trees_would_misread(change, message):
    X, y = raw_table()
    y = (y > 0).astype(int)
    forest = RandomForestClassifier(5, warm_start=True, random_state=0).fit(X, y)
    before = forest.predict_proba(X)
    with pytest.raises(ValueError, match=message):
        forest.set_params(n_estimators=6).fit(*change(X, y))
    assert_array_equal(forest.predict_proba(X), before)


@pytest.mark.parametrize("scale", [None, 1, 1e-300, 1e300])
def test_weights_set_the_chances_and_trees_get_counts(scale):
    shares = (
        np.ones(11) if scale is None else np.array([0, 1, 9, 0, 0, 2, 40, 1, 5, 3, 0])
    )
    weights = None if scale is None else shares * scale
    forest = RandomForestRegressor(20, max_samples=1000, random_state=0)
    forest.fit(np.arange(11)[:, None], np.arange(11), weights)
    counts = np.array(
        [np.bincount(s, minlength=11) for s in forest.estimators_samples_]
    )
    assert not counts[:, shares == 0].any()
    expected = shares[shares > 0] / shares.sum() * counts.sum()
    assert stats.chisquare(counts.sum(axis=0)[shares > 0], expected).pvalue > 0.001
    leaves = forest[0].tree_.children_left < 0
    assert_array_equal(
        forest[0].tree_.weighted_n_node_samples[leaves], counts[0][counts[0] > 0]
    )


def test_a_seed_always_draws_the_same_rows():
    forest = RandomForestRegressor(2, random_state=0).fit(np.eye(6), np.arange(6))
    assert [rows.tolist() for rows in forest.estimators_samples_] == [
        [1, 1, 4, 5, 3, 2],
        [4, 4, 1, 4, 5, 0],
    ]


def test_identical_columns_are_used_equally():
    X, y = numbers()
    forest = RandomForestRegressor(100, random_state=0).fit(X[:, [0, 0, 0, 0]], y)
    roots = np.bincount([tree.tree_.feature[0] for tree in forest])
    assert stats.chisquare(roots).pvalue > 0.001


def test_constant_columns_use_up_no_draws():
    X, y = numbers()
    X = np.column_stack([np.zeros((len(y), 30)), X[:, [0, 4]]])
    forest = RandomForestRegressor(30, max_features=2, max_depth=1, random_state=0)
    assert {tree.tree_.feature[0] for tree in forest.fit(X, y)} == {30}


def test_a_poisson_sample_with_no_events_predicts_zero():
    X, y = np.arange(10.0)[:, None], np.arange(10) == 9
    forest = RandomForestRegressor(30, criterion="poisson", random_state=0).fit(X, y)
    for tree, drawn in zip(forest, forest.estimators_samples_, strict=True):
        assert tree.tree_.value.item(0) == pytest.approx(np.mean(drawn == 9))
    assert any(9 not in drawn for drawn in forest.estimators_samples_)


def test_too_many_draws_are_refused_by_name():
    with pytest.raises(ValueError, match="max_samples asks for"):
        RandomForestRegressor(max_samples=1e30).fit(*numbers())


@pytest.mark.parametrize("is_earlier", [False, True])
@pytest.mark.parametrize(
    ("name", "value", "default"),
    [
        ("missing", "surrogate", "learn"),
        ("loss_matrix", [[0, 9], [1, 0]], None),
        ("criterion", "entropy", "gini"),
    ],
)
def test_warm_start_keeps_what_holds_for_all_trees(name, value, default, is_earlier):
    X, y = raw_table()
    first, second = (value, default) if is_earlier else (default, value)
    forest = RandomForestClassifier(1, warm_start=True, **{name: first}).fit(X, y > 0)
    assert len(forest.set_params(n_estimators=2).fit(X, y > 0)) == 2
    with pytest.raises(ValueError, match=f"{name} cannot change"):
        forest.set_params(n_estimators=3, **{name: second}).fit(X, y > 0)


def test_warm_start_may_prune_and_constrain_new_trees_differently():
    X, y = numbers()
    steps = [
        {"ccp_alpha": 0.02, "criterion": "entropy", "monotonic_cst": [1, 1, 0, 0, 0]},
        {"ccp_alpha": 0.01, "criterion": "log_loss", "monotonic_cst": [1, 0, 1, 0, 0]},
    ]
    forest = RandomForestClassifier(warm_start=True, random_state=0)
    for position, settings in enumerate(steps):
        forest.set_params(n_estimators=position + 1, **settings).fit(X, y > 0)
        fresh = RandomForestClassifier(2, random_state=0, **settings).fit(X, y > 0)
        assert_array_equal(
            forest[-1].predict_proba(X), fresh[position].predict_proba(X)
        )
    assert [tree.ccp_alpha_ for tree in forest] == [0.02, 0.01]
    assert forest.model_.ccp_alpha == 0.01
    assert forest.model_.monotonic_cst.tolist() == [1, 0, 0, 0, 0]
    forest.set_params(n_estimators=3, monotonic_cst=None).fit(X, y > 0)
    assert forest.model_.monotonic_cst is None
