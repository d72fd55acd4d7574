"""The cluster grows the local tree, to the last bit, however the rows are cut."""

import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from cartrs import DecisionTreeClassifier as Classifier
from cartrs import DecisionTreeRegressor as Regressor
from cartrs import distributed
from cartrs.distributed._fitting import fit_within
from clusters import TINY, assert_same_fit, collect, cut, fit_both, two_workers
from compare import assert_same_tree

client = pytest.fixture(two_workers, scope="module", autouse=True, name="client")
pytestmark = pytest.mark.filterwarnings("ignore:Column 'serial' was ignored")

N_ROWS = 600
UNEVEN = [0, 7, 7, 8, 350, N_ROWS]

rng = np.random.default_rng(0)
NUMBERS = rng.normal(size=(N_ROWS, 4))
SCORE = NUMBERS[:, 0] + NUMBERS[:, 1] * NUMBERS[:, 2] + rng.normal(0, 0.5, N_ROWS)
CLASSES = np.digitize(SCORE, [-0.5, 0.7])
COUNTS = np.floor(np.exp(SCORE / 2))
WEIGHTS = rng.exponential(size=N_ROWS) * (np.arange(N_ROWS) >= 8)
MESSY = pd.DataFrame(
    {
        "gaps": np.where(rng.random(N_ROWS) < 0.2, np.nan, NUMBERS[:, 0]),
        "ties": NUMBERS[:, 1].round().astype(int),
        "narrow": NUMBERS[:, 2].astype(np.float32),
        "town": [f"t{code}" for code in (2 * SCORE + rng.normal(size=N_ROWS)).round()],
        "serial": [f"s{row // 3}" for row in range(N_ROWS)],
    }
)

CASES = {
    "gini": (Classifier(), CLASSES, None),
    "entropy": (Classifier(criterion="entropy", max_depth=4), CLASSES, WEIGHTS),
    "squared_error": (Regressor(max_depth=4), 1e6 + SCORE, None),
    "weighted_squared_error": (Regressor(max_depth=3), SCORE, WEIGHTS),
    "poisson": (Regressor(criterion="poisson", max_depth=4), COUNTS, WEIGHTS),
    "row_limits": (
        Classifier(min_samples_leaf=0.05, min_samples_split=0.15),
        CLASSES,
        WEIGHTS,
    ),
    "weight_limits": (
        Regressor(min_weight_fraction_leaf=0.03, min_impurity_decrease=0.01),
        SCORE,
        WEIGHTS,
    ),
    "max_leaf_nodes": (Classifier(max_leaf_nodes=25), CLASSES, None),
    "max_features": (Classifier(max_features=2, random_state=3), CLASSES, None),
    "pruned": (Classifier(ccp_alpha=0.005, min_level_count=4), CLASSES, None),
    "pruned_on_error": (Classifier(prune_on="error", max_depth=5), CLASSES, None),
    "class_weight": (
        Classifier(class_weight={0: 0, 1: 0.3, 2: 2}, min_samples_leaf=0.03),
        CLASSES,
        WEIGHTS,
    ),
    "balanced": (Classifier(class_weight="balanced", max_depth=4), CLASSES, None),
}


@pytest.mark.parametrize("case", CASES)
def test_each_option_on_a_messy_frame_with_empty_and_uneven_partitions(case):
    estimator, y, weights = CASES[case]
    spread, local, depths = fit_both(estimator, MESSY, y, weights, UNEVEN)
    assert_same_fit(spread, local)
    assert max(depths) >= 2


@pytest.mark.parametrize("by", [NUMBERS[:, 0], SCORE], ids=["feature", "target"])
@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (Classifier(max_depth=5), np.array(["low", "middle", "high"])[CLASSES]),
        (Regressor(criterion="poisson", max_depth=3), COUNTS),
    ],
    ids=["classes", "counts"],
)
def test_sorted_partitions_lack_whole_classes_and_ranges(estimator, y, by):
    order = np.argsort(by)
    spread, local, _ = fit_both(
        estimator, NUMBERS[order], y[order], cuts=[50, 300, 560]
    )
    assert_same_fit(spread, local)


@pytest.mark.parametrize("case", ["gini", "weighted_squared_error", "poisson"])
@pytest.mark.parametrize("max_bins", [8, 255])
def test_levels_are_pooled_by_the_same_evidence(case, max_bins):
    estimator, y, weights = CASES[case]
    ranks = (SCORE + 0.5 * NUMBERS[:, 3]).argsort().argsort()
    X = MESSY[["gaps"]].assign(shop=[f"s{r // 8}" if r % 9 else None for r in ranks])
    budget = TINY._replace(tuning=(("max_bins", max_bins),))
    spread, local, _ = fit_both(estimator, X, y, weights, UNEVEN, budget)
    assert_same_fit(spread, local)
    assert local.model_.pooled_levels.tolist() == [0, 75]
    assert len(local.model_.schema.columns[1].levels) > 12


@pytest.mark.parametrize("n_rows", [100, N_ROWS])
def test_nothing_is_pooled_if_the_root_would_have_nothing_to_split_on(n_rows):
    X, y = pd.DataFrame({"id": [f"r{row}" for row in range(n_rows)]}), SCORE[:n_rows]
    spread, local, _ = fit_both(Regressor(max_depth=2), X, y, cuts=[40])
    assert_same_fit(spread, local)
    assert spread.get_n_leaves() == 4


def test_rows_that_float32_would_misplace_are_counted():
    X = 1.7e9 + np.arange(N_ROWS)[:, None]
    spread, local, _ = fit_both(Regressor(max_depth=3), X, X[:, 0] - 1.7e9, cuts=UNEVEN)
    assert_same_fit(spread, local)
    threshold, rounded = local.tree_.threshold[0], X.astype(np.float32).astype(float)
    moved = np.count_nonzero((threshold >= X) != (rounded <= threshold))
    assert spread.model_.float32_misplaced[0] == moved > 1


def test_more_partitions_than_one_task_merges():
    cuts = range(30, N_ROWS, 30)
    spread, local, _ = fit_both(Classifier(max_depth=2), NUMBERS, CLASSES, cuts=cuts)
    assert_same_fit(spread, local)


def test_partitions_that_differ_in_layout_and_width():
    X = NUMBERS.astype(np.float32).astype(float)
    X[300:] = NUMBERS[300:]
    parts = [np.asfortranarray(X[300:]), X[:300].astype(np.float32)]
    y = np.roll(SCORE, 300)
    spread = distributed.fit(Regressor(), collect(parts), cut(y, [300]))
    assert_same_fit(spread, Regressor().fit(np.concatenate(parts), y))


def test_a_frame_that_is_one_block_in_some_partitions_only():
    X = pd.DataFrame(np.tile(NUMBERS, (5, 1)), columns=list("abcd"))
    X["e"] = np.arange(len(X)) % 7
    y = np.tile(SCORE, 5) + X.e
    spread, local, _ = fit_both(Regressor(max_depth=9), X, y, cuts=[99], budget=None)
    assert_same_fit(spread, local)


def test_arrays_and_series_are_matched_by_position_however_each_is_cut():
    X = da.from_array(NUMBERS, chunks=(250, 3))
    y = cut(pd.Series(CLASSES, index=np.arange(N_ROWS)[::-1]), [0, 100, 100, 599])
    weights = cut(WEIGHTS, [])
    spread = distributed.fit(Classifier(), X, y, weights)
    assert_same_fit(spread, Classifier().fit(NUMBERS, CLASSES, WEIGHTS))


def test_columns_of_one_shuffled_and_filtered_frame_stay_together(client):
    frame = MESSY.assign(y=SCORE, w=WEIGHTS)
    rows = dd.from_pandas(frame, 5).shuffle("ties").query("narrow < 1")
    kept = frame.query("narrow < 1")
    tree, columns = Regressor(max_depth=4), list(MESSY)
    spread = distributed.fit(clone(tree), rows[columns], rows[["y"]], rows.w, client)
    assert_same_fit(spread, tree.fit(kept[columns], kept.y, kept.w))


def test_balancing_fractional_weights_agrees_but_for_rounding():
    tree = Classifier(class_weight="balanced", max_depth=3)
    spread, local, _ = fit_both(tree, NUMBERS, CLASSES, WEIGHTS, UNEVEN)
    assert_same_tree(spread, local)


def test_rounds_alone_can_grow_down_to_single_rows():
    X, y, budget = MESSY[:12], SCORE[:12], TINY._replace(subtree_rows=1, fetch_rows=4)
    spread, local, _ = fit_both(Regressor(), X, y, cuts=[5], budget=budget)
    assert_same_fit(spread, local)


@pytest.mark.parametrize("verbose", [False, True])
def test_verbose_shows_a_bar(verbose, capsys):
    tree = Classifier(max_depth=4, verbose=verbose)
    distributed.fit(tree, cut(NUMBERS, [200]), cut(CLASSES, [200]))
    assert ("Growing the tree: 100%" in capsys.readouterr().err) == verbose
    assert_same_fit(tree, clone(tree).fit(NUMBERS, CLASSES))


def test_one_weight_for_all_rows():
    data = cut(NUMBERS, [200]), cut(SCORE, [200]), 2.5
    spread = distributed.fit(Regressor(max_depth=1), *data)
    assert_same_fit(spread, Regressor(max_depth=1).fit(NUMBERS, SCORE, 2.5))


@pytest.mark.parametrize("n_rows", [1, 30])
def test_a_root_that_is_a_leaf_or_a_subtree(n_rows):
    X, y = NUMBERS[:n_rows], SCORE[:n_rows]
    spread, local, _ = fit_both(Regressor(), X, y, cuts=[1])
    assert_same_fit(spread, local)


def test_a_large_table_with_the_default_limits():
    X = np.random.default_rng(1).normal(size=(150_000, 5)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + np.sin(3 * X[:, 2]) + X[:, 3] > 0
    tree = Classifier(min_samples_leaf=5)
    spread, local, _ = fit_both(tree, X, y, cuts=[10_001, 90_000], budget=None)
    assert_same_fit(spread, local)


def test_each_partition_is_read_once_and_nothing_is_left_on_the_cluster(
    client, tmp_path
):
    frame, log = MESSY.assign(y=CLASSES), tmp_path / "reads"

    def read(start):
        with log.open("a") as file:
            print(start, file=file)
        return frame[start : start + 200]

    rows = dd.from_map(read, [0, 200, 400], meta=frame[:0])
    fit_within(TINY, Classifier(max_depth=4), rows.drop(columns="y"), rows.y)
    assert sorted(log.read_text().split()) == ["0", "200", "400"]
    deadline = time.monotonic() + 30
    while any(client.has_what().values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
