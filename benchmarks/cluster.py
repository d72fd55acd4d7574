"""A fit on two one-thread workers, beside a local fit and XGBoost's histogram tree."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import xgboost.dask
from dask.distributed import Client, LocalCluster, wait
from sklearn.base import clone
from xgboost.collective import Config

from benchmarks.datasets import Dataset, gaussian
from benchmarks.libraries import LIBRARIES
from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings
from cartrs import DecisionTreeClassifier, distributed
from cartrs.distributed._budget import Budget
from cartrs.distributed._fitting import fit_within

LOOPBACK = "127.0.0.1"
N_ROWS, N_PARTITIONS, DEPTH = 10_000_000, 8, 8
REPEATS = 3
# As a larger cluster would choose, for which a tree this deep is shallow.
ROUNDS_ONLY = Budget(subtree_rows=1, fetch_rows=N_ROWS)
SPILLED_ROWS, SPILLED_FILES, SPILLED_DEPTH, MEMORY_LIMIT = 12_000_000, 96, 10, 600e6


@contextmanager
def start_cluster(n_workers: int, **options: Any) -> Iterator[Client]:
    """Start one-thread worker processes on this machine."""
    cluster = LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )
    with cluster, Client(cluster) as client:
        yield client


def spread(client: Client, values: Any) -> da.Array:
    """Deal an array's rows to the workers in turn, so that no fit pays for loading."""
    chunks = [
        da.from_delayed(client.scatter(part, worker), part.shape, part.dtype)
        for part, worker in zip(
            np.split(values, N_PARTITIONS), cycle(sorted(client.nthreads()))
        )
    ]
    array = da.concatenate(chunks).persist()
    wait(array)
    return array


def quickest(call: Any, *arguments: Any) -> float:
    """Time a call several times, since the first pays for the workers' imports."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        call(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def boost(client: Client, X: da.Array, y: da.Array) -> None:
    """Grow one unregularised histogram tree."""
    options = {"max_depth": DEPTH, "eta": 1, "lambda": 0, "min_child_weight": 0}
    matrix = xgboost.dask.DaskQuantileDMatrix(client, X, y)
    tracker = Config(tracker_host_ip=LOOPBACK)
    xgboost.dask.train(client, options, matrix, num_boost_round=1, coll_cfg=tracker)


def bytes_sent(client: Client) -> int:
    """Add up the workers' own counts of what they have sent."""
    counts = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return sum(counts.values())


def print_traffic(client: Client, budget: Budget | None, *arguments: Any) -> None:
    """Print each level's rounds, bytes and time. Counting slows the fit a little."""
    marks = []

    def mark(stage: int | str | None) -> None:
        marks.append((stage, bytes_sent(client), time.perf_counter()))

    mark("Reading")
    fit_within(budget, *arguments, on_round=mark)
    mark("End")
    rounds, sent, seconds = Counter[Any](), Counter[Any](), Counter[Any]()
    for (stage, before, start), (_, after, stop) in pairwise(marks):
        rounds[stage] += isinstance(stage, int)
        sent[stage] += after - before
        seconds[stage] += stop - start
    print_header("Depth", "Rounds", "MB moved", "s")
    for stage, count in rounds.items():
        name = "Subtrees" if stage is None else stage
        print_row(
            name, count or "", f"{sent[stage] / 1e6:.2f}", f"{seconds[stage]:.2f}"
        )


def require_same(tree: Any, local: Any) -> None:
    """Stop unless the cluster grew the local tree."""
    for ours, theirs in zip(tree.model_.nodes, local.model_.nodes, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def compare(client: Client, name: str, data: Dataset, threads: int) -> None:
    """Time the three fits, and then follow two more round by round."""
    X, y = (spread(client, values) for values in data)
    local, tree = (LIBRARIES["cartrs"](data, DEPTH, n) for n in (threads, 1))
    alone, ours = quickest(local.fit, *data), quickest(distributed.fit, tree, X, y)
    theirs = quickest(boost, client, X, y)
    require_same(tree, local)
    print_header("Table", "Cluster, s", "Local, s", "Ratio", "`xgboost.dask`, s")
    print_row(
        name, *(f"{figure:.2f}" for figure in (ours, alone, ours / alone, theirs))
    )
    print_traffic(client, None, tree, X, y)
    print_traffic(client, ROUNDS_ONLY, tree, X, y)


def spill(n_workers: int) -> None:
    """Fit Parquet files that are several times a worker's memory limit."""
    X, y = gaussian(is_regression=False, n_rows=SPILLED_ROWS)
    tree = DecisionTreeClassifier(max_depth=SPILLED_DEPTH)
    with (
        TemporaryDirectory() as folder,
        start_cluster(n_workers, memory_limit=MEMORY_LIMIT) as client,
    ):
        for number, rows in enumerate(np.split(np.arange(len(y)), SPILLED_FILES)):
            frame = pd.DataFrame(X[rows], dtype=float).add_prefix("x").assign(y=y[rows])
            path = Path(folder, f"{number}.parquet")
            frame.to_parquet(path, compression=None, use_dictionary=False)
        size = SPILLED_FILES * path.stat().st_size
        print(f"\n{size / 1e9:.1f} GB of Parquet on workers of {MEMORY_LIMIT / 1e9} GB")
        table, workers = dd.read_parquet(folder), set(client.nthreads())
        print_traffic(client, None, tree, table.drop(columns="y"), table.y)
        if set(client.nthreads()) != workers:
            raise AssertionError("A worker ran out of memory.")
    require_same(tree, clone(tree).fit(X, y))


def run(settings: Settings) -> None:
    """Print the times and the traffic. There is a worker for each thread."""
    for name, is_regression in [("classes", False), ("regression", True)]:
        if settings.wants(name):
            with start_cluster(settings.threads) as client:
                compare(client, name, gaussian(is_regression, N_ROWS), settings.threads)
    if settings.wants("spilled"):
        spill(settings.threads)
