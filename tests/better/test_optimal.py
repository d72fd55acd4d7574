"""What a user of ``splitter="optimal"`` sees, beyond the tree's being the best."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, _core
from compare import assert_identical, assert_same_tree


def classifier(max_depth=2, **params):
    params = {"splitter": "optimal", "prune_on": "error"} | params
    return DecisionTreeClassifier(max_depth=max_depth, **params)


def regressor(max_depth=2, **params):
    return DecisionTreeRegressor(splitter="optimal", max_depth=max_depth, **params)


def hidden_xor(n_rows=400, n_columns=8, flipped=0.0):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_columns))
    y = (X[:, 2] > 0.5) ^ (X[:, 5] > 0.5) ^ (rng.random(n_rows) < flipped)
    return X, y.astype(int)


def mistakes(tree, X, y):
    return np.count_nonzero(tree.predict(X) != y)


@pytest.mark.parametrize("max_depth", [2, 3, 20])
@pytest.mark.parametrize("make", [classifier, regressor])
def test_xor_takes_four_leaves_however_deep_the_tree_may_be(make, max_depth):
    X, y = hidden_xor(n_rows=120)
    tree = make(max_depth).fit(X, y)
    assert (tree.is_optimal_, tree.get_n_leaves(), mistakes(tree, X, y)) == (True, 4, 0)
    assert set(np.flatnonzero(tree.feature_importances_)) == {2, 5}


def test_a_split_must_save_more_than_a_leaf_costs():
    X, y = np.arange(8.0)[:, None], [0, 0, 0, 1, 1, 1, 1, 0]
    alphas = [0, 0.124, 0.125, 0.374, 0.375, 1e308]
    sizes = [classifier(ccp_alpha=alpha).fit(X, y).get_n_leaves() for alpha in alphas]
    assert sizes == [3, 3, 2, 2, 1, 1]


@pytest.mark.parametrize("make", [classifier, regressor])
def test_the_figures_are_those_of_the_rows_in_each_leaf(make):
    X, y = hidden_xor(flipped=0.2)
    X[::7, 2] = np.nan
    tree = make().fit(X, y)
    leaves, nodes = tree.apply(X), tree.tree_
    for leaf in np.unique(leaves):
        assert nodes.n_node_samples[leaf] == np.count_nonzero(leaves == leaf)
        assert_allclose(nodes.value[leaf, 0, -1], y[leaves == leaf].mean())


def test_a_stump_is_the_greedy_one_down_to_its_threshold_and_missing_side():
    X, _ = hidden_xor()
    y = X[:, 0] ** 3 + X[:, 1] / 10
    assert_same_tree(
        regressor(1).fit(X, y), DecisionTreeRegressor(max_depth=1).fit(X, y)
    )


@pytest.mark.parametrize(("n_rows", "max_depth"), [(9000, 2), (300, 3)])
@pytest.mark.parametrize("make", [classifier, regressor])
def test_threads_and_ample_time_do_not_change_the_tree(make, n_rows, max_depth):
    X, y = hidden_xor(n_rows, n_columns=6, flipped=0.3)
    alone = make(max_depth, n_jobs=1).fit(X.round(2), y)
    shared = make(max_depth, n_jobs=3, time_limit=np.inf).fit(X.round(2), y)
    assert shared.is_optimal_
    assert_identical(shared, alone)


def test_a_sparse_table_gives_the_same_tree():
    X, y = hidden_xor(flipped=0.1)
    X[X < 0.4] = 0
    assert_identical(classifier().fit(sparse.csr_array(X), y), classifier().fit(X, y))


@pytest.mark.parametrize(("max_depth", "seconds"), [(2, 0), (6, 0), (6, 0.05)])
def test_out_of_time_the_tree_is_no_worse_than_its_start(max_depth, seconds):
    X, y = hidden_xor(1000, flipped=0.3)
    tree = classifier(max_depth, time_limit=seconds).fit(X, y)
    start = classifier(max_depth, splitter="lookahead").fit(X, y)
    assert not tree.is_optimal_
    assert mistakes(tree, X, y) <= mistakes(start, X, y)


def parity_of_levels(n_levels):
    level, flag = np.divmod(np.arange(20 * n_levels) % (2 * n_levels), 2)
    X = pd.DataFrame({"shop": pd.Categorical(level), "flag": flag})
    return X, (level % 3 == 0) ^ flag


def test_every_subset_of_twelve_levels_is_tried():
    X, y = parity_of_levels(12)
    X.loc[X["shop"] == 11, "shop"] = [np.nan, np.nan, 11, 11] * 5
    tree = classifier().fit(X, y)
    assert (tree.is_optimal_, mistakes(tree, X, y)) == (True, 0)


@pytest.mark.parametrize("n_levels", [13, 90])
def test_more_levels_are_used_but_nothing_is_proved(n_levels):
    X, _ = parity_of_levels(n_levels)
    y = (X["shop"].cat.codes % 3 == 0) & (X["flag"] == 1)
    tree = classifier(min_level_count=1).fit(X, y)
    assert (tree.is_optimal_, mistakes(tree, X, y)) == (False, 0)


def test_a_pool_of_rare_levels_counts_as_one():
    shops = [*"aabb" * 10, *map(str, range(30))]
    X, y = pd.DataFrame({"shop": shops}), [shop == "b" for shop in shops]
    tree = classifier(min_level_count=2).fit(X, y)
    assert tree.is_optimal_
    assert tree.predict(pd.DataFrame({"shop": ["b", "7", "new"]})).tolist() == [1, 0, 0]


def test_a_column_of_names_is_not_learned_by_heart():
    X, y = hidden_xor(flipped=0.2)
    X = pd.DataFrame(X).add_prefix("x").assign(name=[f"n{row}" for row in range(400)])
    with pytest.warns(UserWarning, match="'name' was ignored"):
        tree = classifier().fit(X, y)
    assert mistakes(tree, X, y) > 40


def test_weights_too_unequal_to_sum_prove_nothing():
    X, y = np.arange(5.0)[:, None], [0, 1, 0, 1, 0]
    tree = classifier(3).fit(X, y, sample_weight=[1e30, 1, 1, 1, 1])
    assert not tree.is_optimal_


def test_a_class_that_is_always_free_to_predict_is_optimal():
    losses = [[0, 1, 0], [0.3, 0, 0], [5, 5, 0]]
    tree = classifier(loss_matrix=losses).fit(np.arange(4.0)[:, None], [0, 0, 1, 2])
    assert (tree.is_optimal_, tree.get_n_leaves()) == (True, 1)


def test_only_the_proved_tree_is_called_optimal():
    X, y = hidden_xor()
    with pytest.raises(NotFittedError):
        classifier().is_optimal_  # noqa: B018
    tree = pickle.loads(pickle.dumps(classifier().fit(X, y)))
    assert not tree.prune(n_leaves=2).is_optimal_
    assert tree.is_optimal_
    assert not tree.set_params(splitter="best").fit(X, y).is_optimal_


def test_scikit_learn_gets_a_splitter_that_it_knows():
    X, y = hidden_xor()
    stock = classifier().fit(X.astype(np.float32), y).to_sklearn()
    assert_array_equal(stock.predict(X), y)
    assert stock.splitter == "best"


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_progress_is_that_of_the_search_alone(n_jobs):
    def fail_once_started(share):
        if share > 0:
            assert share < 0.9
            raise BrokenPipeError

    X, y = hidden_xor(20_000, n_columns=20, flipped=0.5)
    problem = classifier(3)._prepare(X.round(1), y, None, None)
    with pytest.raises(BrokenPipeError):
        _core.grow(problem, n_jobs, None, fail_once_started)


@pytest.mark.parametrize(
    ("tree", "named"),
    [
        (classifier(None), "needs a max_depth"),
        (classifier(21), "max_depth, of at most 20"),
        (classifier(criterion="entropy", prune_on="impurity"), "criterion"),
        (regressor(criterion="absolute_error"), "criterion"),
        (regressor(criterion="poisson", prune_on="error"), "criterion"),
        (classifier(max_leaf_nodes=3), "max_leaf_nodes"),
        (classifier(min_impurity_decrease=0.1), "min_impurity_decrease"),
        (classifier(max_features=2, missing="surrogate"), "max_features, or missing="),
        (regressor(monotonic_cst=[1] + [0] * 7), "monotonic_cst"),
        (classifier(ccp_alpha="cv"), "ccp_alpha='cv'"),
        (classifier(splitter="best", time_limit=1), "time_limit needs"),
        (classifier(time_limit=-1), "time_limit"),
        (classifier(time_limit=np.nan), "time_limit"),
    ],
)
def test_an_unsupported_setting_is_refused_by_name(tree, named):
    with pytest.raises(ValueError, match=named):
        tree.fit(*hidden_xor())


def test_several_outputs_are_refused():
    X, _ = hidden_xor()
    with pytest.raises(ValueError, match="does not support multiple outputs"):
        regressor().fit(X, X[:, :2] + 1)
