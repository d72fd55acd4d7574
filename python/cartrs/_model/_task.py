"""What is predicted: classes or numbers. A tree and a forest hold the same tasks.

A task reads ``y`` for the engine, turns the engine's flat values into predictions, and
says what a node predicts. To add one, subclass `Task` and give it a ``learn``.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs._caching import cached_property
from cartrs._data._matrix import Matrix
from cartrs._data._targets import read_labels, read_numbers
from cartrs._data._weights import Weights, weigh_classes, weigh_rows
from cartrs._model import _evaluation
from cartrs._model._evaluation import Figures, Outcomes, Routed, Tally
from cartrs._model._nodes import Nodes
from cartrs._warnings import warn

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

    @abstractmethod
    def read(self, y: Any, weights: Weights | None, n_rows: int) -> "Target":
        """Read held-out targets as the training ones were read."""

    def relearn(
        self, y: Any, weights: Weights | None, n_rows: int, class_weight: Any
    ) -> "Target":
        """Read targets for a tree to be edited by. Its classes stay the same."""
        return self.read(y, weights, n_rows)

    def under_priors(self, factors: Weights) -> "Task":
        """Record what priors multiplied each class's weight by, if there were any."""
        if len(factors) == 0:
            return self
        return Classification(self.criterion, self.classes, (factors,))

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


class Target(NamedTuple):
    """``y`` as the engine takes it: labels output by output, and numbers row by row."""

    task: Task
    values: NDArray[np.uint32] | NDArray[np.float64]
    # Any class weights have been multiplied in.
    weights: Weights | None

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
    def by_output(self) -> NDArray[Any]:
        """A view of the values with a row for each output."""
        shape = len(self.task.widths), -1
        return self.values.reshape(shape, order="C" if self.task.classes else "F")


class Regression(Task):
    """A number for each output."""

    name = "regression"

    def __init__(self, criterion: str, n_outputs: int, quantile: float = 0.5) -> None:
        self.criterion, self.quantile = criterion, quantile
        self.widths = [1] * n_outputs

    @classmethod
    def learn(
        cls,
        y: Any,
        weights: Weights | None,
        n_rows: int,
        criterion: str,
        quantile: float,
    ) -> Target:
        """Read training targets."""
        values = read_numbers(y, n_rows)
        return Target(cls(criterion, len(values), quantile), values.T.ravel(), weights)

    def read(self, y: Any, weights: Weights | None, n_rows: int) -> Target:
        return Target(self, read_numbers(y, n_rows).T.ravel(), weights)

    def predict(
        self, engine: Predictor, table: Matrix, n_jobs: int | None
    ) -> NDArray[Any]:
        values, n_outputs = engine.values(table, n_jobs), len(self.widths)
        return values if n_outputs == 1 else values.reshape(-1, n_outputs)

    def reshape(self, values: NDArray[np.float64], *shape: int) -> ByOutput:
        n_outputs = len(self.widths)
        return values.reshape(shape if n_outputs == 1 else (*shape, n_outputs))

    def describe(self, tree: NodeStatistics, nodes: list[int]) -> list[NodeFacts]:
        by_output = tree.nodes.value[nodes, :, 0].T.tolist()
        return [{"prediction": values} for values in by_output]

    def evaluate(
        self, tree: NodeStatistics, rows: Routed, y: Any, target: int | None
    ) -> tuple[Tally, Figures]:
        by_output = read_numbers(y, len(rows.leaves))
        _require_outputs(len(by_output), 1)
        outcomes = Outcomes(*rows, by_output[0])
        if not np.isfinite(outcomes.values).all():
            raise ValueError("Input y contains NaN or infinity.")
        tally = Tally.of(outcomes, tree.nodes.value[:, 0, 0])
        shares = {
            "q05": np.full(rows.n_nodes, 0.05),
            "q95": np.full(rows.n_nodes, 0.95),
        }
        if self._predicted_share is None:
            return tally, _evaluation.means(tally) | _evaluation.quantiles(
                outcomes, shares
            )
        shares = _evaluation.quantile_shares(tally, self._predicted_share) | shares
        return tally, _evaluation.quantiles(outcomes, shares)

    def as_trained(
        self, tree: NodeStatistics, target: int | None
    ) -> NDArray[np.float64]:
        return tree.nodes.value[:, 0, 0]

    def name_values(self, target: int | None) -> str:
        share = self._predicted_share
        return {None: "means", 0.5: "medians"}.get(share, f"quantiles at {share}")

    @property
    def _predicted_share(self) -> float | None:
        """The share of the weight that lies below a prediction, unless it is a mean."""
        return {"absolute_error": 0.5, "quantile": self.quantile}.get(self.criterion)


class Classification(Task):
    """One of the sorted ``classes`` for each output."""

    name = "classification"

    def __init__(
        self,
        criterion: str,
        classes: tuple[NDArray[Any], ...],
        class_weights: tuple[Weights, ...] | None = None,
    ) -> None:
        self.criterion, self.classes = criterion, classes
        self.class_weights = class_weights
        self.widths = list(map(len, classes))

    @classmethod
    def learn(
        cls,
        y: Any,
        weights: Weights | None,
        n_rows: int,
        criterion: str,
        class_weight: Any,
    ) -> Target:
        """Read training labels, and find their classes and what each weighs."""
        classes, codes = read_labels(y, n_rows)
        class_weights = None
        if class_weight is not None:
            class_weights = weigh_classes(class_weight, classes, codes, weights)
            weights = weigh_rows(class_weights, codes, weights)
        return Target(cls(criterion, classes, class_weights), codes.ravel(), weights)

    def read(self, y: Any, weights: Weights | None, n_rows: int) -> Target:
        given, codes = read_labels(y, n_rows)
        is_known = np.ones(n_rows, bool)
        by_output = zip(given, self._find(given), codes, self.classes, strict=True)
        for labels, found, output, fitted in by_output:
            if found.min() < 0 and (found >= 0).sum() == 1 < len(fitted):
                raise ValueError(
                    f"{_name_new_label(labels, found, fitted)}. Without such rows, "
                    "only one class is left."
                )
            is_known &= found[output] >= 0
            output[:] = found.clip(0)[output]
        # Every subtree is equally wrong about a class that it never saw, so such rows
        # get no weight.
        weights = is_known * (1.0 if weights is None else weights)
        if self.class_weights is not None:
            weights = weigh_rows(self.class_weights, codes, weights)
        return Target(self, codes.ravel(), weights)

    def relearn(
        self, y: Any, weights: Weights | None, n_rows: int, class_weight: Any
    ) -> Target:
        given, codes = read_labels(y, n_rows)
        for labels, found, output in zip(given, self._find(given), codes, strict=True):
            if found.min() < 0:
                raise ValueError(
                    f"y has the label {labels.tolist()[found.argmin()]!r}, which "
                    "is not among the fitted classes. Fit a new tree to learn it."
                )
            if found[-1] != len(found) - 1 or (np.diff(found) < 0).any():
                output[:] = found[output]
        of_class = self.class_weights
        if class_weight is not None:
            of_class = weigh_classes(class_weight, self.classes, codes, weights)
        if of_class is not None:
            weights = weigh_rows(of_class, codes, weights)
        task = Classification(self.criterion, self.classes, of_class)
        return Target(task, codes.ravel(), weights)

    def _find(self, given: tuple[NDArray[Any], ...]) -> list[NDArray[np.intp]]:
        """Find each output's labels among its classes, with -1 for any that is new."""
        _require_outputs(len(given), len(self.classes))
        by_output = []
        for labels, fitted in zip(given, self.classes, strict=True):
            position = {label: code for code, label in enumerate(fitted.tolist())}
            found = np.array([position.get(label, -1) for label in labels.tolist()])
            if found.max() < 0:
                raise ValueError(
                    f"No label in y, such as {labels.tolist()[0]!r}, is among the "
                    f"fitted classes, {list(position)[:10]}."
                )
            by_output.append(found)
        return by_output

    def predict(
        self, engine: Predictor, table: Matrix, n_jobs: int | None
    ) -> NDArray[Any]:
        written, are_labels = self._engine_labels
        found = engine.classify(table, written, n_jobs)
        if len(self.classes) == 1:
            labels = self.classes[0]
            return found.view(labels.dtype) if are_labels else labels.take(found)
        by_output = found.reshape(-1, len(self.classes)).T
        return np.column_stack(list(map(np.take, self.classes, by_output)))

    def reshape(self, values: NDArray[np.float64], *shape: int) -> ByOutput:
        widths = self.widths
        if len(widths) == 1:
            return values.reshape(*shape, widths[0])
        values = values.reshape(*shape, len(widths), max(widths))
        return [values[..., output, :width] for output, width in enumerate(widths)]

    def describe(self, tree: NodeStatistics, nodes: list[int]) -> list[NodeFacts]:
        return [
            _class_facts(tree, nodes, output, _as_python(labels))
            for output, labels in enumerate(self.classes)
        ]

    def evaluate(
        self, tree: NodeStatistics, rows: Routed, y: Any, target: int | None
    ) -> tuple[Tally, Figures]:
        given, codes = read_labels(y, len(rows.leaves))
        (found,) = self._find(given)
        if found.min() < 0:
            new = _name_new_label(given[0], found, self.classes[0])
            # A class that is spelled another way would have a rate of 0 in every leaf.
            if target is not None and target not in found:
                raise ValueError(f"{new}, and no row of the class to be measured.")
            warn(f"{new}. Its rows count as a class that the tree never predicts.")
        if target is None:
            is_hit = found.take(codes[0]) == tree.node_classes[:, 0].take(rows.leaves)
        else:
            is_hit = codes[0] == [*found.tolist(), target].index(target)
        tally = Tally.of(Outcomes(*rows, is_hit.astype(np.float64)))
        return tally, _evaluation.rates(tally)

    def as_trained(
        self, tree: NodeStatistics, target: int | None
    ) -> NDArray[np.float64]:
        shares = tree.nodes.value[:, 0]
        if self.class_weights is not None:
            (of_class,) = self.class_weights
            shares = shares / np.where(of_class > 0, of_class, np.inf)
            shares /= shares.sum(axis=1, keepdims=True)
        shown = tree.node_classes[:, 0] if target is None else target
        return np.asarray(shares[np.arange(len(shares)), shown])

    def name_values(self, target: int | None) -> str:
        if target is None:
            return "rates of the class that each leaf predicts"
        return f"rates of {self.classes[0][target]}"

    @cached_property
    def _engine_labels(self) -> tuple[NDArray[np.int64], bool]:
        """The integer that the engine writes for each class, and if it is the label.

        It can write an eight-byte label's own bits, which saves a pass over the result.
        For other labels it writes the class's position.
        """
        first, *others = self.classes
        if not others and first.itemsize == 8 and not first.dtype.hasobject:
            return first.view(np.int64), True
        return np.arange(max(self.widths), dtype=np.int64), False


def relabel(task: Task, classes: Sequence[ArrayLike]) -> Task:
    """Copy a task, with another label for each of each output's classes."""
    labels = tuple(np.array(output) for output in classes)
    given = [output.shape for output in labels]
    expected = [output.shape for output in task.classes]
    if given != expected:
        raise ValueError(f"Expected labels of shapes {expected}, but got {given}.")
    return (
        Classification(task.criterion, labels, task.class_weights) if labels else task
    )


def require_classes(task: Task, wanted: str) -> None:
    """Refuse a request for something that only a classifier has."""
    if not isinstance(task, Classification):
        raise TypeError(f"A {task.name} tree has no {wanted}.")


def _require_outputs(n_given: int, n_fitted: int) -> None:
    if n_given != n_fitted:
        raise ValueError(f"y has {n_given} outputs, not {n_fitted}.")


def _name_new_label(
    labels: NDArray[Any], found: NDArray[np.intp], fitted: NDArray[Any]
) -> str:
    return (
        f"y has the label {labels.tolist()[found.argmin()]!r}, which is not among the "
        f"fitted classes, {fitted.tolist()[:10]}"
    )


def _as_python(labels: NDArray[Any]) -> list[Any]:
    if labels.dtype.kind in "mM":  # Python's own types would lose nanoseconds.
        return list(labels)
    return [each.item() if isinstance(each, np.generic) else each for each in labels]


def _class_facts(
    tree: NodeStatistics, nodes: list[int], output: int, labels: list[Any]
) -> NodeFacts:
    winners = tree.node_classes[nodes, output]
    shares = tree.nodes.value[nodes, output, : len(labels)]
    each = np.arange(len(nodes))
    raw_rates: list[Any] = [None] * len(nodes)
    tallies: list[Any] = [None] * len(nodes)
    if tree.class_counts is not None:
        counts = tree.class_counts[nodes, output, : len(labels)]
        # A refit may leave a node without rows. It then has only its parent's shares.
        totals = counts.sum(axis=1)
        rates = shares[each, winners]
        np.divide(counts[each, winners], totals, out=rates, where=totals > 0)
        raw_rates = rates.tolist()
        tallies = [dict(zip(labels, row, strict=True)) for row in counts.tolist()]
    return {
        "prediction": [labels[winner] for winner in winners.tolist()],
        "raw_rate": raw_rates,
        "weighted_rate": shares[each, winners].tolist(),
        "counts": tallies,
        "probabilities": [dict(zip(labels, r, strict=True)) for r in shares.tolist()],
    }
