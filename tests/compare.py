"""Assertions that compare a fitted tree with the reference's, or with another."""

import math
import sys
from fractions import Fraction

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

import reference

ACCURACY = 1e-9
# A monotonic bound comes from an ancestor's values, and has their rounding.
BOUND_ACCURACY = 1e-12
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
    values, other_values = model.tree_.value, other.tree_.value
    doubt = UNDERFLOW
    if model.criterion == "squared_error":
        # A mean near zero is known only to within a share of its node's spread.
        spread = np.sqrt(other.tree_.impurity).clip(max=sys.float_info.max)
        doubt += ACCURACY * spread[:, None, None]
    if model.monotonic_cst is not None:
        doubt += BOUND_ACCURACY * np.abs(other_values).max()
    assert np.isclose(values, other_values, ACCURACY, doubt).all()


def assert_same_tree(model, other):
    """Equivalent, and with the same rows in each node."""
    assert_equivalent(model, other)
    assert_array_equal(model.tree_.n_node_samples, other.tree_.n_node_samples)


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
    assert_values_match(model, model.tree_.value, nodes, tree)
    assert_importances_match(model, tree)
    assert model.get_depth() == max(node.depth for node in nodes)
    assert model.get_n_leaves() == len(tree.leaves())


def assert_values_match(model, values, nodes, tree):
    """`values` has a row for each node, shaped as in `tree_.value`."""
    largest = max(abs(row.y[0]) for row in tree.rows)
    for actual, node in zip(values, nodes, strict=True):
        doubt = BOUND_ACCURACY * largest if node.is_bounded() else 0
        if is_classifier(model):
            classes = range(np.max(model.n_classes_))
            shares = [floats(value.get(c, 0) for c in classes) for value in node.values]
            assert_allclose(actual, shares, ACCURACY, doubt + UNDERFLOW)
            continue
        outputs = actual.tolist(), node.values, reference.outcomes(node.rows)
        for (value,), expected, shares in zip(*outputs, strict=True):
            if len(shares) > 1 or node.is_bounded():
                last_digits = Fraction(2 * math.ulp(expected)) + Fraction(doubt)
            else:
                last_digits = 0
            excess = max(0, abs(Fraction(value) - expected) - last_digits)
            allowed = Fraction(ACCURACY) ** 2 * squared_scale(model, expected, shares)
            assert excess**2 <= allowed, f"{value} should be {float(expected)}"


def squared_scale(model, value, shares):
    """What a value's error is judged against; an offset must not hide the error."""
    spread = reference.variance(shares)
    # A rate matters however small it is, and a quantile involves no sum.
    scales = {"squared_error": spread, "poisson": min(spread, value**2)}
    return scales.get(model.criterion, 0)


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
    predicted = model.predict(X)
    several = model.n_outputs_ > 1
    assert predicted.shape == ((len(X), model.n_outputs_) if several else (len(X),))
    predicted = predicted.reshape(len(X), -1)
    if not is_classifier(model):
        assert_values_match(model, predicted[:, :, None], leaves, tree)
        return
    shares, classes = model.predict_proba(X), model.classes_
    by_output = zip(shares, classes, strict=True) if several else [(shares, classes)]
    values = np.zeros((len(X), *model.tree_.value.shape[1:]))
    for output, (shares, labels) in enumerate(by_output):
        assert shares.shape == (len(X), len(labels))
        assert_array_equal(predicted[:, output], labels[shares.argmax(axis=1)])
        values[:, output, : len(labels)] = shares
    assert_values_match(model, values, leaves, tree)


def splits_of(model):
    """A fitted tree's splits as the reference retraces them."""
    return [
        reference.Split(*line[3:]) if len(line) > 1 else None for line in outline(model)
    ]
