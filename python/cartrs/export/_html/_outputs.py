"""What the page is told about the predictions, in the shapes that outputs.js reads."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cartrs.export._palette import class_colors, heights, value_ramp
from cartrs.export._subject import Subject, predicted_classes
from cartrs.export._wording._numbers import PROSE, Writer, percentages


def describe_outputs(
    model: Subject, shown: list[int], classes: list[list[str]]
) -> list[dict[str, Any]]:
    """Describe each output's prediction at each of the nodes `shown`."""
    if not classes:
        return [_values(model, shown, k) for k in range(model.n_outputs)]
    return [
        {
            "classes": labels,
            "colors": class_colors(len(labels)),
            "predicted": predicted,
            "shares": _shares(model, shown, output),
        }
        for output, (labels, predicted) in enumerate(
            zip(classes, predicted_classes(model, shown), strict=True)
        )
    ]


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
        present = rows.nonzero()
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


def _values(model: Subject, shown: list[int], output: int) -> dict[str, Any]:
    values = model.nodes.value[shown, output, 0]
    texts = list(map(PROSE.values(values), values.tolist()))
    return {
        "values": texts,
        "heights": np.round(heights(values), 3).tolist(),
        "lowest": texts[values.argmin()],
        "highest": texts[values.argmax()],
        "ramp": value_ramp(),
    }
