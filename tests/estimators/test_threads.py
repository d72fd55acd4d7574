"""Python runs while the engine works."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cartrs import DecisionTreeRegressor, Model, _core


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


def test_filling_one_models_cache_does_not_hold_up_another(monkeypatch):
    slow, other = (DecisionTreeRegressor().fit([[0], [1]], [2, 3]).model_ for _ in "ab")
    compute = Model.gains.func

    def use_the_other_meanwhile(model):
        if model is slow:
            pool.submit(lambda: other.gains).result(timeout=60)
        return compute(model)

    monkeypatch.setattr(Model.gains, "func", use_the_other_meanwhile)
    with ThreadPoolExecutor(1) as pool:
        assert np.array_equal(slow.gains, other.gains)
