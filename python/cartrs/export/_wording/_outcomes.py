"""What each node predicts and what it held in training, as plain data and in words."""

from collections.abc import Callable, Collection
from operator import call
from typing import Any

import numpy as np

from cartrs._model._task import Task, relabel
from cartrs.export._arguments import require
from cartrs.export._subject import Subject, node_weights
from cartrs.export._wording._names import class_labels, one_line
from cartrs.export._wording._numbers import PROSE, percentages

Record = dict[str, Any]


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
        "rows": model.nodes.n_node_samples[nodes].tolist(),
        "weight": node_weights(model, nodes).tolist(),
    } | predicted
    rows = zip(*fields.values(), strict=True)
    return [dict(zip(fields, row, strict=True)) for row in rows]


def prediction_writer(compared: Any, are_classes: bool) -> Callable[[Any], str]:
    """Print a prediction of `node_outcomes` apart from the others in `compared`."""
    if are_classes:
        return lambda label: across_outputs(list(map(one_line, _each_output(label))))
    outputs = np.reshape(compared, (len(compared), -1)).T
    writers = list(map(PROSE.values, outputs))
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


def across_outputs(texts: Collection[str]) -> str:
    """Join a text for each output. A lone output needs no brackets."""
    return f"[{', '.join(texts)}]" if len(texts) > 1 else "".join(texts)
