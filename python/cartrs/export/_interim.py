"""Stand-ins for parts of `Model` that are being written. To be deleted."""
# mypy: ignore-errors

from collections import namedtuple

import numpy as np

from cartrs._model import Model

try:
    from cartrs._nodes import Question
except ImportError:
    Question = namedtuple(
        "Question",
        "feature threshold left_levels right_levels is_reversed agreement adjusted",
    )


def _questions(model, node):
    nodes = model.nodes
    if nodes.children_left[node] < 0:
        return ()
    feature, threshold = nodes.feature.item(node), nodes.threshold.item(node)
    return (Question(feature, threshold, (), (), False, 1.0, 1.0),)


if not hasattr(Model, "questions"):
    Model.questions = _questions
    Model.node_classes = property(lambda model: np.argmax(model.nodes.value, axis=2))
