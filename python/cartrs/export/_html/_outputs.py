"""What the page is told about the predictions, in the shapes that outputs.js reads."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs._model._survival import Survival
from cartrs.export._html._new_rows import NewRows
from cartrs.export._palette import class_colors, heights, rate_ramp, value_ramp
from cartrs.export._subject import Subject
from cartrs.export._wording._names import has_worded_classes, named_outcome, target_name
from cartrs.export._wording._numbers import Writer, percentages, quantities


def describe_outputs(
    model: Subject,
    shown: list[int],
    classes: list[list[str]],
    target: int | None,
    new_rows: NewRows | None,
) -> list[dict[str, Any]]:
    """Describe each output's prediction at each of the nodes `shown`."""
    new = np.zeros(0) if new_rows is None else new_rows.values[shown]
    outputs = []
    for output in range(model.n_outputs):
        unnamed = f"Output {output}" if model.n_outputs > 1 else "Prediction"
        facts: dict[str, Any] = {"name": target_name(model, output) or unnamed}
        if classes:
            facts |= {
                "classes": classes[output],
                "colors": class_colors(len(classes[output])),
                "predicted": model.node_classes[shown, output].tolist(),
                "shares": _shares(model, shown, output),
            }
        if target is not None:
            rates = new_rows.trained if new_rows else model.nodes.value[:, 0, target]
            label = classes[0][target]
            facts["scale"] = _rate_scale(model, np.append(rates[shown], new), label)
            if new_rows and model.task.class_weights:
                facts["scale"]["title"] += ", without class weights"
        elif not classes:
            values = np.append(model.nodes.value[shown, output, 0], new)
            facts["scale"] = _scale(facts["name"], values, quantities(values))
        if isinstance(model.task, Survival):
            facts["name"] = facts["scale"]["title"] = "Relative risk"
            facts["scale"]["unit"] = "\N{MULTIPLICATION SIGN} risk"
        outputs.append(facts)
    return outputs


def _rate_scale(
    model: Subject, rates: NDArray[np.float64], label: str
) -> dict[str, Any]:
    title = f"Rate of {named_outcome(model, label)}"
    scale = _scale(title, rates, percentages(rates))
    return scale | {
        "unit": f" {label}" if has_worded_classes(model) else "",  # not "38% 1"
        "ramp": rate_ramp(),
        "heights": scale["ends"],
        "lowest": "0%",
    }


def _scale(title: str, values: NDArray[np.float64], write: Writer) -> dict[str, Any]:
    """Describe a number for each node, and then any for its new rows, which may be NaN.

    Its colour is at its height, from 0 for the lowest to 1 for the highest. Its bar
    runs from ``zero`` to its end, in a track that holds zero and every number.
    """
    texts = ["" if math.isnan(value) else write(value) for value in values.tolist()]
    values = np.where(np.isnan(values), values[0], values)
    *ends, zero = heights(np.append(values, 0)).round(3).tolist()
    return {
        "title": title,
        "texts": texts,
        "unit": "",
        "ramp": value_ramp(),
        "heights": heights(values).round(3).tolist(),
        "lowest": write(values.min().item()),
        "highest": write(values.max().item()),
        "ends": ends,
        "zero": zero,
    }


def _shares(model: Subject, shown: list[int], output: int) -> list[list[Any]]:
    """List each node's classes, with their percentage and, if it is known, rows.

    Absent classes are left out, so that many classes cost a leaf nothing.
    """
    shares = model.nodes.value[shown, output]
    if model.class_counts is None:
        present = shares.nonzero()
        counts = []
    else:
        rows = model.class_counts[shown, output]
        present = (rows + shares).nonzero()
        counts = [rows[present].tolist()]
    places, classes = present
    texts = map(percentage_writer(shares[present]), shares[present].tolist())
    listed: list[list[Any]] = [[] for _ in shown]
    for place, *entry in zip(places, classes.tolist(), texts, *counts, strict=True):
        listed[place].append(entry)
    return listed


def percentage_writer(shares: ArrayLike) -> Writer:
    """Print any of `shares` as the page does: 36% rather than 36.0%."""
    write = percentages(shares)
    return lambda share: write(share).replace(".0%", "%")
