"""Python runs while the engine works."""

import sys
import threading

import numpy as np

from cartrs import DecisionTreeRegressor, _core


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
