"""Under a cap on memory, a job finishes or raises MemoryError. And nothing leaks."""

import gc
import pickle
import warnings
from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesRegressor,
    RandomForestRegressor,
)
from child_process import in_child, linux_only, memory_in_use

pytestmark = linux_only

MEGABYTE = 2**20


def allow(megabytes):
    """Cap the address space at this much more than is in use."""
    import resource

    cap = memory_in_use("VmSize") + megabytes * MEGABYTE
    resource.setrlimit(resource.RLIMIT_AS, (cap, resource.RLIM_INFINITY))


def noise(n_rows, n_columns):
    random = np.random.default_rng(0)
    return random.random((n_rows, n_columns)), random.random(n_rows)


def fitting(tree, X, y):
    return lambda n_jobs: tree.set_params(n_jobs=n_jobs).fit(X, y)


def many_rows():
    return fitting(DecisionTreeRegressor(max_depth=2), *noise(1_000_000, 2))


def many_columns():
    return fitting(DecisionTreeRegressor(max_depth=1), *noise(200, 20_000))


def many_nodes():
    X, y = noise(5000, 1)
    return fitting(DecisionTreeClassifier(), X, (500 * y).astype(int))


def levels_by_classes():
    X, y = noise(40_000, 1)
    tree = DecisionTreeClassifier(
        max_depth=1, categorical_features=[0], min_level_count=1
    )
    return fitting(tree, (10_000 * X).astype(int), (1000 * y).astype(int))


def medians():
    tree = DecisionTreeRegressor(criterion="absolute_error", max_depth=1)
    return fitting(tree, *noise(300_000, 2))


def sparse_rows():
    X, y = noise(300_000, 4)
    return fitting(DecisionTreeRegressor(max_depth=1), sparse.csc_array(X), y)


def folds():
    return fitting(DecisionTreeRegressor(ccp_alpha="cv", cv=3), *noise(30_000, 2))


def forest():
    trees = RandomForestRegressor(4, oob_score=True, keep_targets=True, max_depth=3)
    X, y = noise(100_000, 2)

    def job(n_jobs):
        with warnings.catch_warnings(action="ignore"):  # Some rows are never left out.
            trees.set_params(n_jobs=n_jobs).fit(X, y).oob_importances(X, y)

    return job


def many_trees():
    return fitting(ExtraTreesRegressor(200), *noise(10_000, 1))


def paths():
    X, y = noise(200_000, 1)
    model = DecisionTreeRegressor(n_jobs=1).fit(X[:5000], y[:5000]).model_
    return lambda n_jobs: model.decision_path(X, n_jobs=n_jobs)


def least_cap_that_serves(prepare, n_jobs):
    job = prepare()
    for megabytes in [0, *np.geomspace(2, 4096, 30).astype(int).tolist()]:
        allow(megabytes)
        with suppress(MemoryError):
            job(n_jobs)
            return megabytes
    return np.inf


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "job",
    [
        many_rows,
        many_columns,
        many_nodes,
        levels_by_classes,
        medians,
        sparse_rows,
        folds,
        forest,
        many_trees,
        paths,
    ],
)
def test_no_cap_aborts_a_job_and_a_roomy_one_lets_it_finish(job, n_jobs):
    assert 0 < in_child(least_cap_that_serves, job, n_jobs) < 1024


def classify_a_million_labels():
    X, _ = noise(1_000_000, 1)
    allow(4096)
    with pytest.warns(UserWarning, match="unique classes"):
        DecisionTreeClassifier().fit(X, np.arange(len(X)))


def test_a_million_labels_are_a_memory_error_that_names_the_slip():
    with pytest.raises(MemoryError, match="use DecisionTreeRegressor"):
        in_child(classify_a_million_labels)


def growth_over_repeated_fits():
    X, y = noise(6000, 3)
    X[:, 0] = (X[:, 0] * 30).astype(int)
    tree = DecisionTreeRegressor(
        categorical_features=[0], missing="surrogate", n_jobs=2
    )
    sizes = []
    for _ in range(40):
        # Each round copies the table, and makes trees of about a megabyte.
        table = X.repeat(2, axis=1)
        pickle.loads(pickle.dumps(tree.fit(table, y))).prune(1e-9).predict(table)
        with pytest.raises(ValueError, match="infinity"):
            tree.fit(table, y * np.inf)
        gc.collect(1)
        sizes.append(memory_in_use("VmRSS"))
    return min(sizes[-10:]) - max(sizes[:10])


def test_repeated_fits_leak_nothing():
    assert in_child(growth_over_repeated_fits) < 4 * MEGABYTE


def test_threads_that_can_have_no_work_need_no_memory():
    column = np.arange(6_000_000, dtype=np.float32)[:, None]
    tree = DecisionTreeClassifier(splitter="random", max_depth=1, n_jobs=256)
    assert tree.fit(column, column[:, 0] > 1e6).get_n_leaves() == 2
