"""A forest whose trees are spread over workers is the local forest."""

import os
from copy import deepcopy

import dask.array as da
import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import sparse
from sklearn.base import clone

from cartrs import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from cartrs.distributed import _sampled_forest, fit, predict, predict_proba
from cartrs.distributed._budget import list_threads
from cartrs.distributed._forests import fit_forest
from cartrs.distributed._partitions import Data
from clusters import cut, two_workers

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.normal(size=(301, 3)), RNG.exponential(size=301)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(
    c=np.where(X[:, 2] > 1, np.nan, X[:, 2]), town=RNG.choice(list("uvwxyz"), 301)
)
VALUES = X[:, 0] * X[:, 1] + FRAME.town.isin(["u", "x"]).to_numpy()
LABELS = pd.Series(np.where(VALUES > 0.5, "high", "low"), name="grade")
CUTS = [0, 70, 70, 200]
NAMES = [f"person {i}" for i in range(301)]
SHOPS = np.where(VALUES > 1, "shop 0", [f"shop {i}" for i in RNG.integers(1, 150, 301)])


@pytest.fixture(scope="module")
def client():
    yield from two_workers(memory_limit=2_000_000_000)


def assert_same_fit(spread, local):
    np.testing.assert_equal(spread.model_.__getstate__(), local.model_.__getstate__())
    np.testing.assert_equal(spread.estimators_samples_, local.estimators_samples_)
    assert vars(spread).keys() == vars(local).keys()
    assert spread.estimator_.get_params() == local.estimator_.get_params()
    for name in vars(local):
        if name.startswith("oob_"):
            np.testing.assert_equal(getattr(spread, name), getattr(local, name))


@pytest.mark.parametrize(
    ("forest", "table", "y", "weights"),
    [
        (RandomForestClassifier(40, oob_score=True), FRAME, LABELS, None),
        (RandomForestClassifier(5, class_weight="balanced"), FRAME, LABELS, WEIGHTS),
        (RandomForestClassifier(5, class_weight="balanced_subsample"), X, LABELS, None),
        (RandomForestRegressor(7, max_samples=0.5, ccp_alpha=0.01), X, VALUES, WEIGHTS),
        (RandomForestRegressor(3, missing="surrogate"), FRAME, VALUES, None),
        (RandomForestRegressor(3, criterion="absolute_error"), X, VALUES, None),
        (ExtraTreesClassifier(1, loss_matrix=[[0, 3], [1, 0]]), FRAME, LABELS, None),
        (ExtraTreesRegressor(6, keep_targets=True), FRAME, VALUES, WEIGHTS),
    ],
)
def test_the_forest_is_the_local_one(client, forest, table, y, weights):
    local = clone(forest.set_params(random_state=3)).fit(table, y, weights)
    rows, chances = cut(table, CUTS), None if weights is None else cut(weights, [9])
    assert fit(forest, rows, cut(y, [150]), chances) is forest
    assert_same_fit(forest, local)
    np.testing.assert_array_equal(predict(forest, rows).compute(), local.predict(table))
    if hasattr(local, "classes_"):
        shares = predict_proba(forest.model_, rows).compute()
        np.testing.assert_array_equal(shares, local.predict_proba(table))


def test_every_worker_grows_trees(client):
    fit(RandomForestRegressor(4), cut(X, []), cut(VALUES, []))

    def last_started(dask_worker):
        log = dask_worker.state.log
        keys = [entry[0] for entry in log if "executing" in entry[1:3]]
        return [key[0] for key in keys if key[0].startswith("grow_bundle")][-1]

    first, second = client.run(last_started).values()
    assert first == second


def test_a_workers_warning_reaches_the_caller(client):
    with pytest.warns(UserWarning, match="do not have OOB scores") as caught:
        fit(RandomForestRegressor(2, oob_score=True), cut(X, CUTS), cut(VALUES, CUTS))
    assert caught[0].filename == __file__


def test_a_refused_fit_keeps_the_earlier_forest(client):
    forest = RandomForestRegressor(2).fit(X, VALUES)
    model, rows = forest.model_, cut(X, CUTS)
    with pytest.raises(ValueError, match="y has 300 rows, but X has 301"):
        fit(forest, rows, cut(VALUES[1:], CUTS))
    with pytest.raises(ValueError, match="y contains NaN"):
        fit(forest, rows, cut(VALUES * np.nan, CUTS))
    forest.set_params(warm_start=True, n_estimators=3)
    with pytest.raises(ValueError, match=r"warm_start.*same columns"):
        fit(forest, cut(FRAME, CUTS), cut(VALUES, CUTS))
    assert forest.model_ is model


def test_several_outputs_and_sparse_chunks(client):
    table, y = sparse.csr_matrix(X * (X > 0)), np.column_stack([VALUES, X[:, 0]])
    forest = RandomForestRegressor(30, oob_score=True, random_state=0)
    rows = da.from_array(table, chunks=(100, 2), asarray=False)
    assert_same_fit(fit(forest, rows, cut(y, CUTS)), clone(forest).fit(table, y))
    forest.fit(table, VALUES)
    np.testing.assert_array_equal(
        predict(forest, rows).compute(), forest.predict(table)
    )


def fit_by_samples(client, forest, table, y, weights=None):
    """Fit as if the table were too large for a worker, though its weights are not."""
    chances = None if weights is None else cut(weights, [9])
    data = Data(cut(table, [*CUTS, 220, 260]), cut(y, [150]), chances)
    fit_forest(client, forest, data, room=32 * len(y))
    return forest


@pytest.mark.filterwarnings("ignore:Column '(name|shop)' was ignored")
@pytest.mark.parametrize(
    ("forest", "table", "y", "weights"),
    [
        (RandomForestClassifier(5), X.round(1), LABELS, None),
        (RandomForestClassifier(3, class_weight="balanced"), FRAME, LABELS, None),
        (RandomForestClassifier(3, class_weight="balanced_subsample"), X, LABELS, None),
        (RandomForestRegressor(3, ccp_alpha=0.01), X, VALUES, WEIGHTS * (X[:, 0] < 1)),
        (RandomForestRegressor(3, missing="surrogate"), FRAME, VALUES, None),
        (RandomForestRegressor(3, criterion="quantile"), X, VALUES, None),
        (RandomForestRegressor(9, criterion="poisson"), X, X[:, 0] > 2.3, None),
        (RandomForestRegressor(3, monotonic_cst=[1, 0, 0]), X, VALUES, None),
        (ExtraTreesRegressor(3, min_samples_leaf=0.01), X, VALUES, None),
        (ExtraTreesClassifier(3), FRAME.assign(shop=SHOPS), LABELS, None),
        (
            RandomForestRegressor(3),
            FRAME[[]].assign(a=1.0, b=2.0, name=NAMES),
            VALUES,
            None,
        ),
    ],
)
def test_trees_grown_from_their_samples_are_the_local_ones(
    client, forest, table, y, weights
):
    forest.set_params(random_state=3, bootstrap=True, max_samples=0.3)
    local = clone(forest).fit(table, y, weights)
    assert_same_fit(fit_by_samples(client, forest, table, y, weights), local)
    assert forest.oob_importances(table, y) == local.oob_importances(table, y)


def test_samples_drawn_by_exposure(client):
    forest = RandomForestRegressor(
        3, criterion="poisson", max_samples=0.3, random_state=0
    )
    y, years = VALUES > 0, 9 * WEIGHTS
    data = Data(cut(X, CUTS), cut(y, [150]), None, cut(years, [9]))
    fit_forest(client, forest, data, room=32 * len(y))
    assert_same_fit(forest, clone(forest).fit(X, y, exposure=years))


@pytest.mark.parametrize("is_whole", [True, False])
def test_warm_start_on_other_levels(client, is_whole):
    forest = RandomForestRegressor(2, warm_start=True, max_samples=99, random_state=0)
    forest.fit(FRAME.replace("u", "a"), VALUES).set_params(n_estimators=5)
    local = deepcopy(forest).fit(FRAME, VALUES)
    if is_whole:
        fit(forest, cut(FRAME, CUTS), cut(VALUES, CUTS))
    else:
        fit_by_samples(client, forest, FRAME, VALUES)
    assert_same_fit(forest, local)


@pytest.mark.parametrize(
    ("forest", "cause"),
    [
        (RandomForestRegressor(), "unless max_samples draws at most 1,136,363 rows"),
        (RandomForestRegressor(max_samples=0.2), "unless max_samples"),
        (RandomForestRegressor(max_samples=10**7), "unless max_samples"),
        (ExtraTreesRegressor(), "with bootstrap=False"),
        (RandomForestRegressor(max_samples=9, oob_score=True), "with oob_score"),
        (
            RandomForestClassifier(max_samples=9, class_weight="balanced"),
            "with sample_w",
        ),
    ],
)
def test_samples_too_large_for_a_worker_are_refused_unread(client, forest, cause):
    def unread(block):
        raise AssertionError

    table = da.zeros((10**7, 20)).map_blocks(unread, meta=np.empty((0, 20)))
    with pytest.raises(NotImplementedError, match=f"too large for one worker {cause}"):
        fit(forest, table, da.zeros(10**7))


def test_a_table_too_large_for_a_worker_fits_by_its_samples(client):
    table = da.random.default_rng(0).random((10**7, 2), np.float32, chunks=(10**6, 2))
    table = table.map_blocks(np.asarray, chunks=((np.nan,) * 10, (2,)))
    y = table[:, 0] > 0.5
    with pytest.raises(NotImplementedError, match="too large for one worker unless"):
        fit(RandomForestClassifier(), table, y)
    forest = fit(RandomForestClassifier(3, max_samples=500), table, y)
    assert forest.predict([[0.1, 0.5], [0.9, 0.5]]).tolist() == [False, True]
    assert forest.model_.n_rows == 10**7


def test_a_worker_killed_between_waves_of_samples(client, monkeypatch):
    asked = []

    def list_after_a_death(client):
        asked.append(workers := list_threads(client))
        if len(asked) == 2:
            pid = client.run(os.getpid, workers=workers[:1])[workers[0]]
            psutil.Process(pid).kill()
        return workers

    monkeypatch.setattr(_sampled_forest, "list_threads", list_after_a_death)
    monkeypatch.setattr(_sampled_forest, "count_gathered_rows", lambda *_: 100)
    forest = RandomForestClassifier(7, max_samples=100, random_state=0)
    local = clone(forest).fit(FRAME, LABELS, WEIGHTS)
    assert_same_fit(fit_by_samples(client, forest, FRAME, LABELS, WEIGHTS), local)
    client.wait_for_workers(2)
    assert asked[0][0] not in client.nthreads()


def test_a_worker_killed_before_the_forest_is_whole(client, tmp_path):
    killed = tmp_path / "killed"

    def score_or_die(actual, predicted):
        if not killed.exists():
            killed.touch()
            psutil.Process().kill()
        return np.mean(actual == predicted)

    forest = RandomForestClassifier(40, oob_score=score_or_die, random_state=0)
    workers = set(client.nthreads())
    fit(forest, cut(FRAME, CUTS), cut(LABELS, CUTS))
    assert len(workers - set(client.nthreads())) == 1
    assert_same_fit(forest, clone(forest).fit(FRAME, LABELS))
