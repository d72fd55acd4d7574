"""How the training rows were spread over the nodes, before classes were weighted."""

import numpy as np
from numpy.typing import NDArray

from cartrs._model._survival import Survival
from cartrs._model._tree import FittedTree


def population(model: FittedTree) -> NDArray[np.float64]:
    """Give figures in proportion to each node's sample weight, for one output."""
    if isinstance(model.task, Survival):
        return model.task.totals.weights
    nodes, losses = model.nodes, model.loss_matrix
    weights = nodes.weighted_n_node_samples
    if model.task.class_weights is None and losses is None:
        return weights
    (of_class,) = model.task.class_weights or (np.ones(model.task.widths),)
    shares = model._arrays["raw_shares"]
    shares = shares.reshape(len(weights), -1) if len(shares) else nodes.value[:, 0]
    unweighted = shares / np.where(of_class > 0, of_class, np.inf)
    return np.asarray(model._tree.masses() * unweighted.sum(axis=1))
