"""Ctrl-C. Each call here has a long way to go, and must stop after moments.

Time is counted on the process's own CPU clock, which a busy machine does not advance.
"""

import signal
import time
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import LeaveOneOut

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor
from chains import alternating, chain
from child_process import in_child, linux_only

pytestmark = linux_only

CPU_SECONDS_BEFORE, MOST_CPU_SECONDS_AFTER = 0.2, 3


def assert_stops(call):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The kernel sends this one, so it arrives whatever the engine is doing.
    signal.signal(signal.SIGPROF, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_BEFORE)
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert time.process_time() - start < CPU_SECONDS_BEFORE + MOST_CPU_SECONDS_AFTER


def interrupt_a_fit(tree, convert=np.asarray):
    X, y = alternating(300_000)
    before = dict(vars(tree.fit(convert(X[:40]), y[:40])))
    assert_stops(lambda: tree.fit(convert(X), y))
    assert vars(tree).keys() == before.keys()
    assert all(getattr(tree, name) is value for name, value in before.items())
    # The threads are free for the next call.
    assert tree.set_params(max_depth=1).fit(convert(X), y).get_depth() == 1


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "tree",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(criterion="entropy"),
        DecisionTreeClassifier(missing="surrogate", priors=[0.5, 0.5]),
        DecisionTreeClassifier(splitter="lookahead", max_depth=60),
        DecisionTreeRegressor(max_leaf_nodes=10**6),
        DecisionTreeRegressor(criterion="poisson"),
        DecisionTreeRegressor(criterion="absolute_error"),
    ],
    ids=repr,
)
def test_a_fit_stops_and_keeps_the_earlier_model(tree, n_jobs):
    in_child(interrupt_a_fit, tree.set_params(n_jobs=n_jobs))


def interrupt_a_forest(n_jobs):
    X, y = np.random.default_rng(0).random((200, 5)), np.arange(200)
    forest = RandomForestRegressor(2, n_jobs=n_jobs).fit(X, y)
    assert_stops(lambda: forest.set_params(n_estimators=10**6).fit(X, y))
    assert len(forest) == 2


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_forest_of_many_small_trees_stops(n_jobs):
    in_child(interrupt_a_forest, n_jobs)


def test_a_sparse_fit_stops():
    in_child(interrupt_a_fit, DecisionTreeRegressor(), sparse.csc_array)


def interrupt_an_optimal_search(n_jobs):
    rng = np.random.default_rng(0)
    tree = DecisionTreeRegressor(splitter="optimal", max_depth=4, n_jobs=n_jobs)
    assert_stops(lambda: tree.fit(rng.random((2000, 10)), rng.random(2000)))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_optimal_search_stops(n_jobs):
    in_child(interrupt_an_optimal_search, n_jobs)


def interrupt_the_folds(n_jobs):
    X, y = alternating(1500)
    folds = list(LeaveOneOut().split(X))
    tree = DecisionTreeClassifier(ccp_alpha="cv", cv=folds, n_jobs=n_jobs)
    assert_stops(lambda: tree.fit(X, y))
    assert not hasattr(tree, "model_")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cross_validation_stops(n_jobs):
    in_child(interrupt_the_folds, n_jobs)


def interrupt_a_method(name, n_jobs):
    tree = chain(3000).set_params(n_jobs=n_jobs)
    X, y = np.full((4_000_000, 1), 3000, np.float32), np.zeros(4_000_000, int)
    method = getattr(tree, name)
    assert_stops(partial(method, X=X, y=y) if name == "prune" else partial(method, X))
    assert tree.predict([[2999], [3000]]).tolist() == [1, 0]


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("name", ["predict", "decision_path", "shap_values", "prune"])
def test_using_a_model_stops(name, n_jobs):
    in_child(interrupt_a_method, name, n_jobs)
