"""Assertions that compare a fitted tree with the reference's, or with another."""

import math
import sys
from fractions import Fraction

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

import reference

ACCURACY = 1e-9
# Below the normal range, floats have too few digits for a relative tolerance.
UNDERFLOW = 4 * math.ulp(0.0)

SPLIT_ARRAYS = (
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "missing_go_to_left",
)
MEASURE_ARRAYS = ("weighted_n_node_samples", "impurity", "value")


def assert_close(actual, expected, what=""):
    assert_allclose(actual, expected, rtol=ACCURACY, atol=UNDERFLOW, err_msg=what)


# Two fitted trees


def assert_same_splits(model, other):
    for name in SPLIT_ARRAYS:
        assert_array_equal(getattr(model.tree_, name), getattr(other.tree_, name), name)


def assert_identical(model, other):
    """The same to the last bit, down to the sign of a zero."""
    assert_same_splits(model, other)
    for name in ("threshold", "n_node_samples", *MEASURE_ARRAYS):
        arrays = getattr(model.tree_, name), getattr(other.tree_, name)
        assert_array_equal(*(array.view(np.int64) for array in arrays), name)


def assert_equivalent(model, other):
    """The same splits and, but for rounding, the same figures; row counts aside."""
    assert_same_splits(model, other)
    for name in ("weighted_n_node_samples", "impurity"):
        assert_close(getattr(model.tree_, name), getattr(other.tree_, name), name)
    if is_classifier(model):
        assert_close(model.tree_.value, other.tree_.value, "value")
    else:
        means, other_means = model.tree_.value.ravel(), other.tree_.value.ravel()
        spread = np.sqrt(other.tree_.impurity).clip(max=sys.float_info.max)
        doubt = ACCURACY * spread + UNDERFLOW
        assert np.isclose(means, other_means, ACCURACY, doubt).all()


# A fitted tree and the reference


def floats(numbers):
    """Exact numbers rounded, and infinite where no float is large enough."""
    return np.array([float(n) if n <= sys.float_info.max else np.inf for n in numbers])


def outline(model):
    """Each node's row count, and a fork's split and children, in pre-order."""
    tree = model.tree_
    columns = [getattr(tree, name).tolist() for name in SPLIT_ARRAYS]
    return [
        (count, *fork) if fork[0] != -1 else (count,)
        for count, *fork in zip(tree.n_node_samples.tolist(), *columns, strict=True)
    ]


def reference_outline(tree):
    def line(node):
        if not node.children:
            return (len(node.rows),)
        children = (numbers[id(child)] for child in node.children)
        feature, threshold, missing_left, _ = node.split
        return len(node.rows), *children, feature, threshold, missing_left

    numbers = node_numbers(tree)
    return [line(node) for node in tree.nodes()]


def node_numbers(tree):
    return {id(node): number for number, node in enumerate(tree.nodes())}


def assert_matches_reference(model, tree):
    actual, expected = outline(model), reference_outline(tree)
    assert actual == expected, f"the tree is\n{actual}\nbut should be\n{expected}"
    nodes = list(tree.nodes())
    weights = floats(reference.weight_of(node.rows) for node in nodes)
    assert_close(model.tree_.weighted_n_node_samples, weights, "weight")
    assert_close(model.tree_.impurity, floats(n.impurity for n in nodes), "impurity")
    assert_values_match(model, model.tree_.value[:, 0], nodes)
    assert_importances_match(model, tree)
    assert model.get_depth() == max(node.depth for node in nodes)
    assert model.get_n_leaves() == len(tree.leaves())


def assert_values_match(model, values, nodes):
    if is_classifier(model):
        labels = model.classes_.tolist()
        shares = [floats(node.value.get(c, 0) for c in labels) for node in nodes]
        assert_close(values, shares, "class shares")
        return
    for value, node in zip(values.ravel().tolist(), nodes, strict=True):
        # Judged against the node's spread: a large offset would hide any error.
        last_digits = Fraction(2 * math.ulp(node.value)) if node.impurity else 0
        excess = max(0, abs(Fraction(value) - node.value) - last_digits)
        is_close = excess**2 <= Fraction(ACCURACY) ** 2 * node.impurity
        assert is_close, f"a mean of {value} should be {float(node.value)}"


def assert_importances_match(model, tree):
    expected = floats(reference.importances(tree, model.n_features_in_))
    # A gain is known only to within a share of its node's risk.
    gainful = [fork for fork in tree.forks() if fork.gain]
    doubt = sum(f.risk for f in gainful) / (sum(f.gain for f in gainful) or 1)
    assert_allclose(model.feature_importances_, expected, rtol=0, atol=ACCURACY * doubt)


def assert_predicts_as_reference(model, tree, X):
    leaves = [tree.leaf_for(x) for x in X.tolist()]
    numbers = node_numbers(tree)
    assert_array_equal(model.apply(X), [numbers[id(leaf)] for leaf in leaves])
    if is_classifier(model):
        shares = model.predict_proba(X)
        assert_values_match(model, shares, leaves)
        assert_array_equal(model.predict(X), model.classes_[shares.argmax(axis=1)])
    else:
        assert_values_match(model, model.predict(X), leaves)
