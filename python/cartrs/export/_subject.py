"""What an export is asked to show: a cartrs model, or a scikit-learn tree."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._caching import cached_property
from cartrs._model._classification import Classification
from cartrs._model._forest import FittedForest
from cartrs._model._nodes import Nodes, Question
from cartrs._model._regression import Regression
from cartrs._model._schema import Column, Schema
from cartrs._model._survival import Survival
from cartrs._model._task import Task
from cartrs._model._tree import FittedTree
from cartrs.export._arguments import require


class StockModel:
    """A fitted scikit-learn tree, with the part of `FittedTree` that the exports read.

    Its nodes keep their numbers, which need not be in pre-order.
    """

    def __init__(self, estimator: Any) -> None:
        tree = estimator.tree_
        self.nodes = Nodes(*(getattr(tree, field) for field in Nodes._fields))
        self.n_features: int = tree.n_features
        self.n_outputs: int = tree.n_outputs

        criterion = estimator.criterion
        criterion = criterion if isinstance(criterion, str) else "impurity"
        self.task: Task = Regression(criterion, self.n_outputs)
        if hasattr(estimator, "classes_"):
            classes = estimator.classes_
            by_output = tuple(classes) if self.n_outputs > 1 else (classes,)
            self.task = Classification(criterion, by_output)

        names = getattr(estimator, "feature_names_in_", None)
        self.feature_names = None if names is None else tuple(names)
        self.schema = Schema(self.feature_names, (Column(),) * self.n_features)
        self.node_classes: NDArray[np.int64] = self.nodes.value.argmax(axis=2)
        self.loss_matrix, self.missing = None, "learn"

        # scikit-learn records none of these, so assume the least.
        self.class_counts = self.target_names = None
        self.had_missing = np.zeros(self.n_features, np.bool_)
        self.whole_numbers = np.zeros(self.n_features, np.bool_)
        self.feature_ranges = np.full(self.n_features, np.inf)

    @cached_property
    def gains(self) -> NDArray[np.float64]:
        nodes = self.nodes
        weights = nodes.weighted_n_node_samples
        risks = nodes.impurity * (weights / weights[0])
        falls = risks - risks[nodes.children_left] - risks[nodes.children_right]
        gains: NDArray[np.float64] = falls.clip(min=0) * (nodes.children_left >= 0)
        return gains

    def questions(self, node: int) -> tuple[Question, ...]:
        if self.nodes.children_left[node] < 0:
            return ()
        feature, threshold = self.nodes.feature[node], self.nodes.threshold[node]
        return (Question(int(feature), float(threshold)),)


Subject: TypeAlias = FittedTree | StockModel
AnyModel: TypeAlias = Subject | FittedForest


def as_any_model(model: Any) -> AnyModel:
    """Get the model of a fitted estimator from either library, or pass one through."""
    if isinstance(model, FittedTree | FittedForest):
        return model
    if hasattr(type(model), "_fitted_model"):
        fitted: FittedTree | FittedForest = model._fitted_model()
        return fitted
    return _read_stock(model)


def as_subject(tree: Any) -> Subject:
    """Get the model for a view that shows one tree."""
    model = as_any_model(tree)
    if isinstance(model, FittedForest):
        raise TypeError(
            "This shows one tree, but was given a forest. Pass one of its trees, such "
            "as forest.estimators_[0], or model.tree(0) for a ForestModel."
        )
    return model


def predicted_classes(model: Subject, nodes: list[int]) -> list[list[int]]:
    """For each output, find the position of the class that each node predicts."""
    positions: list[list[int]] = model.node_classes[nodes].T.tolist()
    return positions


def find_classes(
    model: AnyModel, labels: Iterable[Any], parameter: str, output: int = 0
) -> list[int]:
    """Find each label's position among an output's classes, or refuse `parameter`."""
    known = model.task.classes[output]
    position = {label: index for index, label in enumerate(known)}
    for label in labels:
        require(isinstance(label, Hashable), parameter, label, "a label")
        if label not in position:
            shown = label.item() if isinstance(label, np.generic) else label
            raise ValueError(
                f"{parameter} has the label {shown!r}, which is not among the tree's "
                f"classes: {np.array2string(known, threshold=10)}"
            )
    return [position[label] for label in labels]


def choose_target(
    model: AnyModel, target_class: object, output: int | None = None
) -> int | None:
    """Find the class whose rate to show: the one asked for, or the second of two.

    A view that shows one `output` names it. Others show rates only for a lone output.
    """
    if not model.task.classes or (output is None and model.n_outputs > 1):
        expected = "None for regression, or for several outputs"
        require(target_class is None, "target_class", target_class, expected)
        return None
    if target_class is None:
        return 1 if model.task.widths[output or 0] == 2 else None
    return find_classes(model, [target_class], "target_class", output or 0)[0]


def node_rows(model: Subject, nodes: list[int]) -> NDArray[np.int64]:
    """Count each node's training rows, with any censored before the first event."""
    rows = model.nodes.n_node_samples[nodes]
    if isinstance(model.task, Survival):
        return rows + model.task.totals.n_early[nodes]
    return rows


def node_weights(model: Subject, nodes: list[int]) -> NDArray[np.float64]:
    """Find the weight that each node's probabilities are shares of.

    A loss matrix counts in the weights that splits are chosen by, but not in these.
    """
    if isinstance(model, StockModel) or model.loss_matrix is None:
        return model.nodes.weighted_n_node_samples[nodes]
    return model._tree.masses()[nodes]


def _read_stock(tree: Any) -> StockModel:
    # Imported here, since a FittedTree can be exported without scikit-learn.
    from sklearn.tree import BaseDecisionTree
    from sklearn.utils.validation import check_is_fitted

    if not isinstance(tree, BaseDecisionTree):
        kind = f"{type(tree).__module__}.{type(tree).__qualname__}"
        hint = " Pass one of its estimators_." * hasattr(tree, "estimators_")
        raise TypeError(f"Expected a fitted decision tree, but got a {kind}.{hint}")
    check_is_fitted(tree)
    model = StockModel(tree)
    is_categorical = getattr(tree, "is_categorical_", None)
    features = model.nodes.feature
    if is_categorical is not None and is_categorical[features[features >= 0]].any():
        raise ValueError(
            "This scikit-learn tree has categorical splits, and does not publish which "
            "levels go each way, so it cannot be shown."
        )
    return model
