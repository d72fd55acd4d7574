"""The task of predicting classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs._caching import cached_property
from cartrs._data._matrix import Matrix
from cartrs._data._targets import read_labels
from cartrs._data._weights import Weights, weigh_classes, weigh_rows
from cartrs._model import _evaluation
from cartrs._model._evaluation import Figures, Outcomes, Routed, Tally
from cartrs._model._task import (
    ByOutput,
    NodeFacts,
    NodeStatistics,
    Predictor,
    Target,
    Task,
)
from cartrs._warnings import warn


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

    def read(
        self, y: Any, weights: Weights | None, n_rows: int, class_weight: Any = None
    ) -> Target:
        given, codes = read_labels(y, n_rows)
        by_output = zip(given, self._find(given), codes, self.classes, strict=True)
        for labels, found, output, fitted in by_output:
            if found.min() < 0:
                raise ValueError(
                    f"{_name_new_label(labels, found, fitted)}. Spell it as in "
                    "training, drop its rows, or fit again to learn it."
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

    def under_priors(self, factors: Weights) -> Task:
        if len(factors) == 0:
            return self
        return Classification(self.criterion, self.classes, (factors,))

    def _find(self, given: tuple[NDArray[Any], ...]) -> list[NDArray[np.intp]]:
        """Find each output's labels among its classes, with -1 for any that is new."""
        self._require_outputs(len(given))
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
        labels, starts = self._joined_classes
        positions = found.reshape(-1, len(starts))
        positions += starts
        return labels.take(positions)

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
    def _joined_classes(self) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Every output's classes end to end, and where each output's start."""
        return np.concatenate(self.classes), np.cumsum([0, *self.widths[:-1]])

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
