"""What a prediction costs, row by row, written apart from the engine."""

import numpy as np
from scipy.special import xlog1py


def row_losses(params, classes, y, predicted):
    """Each row's loss, averaged over the outputs."""
    y, predicted = y.reshape(len(y), -1), predicted.reshape(len(y), -1)
    if "loss_matrix" in params:
        true, chosen = np.searchsorted(classes, [y, predicted])
        return np.array(params["loss_matrix"])[true, chosen].mean(axis=1)
    error, level = y - predicted, params.get("quantile")
    match params["criterion"]:
        case "gini" | "entropy":
            losses = error != 0
        case "squared_error":
            losses = error**2
        case "absolute_error":
            losses = abs(error)
        case "quantile":
            losses = np.maximum(level * error, (level - 1) * error)
        case "poisson":
            losses = xlog1py(y, error / predicted) - error
    return losses.mean(axis=1)


def brier_scores(model, X, y):
    """Each row's squared error in the probabilities, averaged over the outputs."""
    shares, classes = model.predict_proba(X), model.classes_
    if y.ndim == 1:
        shares, classes = [shares], [classes]
    scores = [
        ((own - (actual[:, None] == labels)) ** 2).sum(axis=1)
        + ~np.isin(actual, labels)
        for own, labels, actual in zip(
            shares, classes, y.reshape(len(y), -1).T, strict=True
        )
    ]
    return np.mean(scores, axis=0)


def weights_and_prior_factors(problem):
    """For each row: its weight with its class's, and its prior over its frequency."""
    numbered = problem.with_data(X=np.arange(len(problem.y))[:, None])
    grower = numbered.with_params(categorical_features=[]).reference_grower()
    weights, factors = np.zeros((2, len(problem.y)))
    for (number,), _, vote, mass, _ in grower.rows:
        weights[number], factors[number] = vote, mass / vote
    return weights, factors
