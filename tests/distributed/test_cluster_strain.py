"""Lost workers, and too little memory, change nothing."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest

from cartrs import DecisionTreeClassifier as Classifier
from cartrs import DecisionTreeRegressor as Regressor
from cartrs.distributed._budget import choose_budget
from cartrs.distributed._fitting import fit_within
from clusters import TINY, assert_same_fit, cut, two_workers

MEMORY_LIMIT, SPILL_ABOVE = 2_000_000_000, 2_000_000


@pytest.fixture(scope="module")
def client():
    """Workers that spill early. The cluster benchmark goes past the limit itself."""
    target = {"distributed.worker.memory.target": SPILL_ABOVE / MEMORY_LIMIT}
    with dask.config.set(target):
        yield from two_workers(memory_limit=MEMORY_LIMIT)


@pytest.mark.parametrize("n_features", [1, 20, 5000])
def test_no_task_gathers_more_than_a_worker_can_hold(client, n_features):
    n_rows = 10**9
    budget = choose_budget(client, n_rows, n_features, max_depth=None)
    assert MEMORY_LIMIT / 50 < budget.subtree_rows * n_features * 8 < MEMORY_LIMIT / 8
    assert budget.fetch_rows * 24 < MEMORY_LIMIT / 8


def test_no_task_gathers_a_small_table_whole_nor_any_of_a_shallow_tree(client):
    assert choose_budget(client, 1000, 5, max_depth=8).subtree_rows == 500
    assert choose_budget(client, 1000, 5, max_depth=3).subtree_rows == 1


def test_parquet_files_that_are_mostly_spilled(client, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200_001, 12))).add_prefix("x")
    y = X.x0 + X.x1 * X.x2 + np.sin(2 * X.x3) + rng.normal(size=len(X)) > 0
    for number, rows in X.assign(y=y).groupby(X.index // 17_000):
        rows.to_parquet(tmp_path / f"{number}.parquet")
    spilled = []

    def weigh(_):
        sizes = client.run(lambda dask_worker: dask_worker.data.spilled_total.disk)
        spilled.append(sum(sizes.values()))

    table, tree = dd.read_parquet(tmp_path), Classifier(max_depth=10)
    fit_within(None, tree, table.drop(columns="y"), table.y, on_round=weigh)
    assert min(spilled) > 3 * 2 * SPILL_ABOVE
    assert_same_fit(tree, Classifier(max_depth=10).fit(X, y.rename("y")))


def test_workers_killed_between_rounds_and_before_the_subtrees(client):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(800, 3)), rng.exponential(size=800)
    y = X[:, 0] * X[:, 1] + X[:, 2]
    pids = [nanny.pid for nanny in client.cluster.workers.values()]
    # Both die, so that the one holding the tree so far is among them.
    victims = dict(zip([2, None], pids, strict=True))

    def kill(depth):
        if depth in victims:
            psutil.Process(victims.pop(depth)).kill()

    data = [cut(values, [100, 400, 600]) for values in (X, y, weights)]
    spread = fit_within(TINY, Regressor(max_depth=5), *data, on_round=kill)
    assert not victims
    assert_same_fit(spread, Regressor(max_depth=5).fit(X, y, weights))
