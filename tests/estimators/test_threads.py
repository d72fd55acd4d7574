"""How many threads run, and that Python runs meanwhile. Linux lists them by name."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from cartrs import DecisionTreeRegressor, _core

COUNT_THREADS = """
import pathlib, numpy, cartrs
X = numpy.random.default_rng(0).normal(size=({n_rows}, 4))
cartrs.DecisionTreeRegressor(n_jobs={n_jobs}).fit(X, -X[:, 0]).predict(X)
names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
print(sum(name.startswith("cartrs-") for name in names))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("n_rows", "n_jobs", "limit", "expected"),
    [
        (50_000, 3, "OMP_NUM_THREADS", 3),
        (50_000, None, "OMP_NUM_THREADS", 0),
        (50_000, -1, "RAYON_NUM_THREADS", 0),
        (100, 3, "OMP_NUM_THREADS", 0),
    ],
)
def test_threads_started_under_a_limit_of_one(n_rows, n_jobs, limit, expected):
    program = COUNT_THREADS.format(n_rows=n_rows, n_jobs=n_jobs)
    environment = os.environ | {limit: "1"}
    found = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert int(found) == expected


def test_python_runs_while_the_engine_grows_a_tree(monkeypatch):
    X = np.random.default_rng(0).normal(size=(100_000, 4))
    grow, entered, left = _core.grow, threading.Event(), threading.Event()

    def watched(*arguments):
        entered.set()
        grown = grow(*arguments)
        left.set()
        return grown

    monkeypatch.setattr(_core, "grow", watched)
    worker = threading.Thread(
        target=DecisionTreeRegressor(n_jobs=1).fit, args=(X, -X[:, 0])
    )
    # With so long an interval, only releasing the GIL can let this thread in.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        assert entered.wait(60)
        assert not left.is_set()
    finally:
        worker.join()
        sys.setswitchinterval(interval)
