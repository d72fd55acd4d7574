"""The model's outputs, each read from a table with a row for every leaf."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._model._classification import Classification
from cartrs._model._tree import FittedTree
from cartrs.export._onnx._graph import ROWS, Graph
from cartrs.export._portable import is_unicode, plain_classes


def add_outputs(graph: Graph, model: FittedTree, ranks: str) -> list[Any]:
    """Give what `predict`, `predict_proba` and `apply` would for each row's leaf."""
    leaves = np.flatnonzero(model.nodes.children_left < 0).astype(np.int64)
    values = model.nodes.value[leaves]
    shape = [model.n_outputs] if model.n_outputs > 1 else []

    def output(name: str, table: NDArray[Any]) -> Any:
        rows = graph.take(table, ranks, name)
        return graph.port(rows, table.dtype, [ROWS, *table.shape[1:]])

    if not isinstance(model.task, Classification):
        return [
            output("prediction", values.reshape(-1, *shape)),
            output("leaf", leaves),
        ]

    # Labels are picked from a flat list, since onnxruntime drops all but the first
    # string of a row that it gathers.
    labels = class_labels(model.task.classes)
    starts = np.cumsum([0, *map(len, model.task.classes[:-1])], dtype=np.int64)
    positions = (model.node_classes[leaves] + starts).reshape(-1, *shape)
    prediction = graph.take(labels, graph.take(positions, ranks), "prediction")
    outputs = [graph.port(prediction, labels.dtype, [ROWS, *shape])]
    for position, classes in enumerate(model.task.classes):
        name = f"probabilities_{position}" if shape else "probabilities"
        outputs.append(output(name, values[:, position, : len(classes)]))
    return [*outputs, output("leaf", leaves)]


def class_labels(classes: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    labels = plain_classes(np.concatenate(classes))
    for label in labels:
        if isinstance(label, str) and not is_unicode(label):
            raise ValueError(f"ONNX cannot hold the label {label!r}: it is not UTF-8.")
    return labels
