"""Which values take each branch of a split: the routing rule, stated once for exports.

A node asks its own question, and then its surrogates. The first that can place a row
does so, and a row that none can place takes the default side. Values here are the
engine's numbers: NaN is missing, and a level is its position in the column, or -1 if
the column does not list it.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from cartrs._model._nodes import Question
from cartrs._model._schema import Column
from cartrs.export._outline import Visit
from cartrs.export._subject import Subject

Side: TypeAlias = bool | None  # left, right, or not placed by this question


class Interval(NamedTuple):
    """The numbers above one bound and up to another."""

    above: float | None  # None rather than -inf, which is a value like any other
    at_most: float

    @property
    def is_empty(self) -> bool:
        return self.above is not None and self.above >= self.at_most

    def holds(self, number: float) -> bool:
        return (self.above is None or number > self.above) and number <= self.at_most

    def positions(self, count: int) -> range:
        """List those of `count` ordered levels, or of two booleans, that lie within."""
        first = 0 if self.above is None else math.floor(min(self.above, count)) + 1
        return range(first, math.floor(min(self.at_most, count - 1)) + 1)


class LevelSet(NamedTuple):
    """The `listed` levels or, if `is_inverted`, every other label, seen or unseen."""

    listed: frozenset[int]
    is_inverted: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.listed or self.is_inverted)

    def holds(self, number: float) -> bool:
        return not math.isnan(number) and (number in self.listed) != self.is_inverted

    def complement(self) -> "LevelSet":
        return LevelSet(self.listed, not self.is_inverted)


Present: TypeAlias = Interval | LevelSet  # some of a column's values, none missing


class Values(NamedTuple):
    """Some of a column's values, and whether missing ones are among them."""

    present: Present
    has_missing: bool

    def __and__(self, other: "Values") -> "Values":
        present = _intersection(self.present, other.present)
        return Values(present, self.has_missing and other.has_missing)


class Branch(NamedTuple):
    """The values of one column that take a branch, or all the branches of a path."""

    feature: int
    certain: Values  # whatever the other columns hold
    possible: Values  # those, and the ones that surrogates may send

    def __and__(self, other: "Branch") -> "Branch":
        certain, possible = self.certain & other.certain, self.possible & other.possible
        return Branch(self.feature, certain, possible)


class Sides(NamedTuple):
    """The values that one question sends each way. It cannot place any other."""

    question: Question
    left: Present
    right: Present

    @property
    def feature(self) -> int:
        return self.question.feature

    def sent(self, is_left: bool) -> Present:
        return self.left if is_left else self.right

    def side_of(self, number: float) -> Side:
        if self.left.holds(number):
            return True
        return False if self.right.holds(number) else None


class Split(NamedTuple):
    """All that a node asks of a row."""

    own: Sides
    surrogates: tuple[Sides, ...]  # best first
    default_is_left: bool

    @classmethod
    def of(cls, questions: Iterable[Question], default_is_left: bool) -> Self:
        own, *surrogates = map(_read_sides, questions)
        return cls(own, tuple(surrogates), default_is_left)

    @property
    def asked(self) -> tuple[Sides, ...]:
        """The questions, in the order that they are tried."""
        return (self.own, *self.surrogates)

    def branch(self, is_left: bool) -> Branch:
        """Find which values of the split's own column go to one side."""
        here, there = self.own.sent(is_left), self.own.sent(not is_left)
        placed = Values(here, has_missing=False)
        not_there = there.complement() if isinstance(there, LevelSet) else here
        with_unplaced = Values(not_there, has_missing=True)
        if self.surrogates:
            return Branch(self.own.feature, placed, with_unplaced)
        values = with_unplaced if is_left == self.default_is_left else placed
        return Branch(self.own.feature, values, values)


def read_split(model: Subject, node: int) -> Split:
    """Describe a node that is not a leaf."""
    return Split.of(model.questions(node), bool(model.nodes.missing_go_to_left[node]))


def _read_sides(question: Question) -> Sides:
    """Describe a split's own question, or a surrogate."""
    if not math.isnan(threshold := question.threshold):
        low, high = Interval(None, threshold), Interval(threshold, math.inf)
        return Sides(question, *((high, low) if question.is_reversed else (low, high)))
    left = LevelSet(frozenset(question.left_levels))
    right = LevelSet(frozenset(question.right_levels))
    if question.others_go_left is None:
        return Sides(question, left, right)
    if question.others_go_left:
        return Sides(question, right.complement(), right)
    return Sides(question, left, left.complement())


def surrogate_figures(splits: Iterable[Split]) -> list[tuple[float, float]]:
    """List the agreement of every surrogate, and its adjusted agreement."""
    questions = (sides.question for split in splits for sides in split.surrogates)
    return [(question.agreement, question.adjusted) for question in questions]


def labels_of(column: Column) -> tuple[Any, ...]:
    """List the label at each position of a column. Numbers and times have none."""
    return (False, True) if column.kind == "boolean" else column.levels


def merge_paths(
    model: Subject, visits: list[Visit]
) -> Iterator[tuple[Visit, Mapping[int, Branch]]]:
    """Pair each visit with the branches that lead to it, merged for each feature.

    The mapping is in the order that the path first asks of each feature. It is reused
    from one visit to the next, so that a long path is not copied at every step.
    """
    merged: dict[int, Branch] = {}
    replaced: list[tuple[int, Branch | None]] = []  # by each step of the path
    yield visits[0], merged
    for visit in visits[1:]:
        while len(replaced) >= visit.depth:
            feature, earlier = replaced.pop()
            if earlier is None:
                del merged[feature]
            else:
                merged[feature] = earlier
        branch = read_split(model, visit.parent).branch(visit.is_left)
        earlier = merged.get(branch.feature)
        replaced.append((branch.feature, earlier))
        merged[branch.feature] = branch if earlier is None else earlier & branch
        yield visit, merged


def _intersection(one: Present, other: Present) -> Present:
    match one, other:
        case Interval(), Interval():
            lows = [low for low in (one.above, other.above) if low is not None]
            return Interval(max(lows, default=None), min(one.at_most, other.at_most))
        case LevelSet(first, True), LevelSet(second, True):
            return LevelSet(first | second, is_inverted=True)
        case (LevelSet(kept, False), LevelSet(dropped, True)) | (
            LevelSet(dropped, True),
            LevelSet(kept, False),
        ):
            return LevelSet(kept - dropped)
        case LevelSet(first), LevelSet(second):
            return LevelSet(first & second)
    raise TypeError("A column is split by thresholds or by levels, never by both.")
