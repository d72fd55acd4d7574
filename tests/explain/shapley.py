"""Shapley values straight from their definition, over every set of features."""

from functools import cache
from itertools import combinations
from math import comb, isnan

import numpy as np


def goes_left(model, node, row):
    for question in model.questions(node):
        value = row[question.feature]
        if value in question.left_levels + question.right_levels:
            return value in question.left_levels
        if not (isnan(value) or isnan(question.threshold)):
            return (value <= question.threshold) != question.is_reversed
    return model.nodes.missing_go_to_left[node]


def branch_weights(model, children):
    weights = model.nodes.weighted_n_node_samples[children]
    if model.loss_matrix is None or len(model.loss_matrix) == 1:
        return weights
    # The tree's weights include the losses, which probabilities ignore.
    return weights / (model.nodes.value[children, 0] @ model.loss_matrix.sum(axis=1))


def expectation(model, row, known, node=0):
    """Follow the row at splits on `known` features, and average over the others."""
    nodes = model.nodes
    children = [nodes.children_left[node], nodes.children_right[node]]
    if children[0] < 0:
        return nodes.value[node]
    if nodes.feature[node] in known:
        return expectation(model, row, known, children[not goes_left(model, node, row)])
    values = [expectation(model, row, known, child) for child in children]
    return np.average(values, axis=0, weights=branch_weights(model, children))


def shapley_values(model, row):
    """Average what each feature adds to every set of the others."""
    worth = cache(lambda known: expectation(model, row, known))
    count = model.n_features
    values = np.zeros((count, *model.nodes.value.shape[1:]))
    for feature in range(count):
        others = [other for other in range(count) if other != feature]
        for size in range(count):
            for known in map(frozenset, combinations(others, size)):
                added = worth(known | {feature}) - worth(known)
                values[feature] += added / (count * comb(count - 1, size))
    return values


def as_published(model, values):
    """Reshape an array that ends in (output, class) as the docstrings promise."""
    if model.classes is None:
        return [values[..., 0, 0] if model.n_outputs == 1 else values[..., 0]]
    return [values[..., k, : len(labels)] for k, labels in enumerate(model.classes)]
