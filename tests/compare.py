"""Assertions that compare a fitted tree with the reference's, or with another."""

import math
import sys
from fractions import Fraction
from itertools import starmap

import numpy as np
from hypothesis import note
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import is_classifier

import reference
from strategies import STRATEGIES, searching_by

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
    if not (model.model_.is_plain and other.model_.is_plain):
        for node in range(model.tree_.node_count):
            assert questions_of(model, node) == questions_of(other, node)


def assert_identical(model, other):
    """The same to the last bit, down to the sign of a zero."""
    assert_same_splits(model, other)
    for name in ("threshold", "n_node_samples", *MEASURE_ARRAYS):
        arrays = getattr(model.tree_, name), getattr(other.tree_, name)
        assert_array_equal(*(array.view(np.int64) for array in arrays), name)
    assert_array_equal(model.feature_importances_, other.feature_importances_)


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


def questions_of(model, node):
    """A node's questions as the reference writes them, with labels for levels."""

    def translated(question):
        feature, threshold, *sides, is_reversed, _, _, others = question
        labels = model.model_.schema.columns[feature].levels
        left, right = (tuple(labels[level] for level in side) for side in sides)
        threshold = None if math.isnan(threshold) else threshold
        return reference.Question(feature, threshold, left, right, is_reversed, others)

    return tuple(map(translated, model.model_.questions(node)))


def outline(model):
    """Each node's row count, and a fork's children and split, in pre-order."""
    tree = model.tree_

    def line(node, count):
        if not (questions := questions_of(model, node)):
            return (count,)
        feature, threshold, *_ = model.model_.questions(node)[0]
        assert_equal((tree.feature[node], tree.threshold[node]), (feature, threshold))
        children = int(tree.children_left[node]), int(tree.children_right[node])
        return count, *children, questions, bool(tree.missing_go_to_left[node])

    return list(starmap(line, enumerate(tree.n_node_samples.tolist())))


def reference_outline(tree):
    def line(node):
        if not node.children:
            return (len(node.rows),)
        children = (numbers[id(child)] for child in node.children)
        return len(node.rows), *children, node.split.questions, node.split.missing_left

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
    assert_surrogates_match(model, nodes)
    if is_classifier(model):
        assert_classes_match(model, nodes)
    assert model.get_depth() == max(node.depth for node in nodes)
    assert model.get_n_leaves() == len(tree.leaves())


def assert_every_strategy_matches(problem):
    tree = problem.reference_tree()
    for strategy in STRATEGIES:
        note(f"searching by {strategy}")
        with searching_by(strategy):
            assert_matches_reference(problem.fit(), tree)


def assert_as_a_full_scan(problem):
    with searching_by("presorted"):
        scanned = problem.fit()
    assert_equivalent(problem.fit(), scanned)


def assert_surrogates_match(model, nodes):
    for number, node in enumerate(nodes):
        expected = node.split.surrogates if node.children else ()
        for pair in zip(model.model_.questions(number)[1:], expected, strict=True):
            ours, exact = pair
            assert math.isclose(ours.agreement, exact.agreement, rel_tol=ACCURACY)
            assert math.isclose(ours.adjusted, exact.adjusted, abs_tol=ACCURACY)


def assert_classes_match(model, nodes):
    """Each node counts its rows, and predicts a class whose expected loss is least."""
    fitted = model.model_
    by_node = nodes, fitted.node_classes.tolist(), fitted.class_counts.tolist()
    for node, labels, tallies in zip(*by_node, strict=True):
        for output, (label, tally) in enumerate(zip(labels, tallies, strict=True)):
            targets = [row.y[output] for row in node.rows]
            assert tally == list(map(targets.count, range(len(tally))))
            costs = reference.label_costs(node.values[output], model.loss_matrix)
            assert math.isclose(costs[label], min(costs), rel_tol=ACCURACY)
            assert min(costs) not in costs[:label], "the first of tied classes wins"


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
        chosen = model.model_.node_classes[model.apply(X), output]
        assert_array_equal(predicted[:, output], labels[chosen])
        if model.loss_matrix is None:
            is_likeliest = shares >= shares.max(axis=1, keepdims=True) * (1 - 1e-12)
            assert_array_equal(chosen, is_likeliest.argmax(axis=1))
        values[:, output, : len(labels)] = shares
    assert_values_match(model, values, leaves, tree)


def splits_of(model):
    """A fitted tree's splits as the reference retraces them."""
    return [
        reference.Split(line[3][0], line[4]) if len(line) > 1 else None
        for line in outline(model)
    ]
