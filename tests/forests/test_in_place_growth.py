"""The trees that are grown in place are those of the general grower."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cartrs
from budget import examples
from compare import ACCURACY, assert_identical, assert_same_tree
from strategies import searching_by

COLUMNS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.normal(size=n).astype(np.float32),
    lambda rng, n: rng.lognormal(0, 4, n),
    lambda rng, n: rng.integers(2, size=n),
    lambda rng, n: rng.integers(40, size=n),
    lambda rng, n: rng.integers(400, size=n) * (rng.random(n) < 0.1),
    lambda rng, n: np.arange(n) // 2,
    lambda rng, n: 1.7e9 + rng.integers(1000, size=n),
    lambda rng, n: np.zeros(n),
]
TARGETS = {
    "two classes": lambda score: score > 0,
    "a rare class": lambda score: score > 3,
    "many classes": lambda score: np.round(3 * score).astype(int) % 11,
    "two classes, entropy": lambda score: score > 0,
    "a rare class, entropy": lambda score: score > 3,
    "many classes, entropy": lambda score: np.round(3 * score).astype(int) % 11,
    "numbers": lambda score: score,
    "few numbers": lambda score: 1e8 + np.round(score),
    "heavy tails": lambda score: np.exp(4 * score),
}
# Only random cuts are scored by Poisson deviance.
COUNTS = {
    "counts, poisson": lambda score: np.floor(np.exp(score.clip(max=9) - 1)),
    "rates, poisson": lambda score: np.exp(3 * score),
}
TREE_LIMITS = {
    "max_features": st.sampled_from([1, "sqrt", 0.6, None]),
    "max_depth": st.integers(2, 9),
    "min_samples_leaf": st.sampled_from([2, 7, 0.1]),
    "min_samples_split": st.sampled_from([5, 40]),
    "min_weight_fraction_leaf": st.sampled_from([0.002, 0.2]),
}
LIMITS = st.fixed_dictionaries({}, optional=TREE_LIMITS | {"bootstrap": st.booleans()})


def table(rng, n_rows, n_columns, oddity):
    kinds = rng.choice(len(COLUMNS), n_columns)
    X = np.column_stack([COLUMNS[kind](rng, n_rows) for kind in kinds]).astype(float)
    ranks = X[:, :3].argsort(axis=0).argsort(axis=0) / n_rows - 0.5
    score = ranks.sum(axis=1) * rng.choice([0, 1, 6]) + rng.normal(size=n_rows)
    if oddity != "none":
        is_odd = rng.random(X.shape) < rng.choice([0, 0.02, 0.6], n_columns)
        odd = [np.nan] if oddity == "gaps" else [np.nan, np.inf, -np.inf]
        X[is_odd] = rng.choice(odd, is_odd.sum())
    return X.astype(rng.choice(["f4", "f8"]), order=rng.choice(["C", "F"])), score


def with_levels(rng, X, score):
    frame = pd.DataFrame(X).add_prefix("x")
    for number in range(rng.choice([1, 3, 8])):
        n_levels = rng.choice([2, 3, 6, 12, 25])
        codes = rng.integers(n_levels, size=len(X))
        score = score + rng.normal(size=n_levels)[codes] * rng.integers(2)
        codes[rng.random(len(X)) < rng.choice([0, 0, 0.1])] = -1
        levels = pd.Categorical.from_codes(codes, range(n_levels))
        frame.insert(int(rng.integers(frame.shape[1] + 1)), f"c{number}", levels)
    return frame, score


def assert_as_the_general_grower(family, X, score, target, weights=None, **params):
    y = (TARGETS | COUNTS)[target](score)
    if target.endswith(("entropy", "poisson")):
        params["criterion"] = target.split()[-1]
    task = "Regressor" if y.dtype.kind == "f" else "Classifier"
    n_trees = 1 if family.endswith("Tree") else 2
    params |= {"n_estimators": n_trees} if n_trees > 1 else {}
    make = partial(getattr(cartrs, family + task), random_state=0, **params)
    with searching_by("general"):
        general = make().fit(X, y, weights)
    with searching_by("default") as search:
        in_place = make().fit(X, y, weights)
    assert search.effort()["trees_in_place"] == n_trees
    trees = (getattr(model, "estimators_", [model]) for model in (in_place, general))
    for pair in zip(*trees, strict=True):
        assert_same_tree(*pair)
        gains = [tree.model_.gains for tree in pair]
        doubt = ACCURACY * pair[1].tree_.impurity[0]
        np.testing.assert_allclose(*gains, ACCURACY, doubt)
        for name in ["float32_misplaced"] + ["class_counts"] * (task == "Classifier"):
            np.testing.assert_equal(*(getattr(tree.model_, name) for tree in pair))


@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees"])
@pytest.mark.parametrize("target", TARGETS)
@examples(20)
@given(
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([400, 60, 3_000]),
    n_columns=st.sampled_from([5, 1, 17, 40, 90]),
    oddity=st.sampled_from(["none", "gaps", "infinities"]),
    params=LIMITS,
)
def test_any_table(family, target, seed, n_rows, n_columns, oddity, params):
    X, score = table(np.random.default_rng(seed), n_rows, n_columns, oddity)
    assert_as_the_general_grower(family, X, score, target, **params)


@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees"])
@pytest.mark.parametrize("target", TARGETS)
@examples(10)
@given(
    seed=st.integers(0, 2**32),
    n_columns=st.sampled_from([5, 1, 40]),
    oddity=st.sampled_from(["none", "gaps", "infinities"]),
    params=LIMITS,
)
def test_any_table_with_levels(family, target, seed, n_columns, oddity, params):
    rng = np.random.default_rng(seed)
    X, score = with_levels(rng, *table(rng, 400, n_columns, oddity))
    assert_as_the_general_grower(family, X, score, target, **params)


@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees"])
@pytest.mark.parametrize("target", TARGETS)
def test_nodes_that_outgrow_the_cache_and_the_buckets(family, target):
    X, score = table(np.random.default_rng(1), 60_000, 9, "gaps")
    params = {"max_depth": 5, "max_features": 2}
    assert_as_the_general_grower(family, X, score, target, **params)


@pytest.mark.parametrize("n_values", [2**16 - 1, 2**16])
def test_the_most_ranks_that_fit_in_two_bytes(n_values):
    X = np.append(np.arange(n_values), [np.nan] * 3)[:, None]
    score = (X[:, 0] == n_values - 1) * 1.0
    assert_as_the_general_grower("RandomForest", X, score, "numbers", bootstrap=False)


@pytest.mark.parametrize("end", [255, 256, -1, 2**15 - 1, 2**15, -(2**15) - 1, 0.1])
def test_the_ends_of_each_narrow_type(end):
    rng = np.random.default_rng(4)
    X = np.asfortranarray(rng.choice([0.0, 1.0, end], (200, 3)))
    assert_as_the_general_grower("ExtraTrees", X, rng.normal(size=200), "numbers")


@pytest.mark.parametrize("target", ["two classes", "a rare class", "many classes"])
@examples(10)
@given(seed=st.integers(0, 2**32), oddity=st.sampled_from(["none", "infinities"]))
def test_extra_trees_with_class_weights(target, seed, oddity):
    rng = np.random.default_rng(seed)
    X, score = with_levels(rng, *table(rng, 400, 5, oddity))
    params = {"class_weight": "balanced", "min_samples_leaf": int(rng.choice([1, 4]))}
    assert_as_the_general_grower("ExtraTrees", X, score, target, **params)


@pytest.mark.parametrize("target", TARGETS | COUNTS)
@examples(25)
@given(
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([400, 3_000]),
    n_columns=st.sampled_from([5, 1, 17, 40, 90]),
    oddity=st.sampled_from(["none", "gaps", "infinities"]),
    params=st.fixed_dictionaries({}, optional=TREE_LIMITS),
)
def test_a_lone_tree_of_random_cuts(target, seed, n_rows, n_columns, oddity, params):
    rng = np.random.default_rng(seed)
    X, score = table(rng, n_rows, n_columns, oddity)
    if rng.random() < 0.3:
        X, score = with_levels(rng, X, score)
    weights = rng.integers(4, size=n_rows) if rng.random() < 0.3 else None
    assert_as_the_general_grower("ExtraTree", X, score, target, weights, **params)


@pytest.mark.parametrize("target", ["numbers", "few numbers", "heavy tails"])
@pytest.mark.parametrize("oddity", ["none", "infinities"])
def test_a_full_regression_tree_that_draws_few_columns(target, oddity):
    X, score = table(np.random.default_rng(5), 3_000, 17, oddity)
    assert_as_the_general_grower("DecisionTree", X, score, target, max_features=3)


@pytest.mark.parametrize("target", COUNTS)
@examples(15)
@given(seed=st.integers(0, 2**32), params=LIMITS)
def test_extra_trees_of_counts(target, seed, params):
    rng = np.random.default_rng(seed)
    X, score = with_levels(rng, *table(rng, 400, 17, "gaps"))
    assert_as_the_general_grower("ExtraTrees", X, score, target, **params)


@pytest.mark.parametrize("target", ["two classes", "many classes", "numbers", *COUNTS])
@examples(15)
@given(
    seed=st.integers(0, 2**32),
    span=st.sampled_from([0.1, 2, 9]),
    oddity=st.sampled_from(["none", "infinities"]),
)
def test_extra_trees_with_real_weights(target, seed, span, oddity):
    rng = np.random.default_rng(seed)
    X, score = with_levels(rng, *table(rng, 400, 5, oddity))
    weights = 10 ** rng.uniform(-span, 0, 400) * (rng.random(400) < 0.9)
    params = {"min_samples_leaf": int(rng.choice([1, 4]))}
    assert_as_the_general_grower("ExtraTrees", X, score, target, weights, **params)


@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees"])
def test_whole_weights_without_a_bootstrap(family):
    rng = np.random.default_rng(6)
    X, score = table(rng, 400, 5, "gaps")
    weights = rng.integers(4, size=400)
    assert_as_the_general_grower(family, X, score, "numbers", weights, bootstrap=False)


@pytest.mark.parametrize("target", ["many classes, entropy", "heavy tails", *COUNTS])
@pytest.mark.parametrize("max_features", [3, None])
def test_no_bit_of_a_lone_tree_depends_on_threads_or_row_order(target, max_features):
    rng = np.random.default_rng(7)
    X, score = table(rng, 8_000, 17, "gaps")
    y, order = (TARGETS | COUNTS)[target](score), rng.permutation(len(X))
    task = "Regressor" if y.dtype.kind == "f" else "Classifier"
    params = {"max_features": max_features, "random_state": 0}
    params |= {"criterion": target.split()[-1]} if "," in target else {}
    make = partial(getattr(cartrs, "ExtraTree" + task), **params)
    with searching_by("threaded") as search:
        trees = make(n_jobs=1).fit(X, y), make(n_jobs=3).fit(X[order], y[order])
    assert search.effort()["trees_in_place"] == 2
    assert_identical(*trees)


def test_more_columns_than_are_kept_at_hand():
    X, score = table(np.random.default_rng(2), 20_000, 300, "none")
    assert_as_the_general_grower("RandomForest", X, score, "numbers", max_depth=2)


def test_a_large_node_in_which_every_cut_ties():
    X, y = np.arange(4_000)[:, None] // 2, np.arange(4_000) % 2
    assert_as_the_general_grower("RandomForest", X, y, "two classes", bootstrap=False)


@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees"])
def test_threads_that_share_one_tree_change_nothing(family):
    X, score = table(np.random.default_rng(3), 8_000, 6, "gaps")
    make = getattr(cartrs, family + "Regressor")
    forests = [
        make(1, random_state=0, n_jobs=n_jobs).fit(X, score) for n_jobs in (1, 4)
    ]
    assert_identical(*(forest[0] for forest in forests))
