"""Cross-validation keeps rare events, and rounding settles no tie between classes."""

import tracemalloc

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut

from cartrs import DecisionTreeClassifier


@pytest.mark.parametrize("rule", ["cv", "cv-1se"])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_cut_that_finds_a_rare_event_is_kept(criterion, rule):
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 1))
    y = rng.random(20_000) < np.where(X[:, 0] > 0.8, 0.3, 0.01)
    model = DecisionTreeClassifier(criterion=criterion, ccp_alpha=rule).fit(X, y)
    assert model.tree_.threshold[0] == pytest.approx(0.8, abs=0.005)
    assert model.get_n_leaves() < 10
    assert model.set_params(prune_on="error").fit(X, y).get_n_leaves() == 1


@pytest.mark.parametrize("n_ones", range(2, 40))
def test_classes_within_rounding_are_tied(n_ones):
    X, y = np.zeros((n_ones + 1, 1)), [0] + [1] * n_ones
    for params in {"priors": [0.5, 0.5]}, {"class_weight": "balanced"}:
        assert DecisionTreeClassifier(**params).fit(X, y).predict(X[:1]) == [0]


@pytest.mark.parametrize("prune_on", ["impurity", "error"])
def test_leaving_one_out_under_equal_priors(prune_on):
    X, y = np.r_[:9, 20:23][:, None], [0] * 9 + [1] * 3
    model = DecisionTreeClassifier(
        priors=[0.5, 0.5], ccp_alpha="cv", cv=LeaveOneOut(), prune_on=prune_on
    ).fit(X, y)
    assert model.get_n_leaves() == 2
    assert model.pruning_table_["cv_error"] == pytest.approx([1, 0])


@pytest.mark.parametrize("cv", [LeaveOneOut(), 3_000])
def test_folds_are_not_all_held_at_once(cv):
    X, y = np.arange(3_000.0)[:, None], np.arange(3_000) < 1_000
    model = DecisionTreeClassifier(ccp_alpha="cv", cv=cv, class_weight="balanced")
    tracemalloc.start()
    try:
        model.fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 3_000**2 // 4
    finally:
        tracemalloc.stop()


def test_an_error_in_a_later_fold_reaches_the_caller():
    X, y = np.arange(100.0)[:, None], np.arange(100) < 30
    folds = [(range(50), range(50, 100))] * 99 + [([1], [100])]
    with pytest.raises(ValueError, match="positions among 100 rows"):
        DecisionTreeClassifier(ccp_alpha="cv", cv=folds).fit(X, y)
