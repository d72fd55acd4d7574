"""A thread that is planning a frame, as a local scheduler does, holds nothing up."""

import sys
from concurrent.futures import ThreadPoolExecutor
from inspect import getattr_static
from threading import Event, RLock

import dask.dataframe as dd
import pandas as pd
import pytest

from cartrs import DecisionTreeClassifier, distributed
from clusters import two_workers

client = pytest.fixture(two_workers, scope="module", name="client")

ROWS = pd.DataFrame({"x": range(6), "y": [0, 0, 0, 1, 1, 1]})


class StalledExpression:
    def __init__(self):
        self.entered, self.released = Event(), Event()

    def _divisions(self):
        self.entered.set()
        return ("released" if self.released.wait(20) else "timed out",)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="Only 3.11 has the lock.")
@pytest.mark.parametrize("call", ["fit", "predict", "predict_proba"])
def test_a_thread_inside_a_cached_property_is_not_waited_for(client, monkeypatch, call):
    tree = DecisionTreeClassifier().fit(ROWS[["x"]], ROWS.y)
    rows = dd.from_pandas(ROWS.assign(**{call: 0}), 2)  # Nothing of it is cached yet.
    X, y = rows[["x"]], rows.y
    divisions, stalled = getattr_static(X.expr, "divisions"), StalledExpression()
    # As Python 3.11 makes it, whatever earlier tests have done.
    monkeypatch.setattr(divisions, "lock", RLock())

    with ThreadPoolExecutor(1) as pool:
        planned = pool.submit(divisions.__get__, stalled)
        assert stalled.entered.wait(20)
        if call == "fit":
            assert distributed.fit(tree, X, y).get_n_leaves() == 2
        else:
            assert len(getattr(distributed, call)(tree, X).compute()) == len(ROWS)
        stalled.released.set()
        assert planned.result() == ("released",)
