"""rpart's recorded trees and cartrs's fitted ones, in one form."""

import json
import lzma
import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from record_rpart import RECORDINGS
from reference import Question, Split, Surrogate


@dataclass(eq=False)
class Node:
    number: int  # In its own library's pre-order.
    n_rows: int
    prediction: float
    probabilities: list | None
    split: Split | None
    children: tuple = ()

    def nodes(self):
        yield self
        for child in self.children:
            yield from child.nodes()


def linked(nodes):
    """The root, once nodes in pre-order have been given their children."""
    finished = []
    for node in reversed(nodes):
        if node.split:
            node.children = finished.pop(), finished.pop()
        finished.append(node)
    return finished.pop()


def coded(X):
    """A table's values as numbers, with positions for levels."""

    def numbers(column):
        is_levels = column.dtype == "category"
        return column.cat.codes.replace(-1, np.nan) if is_levels else column

    return X.apply(numbers).to_numpy(float)


def fitted_tree(model, X):
    fitted, nodes = model.model_, model.model_.nodes

    def surrogate(question):
        feature, threshold, *sides, is_reversed, agreement, adjusted, _ = question
        if not math.isnan(threshold):
            asked = Question(feature, threshold, is_reversed=is_reversed)
            return Surrogate(asked, agreement, adjusted)
        labels = fitted.schema.columns[feature].levels
        position = X.dtypes.iloc[feature].categories.get_loc
        sides = (tuple(position(labels[level]) for level in side) for side in sides)
        return Surrogate(Question(feature, None, *sides), agreement, adjusted)

    def node(number):
        split = None
        if questions := list(map(surrogate, fitted.questions(number))):
            missing_left = bool(nodes.missing_go_to_left[number])
            split = Split(questions[0].question, missing_left, 0, tuple(questions[1:]))
        value = nodes.value[number, 0].tolist()
        predicts = (
            (fitted.node_classes[number, 0], value)
            if fitted.classes
            else (*value, None)
        )
        return Node(number, nodes.n_node_samples[number], *predicts, split)

    return linked(list(map(node, range(len(nodes.value)))))


@cache
def recordings():
    return json.loads(lzma.decompress(RECORDINGS.read_bytes()))["cases"]


def recorded_tree(recording, X):
    """A tree of rpart's, with low values and first levels turned to the left."""

    def question(fields):
        feature = fields["feature"]
        if "threshold" in fields:
            return Question(feature, fields["threshold"], (), (), fields["is_reversed"])
        left, right = tuple(fields["left_levels"]), tuple(fields["right_levels"])
        if X.dtypes.iloc[feature].ordered:
            return Question(feature, max(min(left, right)) + 0.5, (), (), left > right)
        return Question(feature, None, left, right)

    def surrogate(fields):
        return Surrogate(question(fields), fields["agreement"], fields["adjusted"])

    def node(number, n_rows, prediction, questions, probabilities=None):
        split = None
        if questions:
            surrogates = tuple(map(surrogate, questions[1:]))
            split = Split(question(questions[0]), surrogates=surrogates)
        return Node(number, n_rows, prediction, probabilities, split)

    tree = linked([node(i, **fields) for i, fields in enumerate(recording["nodes"])])
    for fork in filter(faces_right, tree.nodes()):
        turn_round(fork)
    return tree


def faces_right(node):
    question = node.split and node.split.question
    return question and (
        question.is_reversed or question.left_levels > question.right_levels
    )


def turn_round(fork):
    def opposite(question):
        feature, threshold, left, right, is_reversed, _ = question
        is_reversed = threshold is not None and not is_reversed
        return Question(feature, threshold, right, left, is_reversed)

    question, _, _, surrogates = fork.split
    surrogates = tuple(s._replace(question=opposite(s.question)) for s in surrogates)
    fork.split = Split(opposite(question), surrogates=surrogates)
    fork.children = fork.children[::-1]
