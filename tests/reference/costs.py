"""Class priors and a loss matrix, for a classifier with one output."""

from fractions import Fraction

from .rows import outcomes, weight_of


def with_costs(rows, priors, loss_matrix):
    """The rows, reweighed. Each of their three weights keeps its total."""
    if priors is not None:
        (frequency,) = outcomes(rows)
        rows = scaled(rows, {c: Fraction(priors[c]) / frequency[c] for c in frequency})
        rows = [row._replace(mass=row.weight) for row in rows]
    if loss_matrix is not None:
        rows = scaled(rows, [sum(map(Fraction, losses)) for losses in loss_matrix])
    return rows


def scaled(rows, by_class):
    weights = [row.weight * by_class[row.y[0]] for row in rows]
    scale = weight_of(rows) / sum(weights)
    return [r._replace(weight=w * scale) for r, w in zip(rows, weights, strict=True)]


def label_costs(shares, loss_matrix):
    """The expected loss of predicting each class, given each class's probability."""
    if loss_matrix is None:
        return [1 - shares.get(label, 0) for label in range(max(shares) + 1)]
    return [
        sum(
            share * Fraction(loss_matrix[true][label]) for true, share in shares.items()
        )
        for label in range(len(loss_matrix))
    ]
