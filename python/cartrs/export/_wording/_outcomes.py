"""What each node predicts and what it held in training, as plain data and in words."""

from collections.abc import Callable, Collection
from operator import call
from typing import Any

import numpy as np

from cartrs.export._arguments import require
from cartrs.export._subject import Subject, node_weights
from cartrs.export._wording._names import class_labels, one_line
from cartrs.export._wording._numbers import PROSE, percentages

Record = dict[str, Any]


def node_outcomes(
    model: Subject, nodes: list[int], class_names: Collection[object] | None = None
) -> list[Record]:
    """Describe each of `nodes`. With several outputs, each has a place in a list."""
    if model.classes is None:
        by_output = [
            {"prediction": values}
            for values in model.nodes.value[nodes, :, 0].T.tolist()
        ]
    else:
        by_output = [
            _class_fields(model, nodes, output, labels)
            for output, labels in enumerate(_labels(model, class_names))
        ]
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


def _labels(model: Subject, given: Collection[object] | None) -> list[list[Any]]:
    if given is None or model.n_outputs > 1:
        return [_plain_labels(labels) for labels in model.classes or ()]
    (names,) = class_labels(model, given)
    require(len(set(names)) == len(names), "class_names", given, "all different")
    return [names]


def _plain_labels(labels: np.ndarray[Any, Any]) -> list[Any]:
    if labels.dtype.kind in "mM":  # Python's own types would lose nanoseconds.
        return list(labels)
    return [each.item() if isinstance(each, np.generic) else each for each in labels]


def _class_fields(
    model: Subject, nodes: list[int], output: int, labels: list[Any]
) -> dict[str, list[Any]]:
    winners = model.node_classes[nodes, output]
    shares = model.nodes.value[nodes, output, : len(labels)]
    each = np.arange(len(nodes))
    raw_rates: list[Any] = [None] * len(nodes)
    tallies: list[Any] = [None] * len(nodes)
    if model.class_counts is not None:
        counts = model.class_counts[nodes, output, : len(labels)]
        raw_rates = (counts[each, winners] / counts.sum(axis=1)).tolist()
        tallies = [dict(zip(labels, row, strict=True)) for row in counts.tolist()]
    return {
        "prediction": [labels[winner] for winner in winners.tolist()],
        "raw_rate": raw_rates,
        "weighted_rate": shares[each, winners].tolist(),
        "counts": tallies,
        "probabilities": [dict(zip(labels, r, strict=True)) for r in shares.tolist()],
    }


def _each_output(field: Any) -> list[Any]:
    return field if isinstance(field, list) else [field]


def across_outputs(texts: Collection[str]) -> str:
    """Join a text for each output. A lone output needs no brackets."""
    return f"[{', '.join(texts)}]" if len(texts) > 1 else "".join(texts)
