"""How many threads a call gets, that calls never wait for each other, and clean-up.

Nothing here is timed. A call that waited for the endless fit would never return.
"""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, _core
from chains import alternating
from child_process import count_engine_threads, in_child, linux_only, wait_until

pytestmark = linux_only

# Enough for threads in every kind of call.
X = np.random.default_rng(0).normal(size=(50_000, 4))
Y = X[:, 0] * X[:, 1]


def start_endless_fit(n_jobs):
    """Start hours of work in another thread. It ends with the child process."""
    n_before = count_engine_threads()
    tree = DecisionTreeClassifier(n_jobs=n_jobs)
    fit = threading.Thread(target=tree.fit, args=alternating(1_000_000), daemon=True)
    fit.start()
    wait_until(lambda: count_engine_threads() > n_before)
    return fit


def use_in_every_way(n_jobs, n_rows=None):
    rows, targets = X[:n_rows], Y[:n_rows]
    tree = DecisionTreeRegressor(max_depth=4, ccp_alpha="cv", cv=2, n_jobs=n_jobs)
    tree.fit(rows, targets)
    return tree.predict(rows), tree.shap_values(rows), tree.decision_path(rows).indices


def work_beside_endless_fits(n_jobs, n_fits):
    expected = use_in_every_way(n_jobs=1)
    fits = [start_endless_fit(n_jobs=2) for _ in range(n_fits)]
    assert all(map(np.array_equal, use_in_every_way(n_jobs), expected))
    assert all(fit.is_alive() for fit in fits)


@pytest.mark.parametrize(("n_jobs", "n_fits"), [(None, 1), (2, 1), (3, 1), (2, 2)])
def test_no_call_waits_for_another(n_jobs, n_fits):
    in_child(work_beside_endless_fits, n_jobs, n_fits)


def interrupt_beside_an_endless_fit():
    other = start_endless_fit(n_jobs=2)

    def press_ctrl_c():
        wait_until(lambda: count_engine_threads() == 4)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        DecisionTreeClassifier(n_jobs=2).fit(*alternating(1_000_000))
    assert other.is_alive()


def test_ctrl_c_stops_its_own_call_and_waits_for_no_other():
    in_child(interrupt_beside_an_endless_fit)


def start_three_threads():
    os.environ["OMP_NUM_THREADS"] = "1"
    start_endless_fit(n_jobs=3)
    wait_until(lambda: count_engine_threads() == 3)


def test_a_number_of_jobs_overrides_the_environment():
    in_child(start_three_threads)


def fit_with_many_numbers_of_threads():
    for n_jobs in range(2, 17):
        DecisionTreeRegressor(max_depth=1, n_jobs=n_jobs).fit(X, Y)
    # Two pools may remain, and a thread stays listed for a moment after it ends.
    assert count_engine_threads() <= 16 + 15 + 14
    wait_until(lambda: count_engine_threads(prefix="cartrs") == 0)


def test_idle_pools_end():
    in_child(fit_with_many_numbers_of_threads)


def end_pools_twice():
    for _ in range(2):
        use_in_every_way(n_jobs=2)
        wait_until(lambda: count_engine_threads(prefix="cartrs") == 0)


def test_pools_start_and_end_again_after_all_have_ended():
    in_child(end_pools_twice)


def count_threads_started(n_jobs, n_rows=None, variable=None, limit=None):
    if variable:
        os.environ[variable] = "1"
    with threadpool_limits(limit):
        use_in_every_way(n_jobs, n_rows)
    return count_engine_threads()


@pytest.mark.parametrize(
    "case",
    [
        (3, 100),
        (None, None, "OMP_NUM_THREADS"),
        (-1, None, "RAYON_NUM_THREADS"),
        (None, None, None, 1),
        (3, None, None, 1),
    ],
    ids=str,
)
def test_small_or_limited_calls_start_no_threads(case):
    assert in_child(count_threads_started, *case) == 0


def test_threadpoolctl_limits_nest_and_are_lifted():
    default = _core.count_threads(None)
    with threadpool_limits(3, user_api="cartrs"):
        with threadpool_limits(1):
            assert _core.count_threads(200) == 1
        assert [_core.count_threads(n_jobs) for n_jobs in (2, 200)] == [2, 3]
    with threadpool_limits(1, user_api="blas"):
        assert _core.count_threads(None) == default
    assert _core.count_threads(200) == 200


def test_threadpoolctl_lists_cartrs_once():
    (found,) = (each for each in threadpool_info() if each["user_api"] == "cartrs")
    assert os.path.samefile(found["filepath"], _core.__file__)
    assert found["num_threads"] == _core.count_threads(None)


@pytest.mark.parametrize(
    "imports",
    [
        "import cartrs, threadpoolctl",
        "import threadpoolctl, cartrs",
        "import cartrs, importlib.util as u; u.find_spec('threadpoolctl'); "
        "import threadpoolctl",
    ],
)
def test_threadpoolctl_is_obeyed_whichever_is_imported_first(imports):
    limit = "threadpoolctl.threadpool_limits(1); print(cartrs._core.count_threads(8))"
    command = [sys.executable, "-c", f"{imports}; {limit}"]
    assert int(subprocess.check_output(command)) == 1
