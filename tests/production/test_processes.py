"""Forks, joblib's workers, and Python threads that share a model or its input."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cartrs import DecisionTreeRegressor, _core
from child_process import count_engine_threads, in_child, linux_only

# Enough to wake the pool in both fitting and predicting.
X = np.random.default_rng(0).normal(size=(30_000, 4))
Y = X[:, 0] * X[:, 1]


def fit_and_predict(n_jobs=2):
    return DecisionTreeRegressor(max_depth=6, n_jobs=n_jobs).fit(X, Y).predict(X)


def fork_after_using_the_pool():
    expected = fit_and_predict()
    assert np.array_equal(in_child(fit_and_predict, start="fork"), expected)
    assert np.array_equal(fit_and_predict(), expected)


@linux_only
def test_a_forked_child_starts_threads_of_its_own():
    in_child(fork_after_using_the_pool)


def count_threads_left_by_a_fork():
    fit_and_predict()
    if os.fork() == 0:
        os._exit(0)
    os.wait()
    return count_engine_threads()


@linux_only
def test_no_idle_thread_is_alive_to_hold_a_lock_during_a_fork():
    assert in_child(count_threads_left_by_a_fork) == 0


def test_joblibs_processes_share_the_cores():
    tree = DecisionTreeRegressor(max_depth=6)
    calls = [joblib.delayed(tree.fit)(X, Y), joblib.delayed(_core.count_threads)(None)]
    # X reaches a worker as a read-only memory map.
    fitted, n_threads = joblib.Parallel(2, max_nbytes=X.nbytes - 1)(calls)
    assert np.array_equal(fitted.predict(X), fit_and_predict())
    assert n_threads <= max(joblib.cpu_count() // 2, 1)


def fork_through_joblib():
    expected, calls = fit_and_predict(), [joblib.delayed(fit_and_predict)()] * 2
    results = joblib.Parallel(2, backend=multiprocessing.get_context("fork"))(calls)
    assert all(np.array_equal(found, expected) for found in results)


@linux_only
def test_joblibs_multiprocessing_backend_works_after_a_fit():
    in_child(fork_through_joblib)


def test_joblibs_threads_get_the_same_trees():
    expected = fit_and_predict(n_jobs=1)
    calls = [joblib.delayed(fit_and_predict)()] * 16
    results = joblib.Parallel(8, backend="threading")(calls)
    assert all(np.array_equal(found, expected) for found in results)


USES = [
    lambda tree: tree.predict(X),
    lambda tree: tree.predict(X.astype(np.float32)),
    lambda tree: tree.apply(pd.DataFrame(X)),
    lambda tree: tree.decision_path(X[:99]).indices,
    lambda tree: tree.shap_values(X[:99]),
    lambda tree: tree.prune(n_leaves=9).predict(X),
    lambda tree: tree.tree_.threshold,
]


def test_many_threads_may_use_one_model_from_its_first_call():
    alone, shared = (
        DecisionTreeRegressor(max_depth=8, n_jobs=2).fit(X, Y) for _ in range(2)
    )
    together = threading.Barrier(8)

    def use_together(use):
        together.wait()
        return use(shared)

    with ThreadPoolExecutor(together.parties) as pool:
        for use in USES:
            for found in pool.map(use_together, [use] * together.parties):
                assert np.array_equal(found, use(alone))


def scribble(values, is_done):
    random = np.random.default_rng(0)
    choices = [np.nan, np.inf, -1e300, 1e300, 0, 1, 2.5, 7]
    while not is_done.is_set():
        values[random.integers(len(values), size=999)] = random.choice(choices)
        values[random.integers(len(values), size=9999)] = random.normal(size=9999)


def work_while_x_is_overwritten(is_sparse, parameters):
    table = sparse.csc_array(X[:9000]) if is_sparse else X[:9000].copy()
    tree = DecisionTreeRegressor(**parameters).fit(X[:300], Y[:300])
    is_done = threading.Event()
    values = table.data if is_sparse else table.reshape(-1)
    writer = threading.Thread(target=scribble, args=(values, is_done))
    writer.start()
    try:
        for n_jobs in (1, 2):
            with suppress(RuntimeError, ValueError):
                tree.set_params(n_jobs=n_jobs).fit(table, Y[:9000])
            assert np.isfinite(tree.predict(table)).all()
            tree.shap_values(table[:16])
    finally:
        is_done.set()
        writer.join()


@linux_only
@pytest.mark.parametrize(
    ("is_sparse", "parameters"),
    [
        (False, {}),
        (False, {"criterion": "absolute_error"}),
        (False, {"splitter": "random"}),
        (False, {"missing": "surrogate", "ccp_alpha": "cv", "cv": 2}),
        (True, {}),
    ],
    ids=str,
)
def test_writing_to_x_during_a_call_neither_crashes_nor_hangs(is_sparse, parameters):
    in_child(work_while_x_is_overwritten, is_sparse, parameters)
