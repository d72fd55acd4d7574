"""How the training rows were spread over the nodes, before classes were weighted."""

import numpy as np
from numpy.typing import NDArray

from cartrs._model._survival import Survival
from cartrs._model._tree import FittedTree


def population(model: FittedTree) -> NDArray[np.float64]:
    """Give figures in proportion to each node's sample weight, for one output."""
    if isinstance(model.task, Survival):
        return np.asarray(model.task.node_totals()[0])
    nodes, losses = model.nodes, model.loss_matrix
    weights = nodes.weighted_n_node_samples
    if model.task.class_weights is None and losses is None:
        return weights
    (of_class,) = model.task.class_weights or (np.ones(model.task.widths),)
    if model.monotonic_cst is None:
        shares = _unshrunken_shares(model) / np.where(of_class > 0, of_class, np.inf)
        masses = weights if losses is None else model._tree.masses()
        return np.asarray(masses * shares.sum(axis=1))
    # A constraint overwrites the shares, so only the counts still tell a node's mix of
    # classes. That is exact unless sample weights differ between its classes.
    if losses is not None:
        of_class = of_class * losses.sum(axis=1)
    counted = model.class_counts[:, 0] @ of_class
    return np.asarray(weights * nodes.n_node_samples / np.where(counted, counted, 1))


def _unshrunken_shares(model: FittedTree) -> NDArray[np.float64]:
    nodes = model.nodes
    shrunken = nodes.value[:, 0]
    if not model.shrinkage:
        return shrunken
    raw, stretch = shrunken.copy(), 1 + model.shrinkage / nodes.n_node_samples.clip(1)
    for node in np.flatnonzero(nodes.children_left >= 0):  # Parents come first.
        for child in nodes.children_left[node], nodes.children_right[node]:
            raw[child] = raw[node] + (shrunken[child] - shrunken[node]) * stretch[node]
    return raw.clip(0)
