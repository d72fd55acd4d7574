"""The splits that a tree might have made: in one node, and on resampled rows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from cartrs._model._nodes import Question
from cartrs._model._schema import Column
from cartrs._model._tree import FittedTree
from cartrs._report import Report, TextColumn, write_column
from cartrs.export._branches import Split
from cartrs.export._wording._conditions import Wording
from cartrs.export._wording._names import data_names, one_line
from cartrs.export._wording._numbers import PROSE
from cartrs.export._wording._sentences import LEVELS_IN_PROSE, sentence
from cartrs.export._wording._thresholds import Cut

_SPREAD = {"threshold_q05": 0.05, "threshold_median": 0.5, "threshold_q95": 0.95}


class Competitors(Report):
    """The records of `competitors`, which print with their thresholds rounded."""

    _legible: dict[str, str]

    def columns(self) -> list[TextColumn]:
        conditions = [self._legible[each] for each in self.field("condition")]
        return [
            write_column("feature", self.field("feature")),
            write_column("gain", self.field("gain")),
            TextColumn("condition", conditions, is_words=True),
        ]


class Stability(Report):
    """The records of `stability`, whose thresholds each have their column's units."""

    def columns(self) -> list[TextColumn]:
        def write(value: Any) -> str:
            if isinstance(value, float):
                # Enough digits to tell large thresholds apart, such as timestamps.
                return f"{value:,.{7 if abs(value) < 1e6 else 13}g}"
            return "" if value is None else one_line(value)

        shares = [each for each in super().columns() if each.heading not in _SPREAD]
        spread = [TextColumn(k, list(map(write, self.field(k)))) for k in _SPREAD]
        return shares + spread


def competitors(
    model: FittedTree, splits: list[tuple[Question, bool, float]]
) -> Competitors:
    """Word each question, given whether missing values go left, and list its gain."""
    names, report = data_names(model), Competitors()
    cuts = [Cut(question.feature, question.threshold) for question, *_ in splits]
    exact, rounded = Wording(model), Wording(model, PROSE, cuts)
    report._legible = {}
    for question, missing_is_left, gain in splits:
        name = names[question.feature]
        branch = Split.of([question], missing_is_left).branch(is_left=True)
        # With surrogates, missing values have no side of their own.
        says_missing = model.missing == "learn"
        condition = sentence(exact.branch(branch, says_missing), one_line(name))
        report._legible[condition] = sentence(
            rounded.branch(branch, says_missing), one_line(name), LEVELS_IN_PROSE
        )
        report.append({"feature": name, "condition": condition, "gain": gain})
    return report


def stability(model: FittedTree, refits: Iterable[dict[int, float]]) -> Stability:
    """Sum up trees. Each gives its features' first thresholds, the root's first."""
    at_root = [0] * model.n_features
    thresholds: list[list[float]] = [[] for _ in at_root]
    n_refits = 0
    for first_thresholds in refits:
        n_refits += 1
        for rank, (feature, threshold) in enumerate(first_thresholds.items()):
            at_root[feature] += rank == 0
            thresholds[feature].append(threshold)
    records = [
        {
            "feature": name,
            "share_at_root": n_roots / n_refits,
            "share_used": len(found) / n_refits,
            **_spread(column, found),
        }
        for name, column, n_roots, found in zip(
            data_names(model), model.schema.columns, at_root, thresholds, strict=True
        )
    ]
    records.sort(key=lambda record: (-record["share_at_root"], -record["share_used"]))
    return Stability(records, formats={"share_at_root": ".0%", "share_used": ".0%"})


def _spread(column: Column, thresholds: list[float]) -> dict[str, Any]:
    """Give quantiles of the thresholds that lie between values, if any do."""
    finite = list(filter(math.isfinite, thresholds))
    if not finite or column.kind == "boolean":
        return dict.fromkeys(_SPREAD)
    found = np.quantile(finite, list(_SPREAD.values()), method="inverted_cdf")
    return dict(zip(_SPREAD, map(column.decode, found), strict=True))
