"""What each node predicts and what it held in training, as plain data and in words."""

from collections.abc import Callable, Collection
from operator import call
from typing import Any, NamedTuple

import numpy as np

from cartrs._model._classification import relabel
from cartrs._model._task import Task
from cartrs.export._arguments import require
from cartrs.export._subject import Subject, node_rows, node_weights
from cartrs.export._wording._names import across_outputs, class_labels, one_line
from cartrs.export._wording._numbers import (
    percentages,
    quantities,
    quantity,
    significant,
)

Record = dict[str, Any]

# For each criterion that measures a spread: its name, and the power of the impurity
# that is in the target's units.
_SPREADS = {
    "squared_error": ("std dev", 0.5),
    "friedman_mse": ("std dev", 0.5),
    "absolute_error": ("mean abs dev", 1.0),
}


class Spread(NamedTuple):
    """How far the targets in some nodes lay from the prediction."""

    name: str
    values: list[float]

    @property
    def texts(self) -> list[str]:
        return list(map(quantity, self.values))


def node_spread(model: Subject, nodes: list[int]) -> Spread | None:
    """Restate impurity in the target's units. None if it has no such meaning."""
    if model.task.criterion not in _SPREADS or model.n_outputs > 1:
        return None
    name, power = _SPREADS[model.task.criterion]
    return Spread(name, (model.nodes.impurity[nodes].clip(0) ** power).tolist())


def node_rates(model: Subject, nodes: list[int], target: int) -> list[str]:
    """Print each node's probability of one class."""
    rates = model.nodes.value[nodes, 0, target]
    return list(map(percentages(rates), rates.tolist()))


def node_outcomes(
    model: Subject, nodes: list[int], class_names: Collection[object] | None = None
) -> list[Record]:
    """Describe each of `nodes`. With several outputs, each has a place in a list."""
    by_output = _with_names(model, class_names).describe(model, nodes)
    predicted = by_output[0]
    if len(by_output) > 1:
        predicted = {
            key: list(map(list, zip(*(each[key] for each in by_output), strict=True)))
            for key in predicted
        }
    fields = {
        "prediction": predicted["prediction"],
        "rows": node_rows(model, nodes).tolist(),
        "weight": node_weights(model, nodes).tolist(),
    } | predicted
    rows = zip(*fields.values(), strict=True)
    return [dict(zip(fields, row, strict=True)) for row in rows]


def survival_figures(outcomes: list[Record]) -> dict[str, list[str]]:
    """Print the `node_outcomes` of a survival tree, under each figure's caption."""
    risks = [each["prediction"] for each in outcomes]
    medians = [each["median_survival"] for each in outcomes]
    return {
        "relative risk": list(map(significant(np.array(risks)), risks)),
        "events": [f"{each['events']:,}" for each in outcomes],
        "median survival": list(map(median_text, medians)),
    }


def median_text(median: float | None) -> str:
    """Print a median survival, which is missing if the curve stays above a half."""
    return "not reached" if median is None or np.isnan(median) else quantity(median)


def survival_captions(model: Subject, nodes: list[int]) -> list[dict[str, str]]:
    """Give `survival_figures` node by node."""
    figures = survival_figures(node_outcomes(model, nodes))
    rows = zip(*figures.values(), strict=True)
    return [dict(zip(figures, row, strict=True)) for row in rows]


def survival_phrases(model: Subject, nodes: list[int]) -> list[str]:
    """Put each node's `survival_captions` on one line."""
    return [
        ", ".join(f"{caption}: {text}" for caption, text in texts.items())
        for texts in survival_captions(model, nodes)
    ]


def prediction_writer(compared: Any, are_classes: bool) -> Callable[[Any], str]:
    """Print a prediction of `node_outcomes` apart from the others in `compared`."""
    if are_classes:
        return lambda label: across_outputs(list(map(one_line, _each_output(label))))
    outputs = np.reshape(compared, (len(compared), -1)).T
    writers = list(map(quantities, outputs))
    if len(writers) == 1:
        return writers[0]
    return lambda value: across_outputs(list(map(call, writers, _each_output(value))))


def rate_writer(compared: Any) -> Callable[[Any], str]:
    """Print a rate of `node_outcomes` apart from the others in `compared`."""
    write = percentages(np.asarray(compared, np.float64))
    return lambda rate: across_outputs(
        ["?" if share is None else write(share) for share in _each_output(rate)]
    )


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def _with_names(model: Subject, given: Collection[object] | None) -> Task:
    if given is None or model.n_outputs > 1 or not model.task.classes:
        return model.task
    (names,) = class_labels(model, given)
    require(len(set(names)) == len(names), "class_names", given, "all different")
    return relabel(model.task, [np.array(names, object)])


def _each_output(field: Any) -> list[Any]:
    return field if isinstance(field, list) else [field]
