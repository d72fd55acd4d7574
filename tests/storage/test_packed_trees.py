"""Trees are small as stored, and their packed arrays are either sound or refused."""

import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, _core
from cartrs._model._storage import from_state, to_state
from saved_trees import KINDS, fitted, rows

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(6000, 4))
Y = X[:, 0] + RANDOM.normal(size=len(X))
COUNTS = RANDOM.poisson(1, len(X))
FRACTIONS = RANDOM.uniform(0.5, 2, len(X))


def labels(n_classes):
    return np.argsort(np.argsort(Y)) * n_classes // len(Y)


@pytest.mark.parametrize(("weights", "most"), [(None, 29), (FRACTIONS, 36)])
def test_a_full_regression_tree_is_small(weights, most):
    model = DecisionTreeRegressor().fit(X, Y, weights).model_
    n_nodes = 2 * model.n_leaves - 1
    assert model._tree.n_bytes <= len(pickle.dumps(model)) <= most * n_nodes


@pytest.mark.parametrize("n_classes", [None, 2, 300])
def test_a_bootstrap_tree_takes_under_28_bytes_for_a_split_and_a_leaf(n_classes):
    if n_classes is None:
        estimator = DecisionTreeRegressor().fit(X, Y, COUNTS)
    else:
        estimator = DecisionTreeClassifier().fit(X, labels(n_classes), COUNTS)
    tree = estimator.model_._tree.summed(estimator.criterion)
    saved = sum(array.nbytes for array in _core.Forest([tree]).packed().values())
    assert tree.n_bytes <= saved < 28 * tree.n_leaves


@pytest.mark.parametrize(
    "weights", [None, COUNTS, FRACTIONS**40], ids=["none", "counts", "wild"]
)
@pytest.mark.parametrize(
    ("criterion", "y"),
    [
        ("squared_error", Y),
        ("squared_error", 1e12 + Y),
        ("squared_error", 1e-200 * Y),
        ("squared_error", 1e307 * Y),
        ("squared_error", np.c_[Y, 1e5 * X[:, 1]]),
        ("poisson", np.exp(Y)),
        ("gini", labels(5)),
        ("entropy", np.c_[labels(2), labels(3)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_figures_summed_from_the_leaves_are_those_recorded(criterion, y, weights):
    has_classes = criterion in ("gini", "entropy")
    Tree = DecisionTreeClassifier if has_classes else DecisionTreeRegressor
    kept = slice(500)
    weights = None if weights is None else weights[kept]
    tree = Tree(criterion=criterion).fit(X[kept], y[kept], weights).model_._tree
    recorded, summed = tree.arrays(), tree.summed(criterion).arrays()

    for name in "weighted_n_node_samples", "impurity", "value", "gain":
        expected = recorded.pop(name)
        # A mean or a gain near zero is known only to within a share of the largest.
        doubt = 1e-14 * abs(expected).max() if name in ("value", "gain") else 0
        assert_allclose(summed[name], expected, rtol=1e-11, atol=doubt, err_msg=name)
    for name, expected in recorded.items():
        assert_array_equal(summed[name], expected, name)


@settings(max_examples=5 * settings.default.max_examples)
@given(st.sampled_from(KINDS), st.data())
def test_damaged_arrays_give_a_working_model_or_a_value_error(kind, data):
    original = fitted(kind).model_
    state = to_state(original)
    filled = sorted(name for name, array in state["tree"].items() if len(array))
    name = data.draw(st.sampled_from(filled))
    array = state["tree"][name]
    if data.draw(st.integers(0, 9)) == 9:
        state["tree"][name] = array[:-1]
    else:
        bit = data.draw(st.integers(0, 8 * array.nbytes - 1))
        array.view(np.uint8)[bit // 8] ^= 1 << bit % 8

    model = None
    with suppress(ValueError):
        model = from_state(state)
    if model is not None:
        table = original.schema.read(rows(kind))
        leaves = model._tree.apply(table, 1)
        assert (model.nodes.feature[leaves] == -2).all()
        assert len(model._tree.pruning_path()[0]) <= model.n_leaves


@pytest.mark.parametrize(
    ("name", "position", "value", "cause"),
    [
        ("trees", 7, -1, "shrinkage is out of range"),
        ("trees", 8, 2, "lengths are not those"),
        ("trees", 4, 9, "settings are damaged"),
        ("splits", 1, 2**40, "splits are damaged"),
        ("value_starts", 0, 2**30, "values are damaged"),
        ("figures", -1, 255, "figures of node .* are damaged"),
    ],
)
def test_the_error_names_the_damaged_array(name, position, value, cause):
    state = to_state(fitted("array").model_)
    state["tree"][name][position] = value
    with pytest.raises(ValueError, match=cause):
        from_state(state)


def test_a_split_on_a_feature_that_the_table_lacks_is_refused():
    packed = _core.Forest([DecisionTreeRegressor().fit(X, Y).model_._tree]).packed()
    with pytest.raises(ValueError, match=r"asks about .*feature .*3"):
        _core.Forest.from_packed(packed, 3, [], 1)
