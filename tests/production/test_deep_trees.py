"""A tree 20,000 levels deep, on a stack that could not hold a frame for each."""

import gc
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest
from matplotlib.figure import Figure

import cartrs
from chains import alternating
from child_process import in_child, linux_only

pytestmark = linux_only

DEPTH = 20_000
X, Y = alternating(DEPTH + 1)


def whole_life(path):
    tree = cartrs.DecisionTreeClassifier(n_jobs=1).fit(X, Y)
    assert tree.get_depth() == tree.tree_.max_depth == DEPTH
    assert np.array_equal(tree.predict(X[::7]), Y[::7])
    assert tree.decision_path(X[-1:]).nnz == DEPTH + 1
    parts = tree.shap_values(X[-2:]).sum(axis=1)
    assert np.allclose(parts + tree.expected_value_, tree.predict_proba(X[-2:]))
    assert tree.pruning_table_["n_leaves"][[0, -1]].tolist() == [1, DEPTH + 1]
    assert tree.prune(1e-12).get_depth() == DEPTH
    assert tree.prune(X=X[-2:], y=Y[-2:]).get_depth() == DEPTH
    tree.save(path)
    saved = pickle.dumps(tree)
    for copy in (
        cartrs.load(path),
        pickle.loads(saved),
        deepcopy(tree),
        tree.to_sklearn(),
    ):
        assert np.array_equal(copy.apply(X[-9:]), tree.apply(X[-9:]))
    del tree, copy
    gc.collect()
    return saved


def on_a_small_stack(path):
    threading.stack_size(256 * 1024)
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(whole_life, path).result()


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return pickle.loads(
        in_child(on_a_small_stack, tmp_path_factory.mktemp("deep") / "t")
    )


def test_it_fits_predicts_prunes_saves_loads_and_is_freed(tree):
    assert tree.get_n_leaves() == DEPTH + 1


EXPORTS = {name: getattr(cartrs, name) for name in cartrs.__all__ if "export" in name}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_handles_it(tree, name):
    assert EXPORTS[name](tree)


def test_the_reports_handle_it(tree):
    assert ">= 20000" in str(tree.summary(full=True))
    assert "at least 20000" in str(tree.explain(X[-1:]))


def test_the_plots_handle_it(tree):
    assert cartrs.plot_pruning(tree, ax=Figure().subplots()).lines
    assert cartrs.plot_surface(tree, X, ax=Figure().subplots()).has_data()
    assert cartrs.plot_tree(tree, max_depth=2, ax=Figure().subplots())
