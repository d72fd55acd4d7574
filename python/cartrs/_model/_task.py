"""What is predicted, such as classes or numbers, by a tree or a forest alike.

A task reads ``y`` for the engine, turns the engine's flat values into predictions, and
says what a node predicts. To add one, subclass `Task` and give it a ``learn``.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._matrix import Matrix
from cartrs._data._weights import Weights
from cartrs._model._evaluation import Figures, Routed, Tally
from cartrs._model._nodes import Nodes

# An array, or for several outputs of a classifier, a list of them.
ByOutput: TypeAlias = NDArray[np.float64] | list[NDArray[np.float64]]
# Named facts, each with an entry for every node that was asked about.
NodeFacts: TypeAlias = dict[str, list[Any]]


class Predictor(Protocol):
    """The engine's model. Both methods give their results end to end, row by row."""

    def values(self, table: Matrix, n_jobs: int | None) -> NDArray[np.float64]:
        """Give each row's predicted numbers, or its class probabilities."""

    def classify(
        self, table: Matrix, labels: NDArray[np.int64], n_jobs: int | None
    ) -> NDArray[np.int64]:
        """Give the entry of ``labels`` for each row's predicted class."""


class NodeStatistics(Protocol):
    """What a tree recorded of the training rows in each node."""

    @property
    def nodes(self) -> Nodes: ...
    @property
    def node_classes(self) -> NDArray[np.int64]: ...
    @property
    def class_counts(self) -> NDArray[np.int64] | None: ...


class Task(ABC):
    """A kind of target, with what was learned of it in fitting."""

    name: ClassVar[str]
    criterion: str
    # How many values a node holds for each output.
    widths: list[int]
    # The engine and the saved file take these from every task.
    classes: tuple[NDArray[Any], ...] = ()
    class_weights: tuple[Weights, ...] | None = None
    quantile: float = 0.5
    # Whether y is read as counts over an exposure.
    has_exposure: ClassVar[bool] = False
    # Whether shrinkage trusts each node by its own weight, which is an exposure.
    shrinks_by_exposure: ClassVar[bool] = False

    @abstractmethod
    def read(
        self, y: Any, weights: Weights | None, n_rows: int, class_weight: Any = None
    ) -> "Target":
        """Read other rows' targets as the training ones were read.

        The classes stay the same, as do their weights without a ``class_weight``.
        """

    def under_priors(self, factors: Weights) -> "Task":
        """Record what priors multiplied each class's weight by, if there were any."""
        return self

    def at_leaves(self, tree: _core.Tree, table: Matrix, n_jobs: int | None) -> "Task":
        """Record anything more about a new tree's leaves, from its training table."""
        return self

    def pruned_to(self, tree: _core.Tree) -> "Task":
        """Merge what `at_leaves` recorded, for a tree that has lost some splits."""
        return self

    @abstractmethod
    def predict(
        self, engine: Predictor, table: Matrix, n_jobs: int | None
    ) -> NDArray[Any]:
        """Predict each row, in the form that ``y`` had."""

    @abstractmethod
    def reshape(self, values: NDArray[np.float64], *shape: int) -> ByOutput:
        """Give the engine's flat values this shape, and an axis for a node's values."""

    @abstractmethod
    def describe(self, tree: NodeStatistics, nodes: list[int]) -> list[NodeFacts]:
        """For each output, give the nodes' "prediction" and the facts behind it."""

    @abstractmethod
    def evaluate(
        self, tree: NodeStatistics, rows: Routed, y: Any, target: int | None
    ) -> tuple[Tally, Figures]:
        """Give each leaf's "value" on these rows, its "low" and "high", and any more.

        ``target`` is the position of a class. The tally's means give lift and gains.
        """

    @abstractmethod
    def as_trained(
        self, tree: NodeStatistics, target: int | None
    ) -> NDArray[np.float64]:
        """Give each node's "value" in training, without any class weights."""

    @abstractmethod
    def name_values(self, target: int | None) -> str:
        """Say what `evaluate` measures, as a plural."""

    def _require_outputs(self, n_given: int) -> None:
        if n_given != len(self.widths):
            raise ValueError(f"y has {n_given} outputs, not {len(self.widths)}.")


class Target(NamedTuple):
    """``y`` as the engine takes it: labels output by output, and numbers row by row."""

    task: Task
    values: NDArray[np.uint32] | NDArray[np.float64]
    # Any class weights have been multiplied in.
    weights: Weights | None
    # A factor in each weight that is left out of its vote for a surrogate.
    exposures: Weights | None = None

    @property
    def criterion(self) -> str:
        """The impurity that splits reduce."""
        return self.task.criterion

    @property
    def quantile(self) -> float:
        """The quantile to predict, if that is the criterion."""
        return self.task.quantile

    @property
    def n_classes(self) -> int:
        """The most classes in any output, or 0 if there are none."""
        return max(map(len, self.task.classes), default=0)

    @property
    def n_weighted_rows(self) -> int:
        """The number of rows whose weight is not zero."""
        if self.weights is None:
            return len(self.values) // len(self.task.widths)
        return int(np.count_nonzero(self.weights))

    @property
    def by_output(self) -> NDArray[Any]:
        """A view of the values with a row for each output."""
        shape = len(self.task.widths), -1
        return self.values.reshape(shape, order="C" if self.task.classes else "F")
