"""Worker processes on loopback, and tables cut into partitions for them."""

from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask.distributed import Client, LocalCluster
from sklearn.base import clone

from cartrs.distributed._budget import Budget
from cartrs.distributed._fitting import fit_within
from compare import assert_identical

# So that a few hundred rows take many rounds, with bins to open and fetches to ration.
TINY = Budget(subtree_rows=120, fetch_rows=1000, tuning=(("max_bins", 8),))


def two_workers(**options):
    """Yield a client, as a fixture does."""
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )
    with cluster, Client(cluster) as client:
        yield client


def cut(values, cuts):
    """Partition an array, frame or series at these rows, hiding the lengths."""
    rows = getattr(values, "iloc", values)
    return collect([rows[a:b] for a, b in pairwise([0, *cuts, len(values)])])


def collect(parts):
    """Make a collection of exactly these partitions, even if their types differ."""
    first, tasks = parts[0], [dask.delayed(part, pure=False) for part in parts]
    if isinstance(first, np.ndarray):
        shape = (np.nan, *first.shape[1:])
        chunks = [da.from_delayed(task, shape, meta=first[:0]) for task in tasks]
        return da.concatenate(chunks, allow_unknown_chunksizes=True)
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(tasks, meta=first.iloc[:0], verify_meta=False)


def fit_both(estimator, X, y, weights=None, cuts=(), budget=TINY):
    """Fit on the cluster and on this machine, and list the depth of each round."""
    depths = []
    data = [None if values is None else cut(values, cuts) for values in (X, y, weights)]
    spread = fit_within(budget, clone(estimator), *data, on_round=depths.append)
    return spread, clone(estimator).fit(X, y, weights), depths[:-1]


def assert_same_fit(spread, local):
    assert_identical(spread, local)
    assert spread.model_.schema == local.model_.schema
    assert vars(spread).keys() == vars(local).keys()
    for name in (
        "target_names",
        "had_missing",
        "whole_numbers",
        "feature_ranges",
        "class_weights",
        "classes",
        "pooled_levels",
        "float32_misplaced",
    ):
        np.testing.assert_equal(*(getattr(m.model_, name) for m in (spread, local)))
    assert spread.max_features_ == local.max_features_
    assert spread.ccp_alpha_ == local.ccp_alpha_
    if hasattr(local, "classes_"):
        assert spread.classes_.dtype == local.classes_.dtype
