"""What each split asks of a row: the one description that every export reads."""

import math
from typing import Literal, NamedTuple

from cartrs.export._numbers import NumberFormat
from cartrs.export._outline import Visit
from cartrs.export._subject import Subject
from cartrs.export._thresholds import Cut, print_thresholds

Relation = Literal["<=", ">", "is missing", "is not missing"]


class Condition(NamedTuple):
    """The rows that take one branch of a split."""

    feature: int
    relation: Relation
    operand: str = ""  # ready to print; empty if the relation takes none
    # Whether missing values come this way too. None if that needs no saying.
    takes_missing: bool | None = None


def branch_conditions(
    model: Subject, visits: list[Visit], numbers: NumberFormat
) -> dict[int, tuple[Condition, Condition]]:
    """Map each split that is shown to the conditions of its left and right branch."""
    nodes = model.nodes
    conditions = {}
    cuts = {}
    for visit in visits:
        if not visit.shows_split:
            continue
        feature = nodes.feature.item(visit.node)
        threshold = nodes.threshold.item(visit.node)
        if threshold == math.inf:
            conditions[visit.node] = (
                Condition(feature, "is not missing"),
                Condition(feature, "is missing"),
            )
        else:
            cuts[visit.node] = Cut(feature, threshold, visit.depth)

    texts = print_thresholds(list(cuts.values()), model.feature_ranges, numbers)
    for (node, cut), text in zip(cuts.items(), texts, strict=True):
        goes_left = goes_right = None
        if model.had_missing[cut.feature]:
            goes_left = bool(nodes.missing_go_to_left[node])
            goes_right = not goes_left
        conditions[node] = (
            Condition(cut.feature, "<=", text, goes_left),
            Condition(cut.feature, ">", text, goes_right),
        )
    return conditions
