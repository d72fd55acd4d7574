"""Lost workers, and too little memory, change nothing."""

from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
from pyarrow import parquet

from cartrs import DecisionTreeClassifier as Classifier
from cartrs import DecisionTreeRegressor as Regressor
from cartrs import distributed
from cartrs.distributed._fitting import fit_within
from clusters import TINY, assert_same_fit, cut, two_workers
from compare import assert_equivalent

MEMORY_LIMIT = 600_000_000

client = pytest.fixture(two_workers, name="client")


@pytest.fixture
def small_client():
    yield from two_workers(memory_limit=MEMORY_LIMIT)


@pytest.fixture
def folder():
    """Unlike ``tmp_path``, this is not kept after the run."""
    with TemporaryDirectory() as name:
        yield Path(name)


def process_ids(client):
    return [nanny.pid for nanny in client.cluster.workers.values()]


def test_workers_killed_between_rounds_and_before_the_subtrees(client):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(800, 3)), rng.exponential(size=800)
    y = X[:, 0] * X[:, 1] + X[:, 2]
    # Both die, so that the one holding the tree so far is among them.
    victims = dict(zip([2, None], process_ids(client), strict=True))

    def kill(depth):
        if depth in victims:
            psutil.Process(victims.pop(depth)).kill()

    data = [cut(values, [100, 400, 600]) for values in (X, y, weights)]
    spread = fit_within(TINY, Regressor(max_depth=5), *data, on_round=kill)
    assert not victims
    assert_same_fit(spread, Regressor(max_depth=5).fit(X, y, weights))


def test_parquet_files_several_times_the_memory_limit(small_client, folder):
    # Each file has the same rows in another order, which a local fit takes as weights.
    n_files, rng = 96, np.random.default_rng(0)
    X = rng.normal(size=(120_000, 20))
    y = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + rng.normal(size=len(X)) > 0
    block = pd.DataFrame((10 * X).astype(np.int64)).add_prefix("x")
    rows = pa.Table.from_pandas(block.assign(y=y))
    for number in range(n_files):
        turned = pa.concat_tables([rows[1000 * number :], rows[: 1000 * number]])
        path = folder / f"{number}.parquet"
        parquet.write_table(turned, path, compression=None, use_dictionary=False)
    assert n_files * path.stat().st_size > 3 * MEMORY_LIMIT

    table, workers = dd.read_parquet(folder), process_ids(small_client)
    tree = distributed.fit(Classifier(max_depth=10), table.drop(columns="y"), table.y)
    assert process_ids(small_client) == workers
    assert tree.get_depth() == 10
    assert tree.tree_.n_node_samples[0] == n_files * len(X)
    repeats = np.full(len(X), n_files)
    assert_equivalent(tree, Classifier(max_depth=10).fit(block, y, repeats))
