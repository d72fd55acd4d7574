"""A forest's outputs, from the leaf that each row reaches in each tree."""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._model._forest import FittedForest
from cartrs._model._tree import FittedTree
from cartrs.export._averaging import TIE, check_size, class_scores, overflow_guard
from cartrs.export._onnx._graph import ROWS, Graph
from cartrs.export._onnx._outputs import class_labels

# An ONNX model is one protocol buffer, which holds 2 GB.
_MOST_LEAVES = 1_000_000
_MOST_VALUES = 50_000_000


def check_forest(forest: FittedForest) -> None:
    """Refuse what would be too large, before any tree is read."""
    check_size(forest.n_leaves, _MOST_LEAVES, "leaves", "ONNX")
    n_values = forest.n_leaves * sum(forest.task.widths)
    check_size(n_values, _MOST_VALUES, "values in its leaves", "ONNX")


def add_forest_outputs(
    graph: Graph, trees: Sequence[FittedTree], ranks: Sequence[str]
) -> list[Any]:
    """Give what `predict`, `predict_proba` and `apply` would."""
    first, scale = trees[0], overflow_guard(len(trees))
    leaves = [np.flatnonzero(t.nodes.children_left < 0).astype(np.int64) for t in trees]
    shape = [first.n_outputs] if first.n_outputs > 1 else []

    def mean(by_node: Iterable[NDArray[np.float64]], name: str = "") -> str:
        terms = [
            graph.take(values[nodes] * scale, rank)
            for values, nodes, rank in zip(by_node, leaves, ranks, strict=True)
        ]
        total = reduce(partial(graph.add, "Add"), terms)
        return graph.add("Div", total, graph.constant(len(trees) * scale), name=name)

    reached = [graph.take(n[:, None], r) for n, r in zip(leaves, ranks, strict=True)]
    joined = graph.add("Concat", *reached, axis=1, name="leaf")
    leaf = graph.port(joined, np.int64, [ROWS, len(trees)])
    if not first.task.classes:
        values = mean((t.nodes.value.reshape(-1, *shape) for t in trees), "prediction")
        return [graph.port(values, np.float64, [ROWS, *shape]), leaf]

    probabilities, choices, start = [], [], 0
    are_losses = first.loss_matrix is not None
    for output, width in enumerate(first.task.widths):
        name = f"probabilities_{output}" if shape else "probabilities"
        scores = mean((tree.nodes.value[:, output, :width] for tree in trees), name)
        probabilities.append(graph.port(scores, np.float64, [ROWS, width]))
        if are_losses:
            scores = mean(class_scores(tree, output) for tree in trees)
        choice = _choose(graph, scores, are_losses)
        choices.append(graph.add("Add", choice, graph.constant(start)))
        start += width
    positions = graph.add("Concat", *choices, axis=1)
    if not shape:
        positions = graph.add("Squeeze", positions, graph.constant([1]))
    labels = class_labels(first.task.classes)
    prediction = graph.take(labels, positions, "prediction")
    return [graph.port(prediction, labels.dtype, [ROWS, *shape]), *probabilities, leaf]


def _choose(graph: Graph, scores: str, are_losses: bool) -> str:
    """Find the first class that ties with the best, as (rows, 1)."""
    tie, axes = graph.constant(TIE), graph.constant([1])
    if are_losses:
        low, high = graph.add("Mul", scores, tie), graph.add("ReduceMin", scores, axes)
    else:
        low, high = graph.add("Mul", graph.add("ReduceMax", scores, axes), tie), scores
    is_tied = graph.cast(graph.add("LessOrEqual", low, high), np.int32)
    return graph.add("ArgMax", is_tied, axis=1)
