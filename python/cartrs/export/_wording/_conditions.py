"""What to say of a branch: the relation, and what goes without saying.

Every view takes its conditions from `Wording`, and `_sentences` spells them out.
"""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, NamedTuple, Self

from cartrs._data._labels import FLOAT64_INTEGERS
from cartrs.export._branches import (
    Branch,
    Interval,
    LevelSet,
    Present,
    Split,
    labels_of,
    read_split,
)
from cartrs.export._outline import Visit
from cartrs.export._subject import Subject
from cartrs.export._wording._numbers import NumberFormat
from cartrs.export._wording._thresholds import Cut, print_thresholds
from cartrs.export._wording._values import value_text

Relation = Literal[
    "<=",
    ">",
    ">=",
    "=",
    "in",
    "not in",
    "is not missing",
    "is present",
    "is missing",
    "is a known level",
    "is missing or unseen",
]

# What to call all the values of a column, and the lack of one. An ordered column cannot
# rank a label that it does not know, so that counts as missing.
_ANY_VALUE: dict[str, Relation] = {
    "levels": "is present",
    "ordered": "is a known level",
}
_NO_VALUE: dict[str, Relation] = {"ordered": "is missing or unseen"}


class Condition(NamedTuple):
    """The rows that take a branch, or that meet one column's part of a rule."""

    feature: int
    relation: Relation
    operand: str = ""  # the number or time that it is compared with, ready to print
    levels: tuple[Any, ...] = ()  # the labels of "in" and "not in"; booleans have one
    lower: str = ""  # a bound with its sign, such as "30 <", to go with "<="
    # Whether missing values come this way too. None if that needs no saying, or if
    # it is up to surrogates.
    takes_missing: bool | None = None
    # Whether to say that surrogates send other rows this way too.
    by_surrogate: bool = False

    @property
    def is_about_presence(self) -> bool:
        """Whether it says only that the column has a value, or that it has none."""
        return self.relation.startswith("is ")


class Wording:
    """Words a model's conditions. Thresholds are exact, unless they are among `cuts`.

    Those are rounded by `numbers`, to digits that tell them apart.

    Unless it `is_literal`, it speaks of the values that training had: ``Sex = male``
    for ``Sex != female``, and ``n <= 2`` and ``n >= 3`` for a cut between whole
    numbers. A row that meets such a condition does take the branch. A third level, or
    2.5, meets neither side's.
    """

    def __init__(
        self,
        model: Subject,
        numbers: NumberFormat | None = None,
        cuts: Iterable[Cut] = (),
        *,
        is_literal: bool = False,
    ) -> None:
        self._is_literal = is_literal
        self._model = model
        self._columns = columns = model.schema.columns
        self._rounded: dict[tuple[int, float], str] = {}
        if numbers is not None:
            numeric = [
                cut
                for cut in cuts
                if columns[cut.feature].kind == "number" and cut.threshold < math.inf
            ]
            self._rounded = print_thresholds(numeric, model.feature_ranges, numbers)

    @classmethod
    def of_splits(
        cls,
        model: Subject,
        numbers: NumberFormat,
        visits: list[Visit],
        *,
        with_surrogates: bool = False,
        is_literal: bool = False,
    ) -> Self:
        """Round the thresholds of the splits that `visits` show."""
        feature, threshold = model.nodes.feature.item, model.nodes.threshold.item
        splits = [visit for visit in visits if visit.shows_split]
        cuts = [Cut(feature(v.node), threshold(v.node), v.depth) for v in splits]
        for visit in splits if with_surrogates else ():
            cuts += [
                Cut(q.feature, q.threshold) for q in model.questions(visit.node)[1:]
            ]
        return cls(model, numbers, cuts, is_literal=is_literal)

    def branches(self, visits: list[Visit]) -> dict[int, Condition]:
        """Describe the branch into each of `visits` but the root, by node."""
        model, conditions = self._model, {}
        is_complete_number = cache(self._is_complete_number)
        feature_at, threshold_at = model.nodes.feature.item, model.nodes.threshold.item
        splits: dict[int, Split] = {}  # those whose right branch is still to come
        # Each feature whose missing values took the other branch of a split above this
        # node, with the depth at which they did.
        diverted: dict[int, int] = {}
        for node, parent, depth, is_left, _, _ in visits[1:]:
            while diverted and next(reversed(diverted.values())) >= depth:
                diverted.popitem()
            feature, threshold = feature_at(parent), threshold_at(parent)
            # Most splits have only a threshold to tell, and reading one is slow.
            if is_complete_number(feature) and threshold < math.inf:
                bounds = (None, threshold) if is_left else (threshold, math.inf)
                conditions[node] = self._between(feature, *bounds)
                continue
            if is_left:
                splits[parent] = read_split(model, parent)
            branch = (splits[parent] if is_left else splits.pop(parent)).branch(is_left)
            conditions[node] = self.branch(branch, feature not in diverted)
            if not branch.possible.has_missing:
                diverted.setdefault(feature, depth)
        return conditions

    def _is_complete_number(self, feature: int) -> bool:
        is_number = self._columns[feature].kind == "number"
        return is_number and not self._model.had_missing.item(feature)

    def branch(self, branch: Branch, can_be_missing: bool = True) -> Condition:
        """Describe a branch. It mentions missing values only if training had some."""
        feature, certain, possible = branch
        condition = self.values(feature, certain.present)
        if certain.present.is_empty and not certain.has_missing:
            condition = Condition(feature, "in")  # Only surrogates send rows here.
        had_missing = can_be_missing and self._model.had_missing.item(feature)
        if certain != possible if had_missing else certain.present != possible.present:
            return condition._replace(by_surrogate=True)
        if had_missing and not condition.is_about_presence:
            return condition._replace(takes_missing=certain.has_missing)
        return condition

    def values(self, feature: int, present: Present) -> Condition:
        """Describe some of a column's values. With none, only missing ones are left."""
        column = self._columns[feature]
        if present.is_empty:
            return Condition(feature, _NO_VALUE.get(column.kind, "is missing"))
        if column.kind == "boolean":
            present = as_lone_level(present, 2)
        match present:
            case LevelSet(listed, is_inverted) if listed:
                labels = labels_of(column)
                has_two = len(labels) == 2 and not (column.dropped or self._is_literal)
                if is_inverted and has_two and len(listed) == 1:
                    listed, is_inverted = frozenset({0, 1}) - listed, False
                levels = tuple(labels[level] for level in sorted(listed))
                return Condition(feature, "not in" if is_inverted else "in", "", levels)
            case Interval(above, at_most) if above is not None or at_most < math.inf:
                return self._between(feature, above, at_most)
        return Condition(feature, _ANY_VALUE.get(column.kind, "is not missing"))

    def _between(self, feature: int, above: float | None, at_most: float) -> Condition:
        is_whole = (
            not self._is_literal
            and self._columns[feature].kind == "number"
            and self._model.whole_numbers.item(feature)
        )
        high = self._bound(feature, at_most, is_whole) if at_most < math.inf else ""
        if above is None:
            return Condition(feature, "<=", high)
        is_closed = is_whole and above % 1 > 0
        low = self._bound(feature, math.ceil(above) if is_closed else above, is_whole)
        if not high:
            return Condition(feature, ">=" if is_closed else ">", low)
        if is_closed and low == high:
            return Condition(feature, "=", high)
        return Condition(
            feature, "<=", high, lower=f"{low} {'<=' if is_closed else '<'}"
        )

    def _bound(self, feature: int, threshold: float, is_whole: bool) -> str:
        if is_whole and abs(threshold) < FLOAT64_INTEGERS:
            return str(math.floor(threshold))
        rounded = self._rounded.get((feature, threshold))
        return rounded or value_text(self._columns[feature], threshold)


def as_lone_level(present: Present, n_labels: int) -> Present:
    """Restate an interval that holds just one of a column's labels as that label."""
    if n_labels and isinstance(present, Interval):
        positions = present.positions(n_labels)
        if len(positions) == 1:
            return LevelSet(frozenset(positions))
    return present
