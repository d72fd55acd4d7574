"""Why a row took one branch of a split, in words."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from cartrs._caching import cached_property
from cartrs._model._schema import Column
from cartrs._model._tree import FittedTree
from cartrs.export._branches import Sides, read_split
from cartrs.export._reports._entries import Entry
from cartrs.export._wording._conditions import Condition, Relation, Wording
from cartrs.export._wording._names import one_line
from cartrs.export._wording._numbers import PROSE
from cartrs.export._wording._sentences import LEVELS_IN_PROSE, claim, sentence
from cartrs.export._wording._thresholds import Cut
from cartrs.export._wording._values import number_text

_COMPARISONS = {"<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FOR_MOMENTS = {"<=": "not after", ">": "after"}
_IN_WORDS = {
    "<=": "at most",
    ">": "above",
    ">=": "at least",
    "in": "one of",
    "not in": "not one of",
    "!=": "not",
}


class Step(NamedTuple):
    """One split on a row's path.

    Attributes
    ----------
    node : int
        The split's node.
    feature : str
        The column that the split asks about.
    decided_by : {"value", "surrogate", "default"}
        What chose the branch: the row's value in that column, a surrogate split, or
        the side kept for rows that neither can place.
    text : str
        The step in words.
    """

    node: int
    feature: str
    decided_by: Literal["value", "surrogate", "default"]
    text: str


class Narrator:
    """Puts into words the steps that rows take through a tree."""

    def __init__(self, model: FittedTree, names: list[str]) -> None:
        nodes = model.nodes
        thresholds = cache(lambda f: np.unique(nodes.threshold[nodes.feature == f]))

        def word(sides: Sides) -> _WordedQuestion:
            # Round a threshold apart from the tree's next ones in that column.
            feature, threshold = sides.feature, sides.question.threshold
            place = thresholds(feature).searchsorted(threshold)
            near = thresholds(feature)[max(place - 1, 0) : place + 2].tolist()
            cuts = [Cut(feature, each) for each in [threshold, *near]]
            wording = Wording(model, PROSE, cuts)
            column = model.schema.columns[feature]
            return _WordedQuestion(sides, wording, names[feature], column)

        @cache
        def questions(node: int) -> list[_WordedQuestion]:
            own, surrogates, _ = read_split(model, node)
            return list(map(word, [own, *surrogates]))

        self._questions = questions

    def step(
        self, node: int, went_left: bool, entry_of: Callable[[int], Entry]
    ) -> Step:
        """Describe the step of a row that the engine is known to have sent that way."""
        own, *surrogates = self._questions(node)
        entry = entry_of(own.feature)
        if own.places(entry):
            return Step(node, own.name, "value", own.answer(entry, went_left))
        obstacle = own.obstacle(entry)
        for surrogate in surrogates:
            if surrogate.places(other := entry_of(surrogate.feature)):
                answer = surrogate.answer(other, went_left)
                joins = own.destination(went_left)
                text = f"{obstacle}, so a surrogate decides: {answer}{joins}"
                return Step(node, own.name, "surrogate", text)
        if surrogates:
            obstacle += ", and no surrogate can place it"
        return Step(node, own.name, "default", obstacle + own.destination(went_left))


class _WordedQuestion:
    """One question of a split, its own or a surrogate, and what to say of a value."""

    def __init__(
        self, sides: Sides, wording: Wording, name: str, column: Column
    ) -> None:
        self.feature = sides.feature
        self.name = name
        self._sides = sides
        self._column = column
        self._label = one_line(name)
        self._conditions = {
            is_left: wording.values(sides.feature, sides.sent(is_left))
            for is_left in (True, False)
        }

    @cached_property
    def _comparisons(self) -> dict[bool, str]:
        return {side: self._comparison(c) for side, c in self._conditions.items()}

    def places(self, entry: Entry) -> bool:
        return self._sides.side_of(entry.number) is not None

    def answer(self, entry: Entry, is_left: bool) -> str:
        """Give a value that this question places, and what it finds true of it."""
        side, comparison = self._conditions[is_left], self._comparisons[is_left]
        if self._column.kind == "number" and side.operand:
            # Rounding must not leave the value on the wrong side of the threshold.
            compare = _COMPARISONS[side.relation]
            if not compare(float(entry.text or "nan"), float(side.operand)):
                relation: Relation = "<=" if side.relation == "<=" else ">"
                threshold = number_text(self._sides.question.threshold)
                comparison = self._comparison(
                    Condition(self.feature, relation, threshold)
                )
                entry = entry._replace(text=number_text(entry.number))
        return f"{self._label} = {entry.text}{comparison}"

    def obstacle(self, entry: Entry) -> str:
        """Say why this question cannot place a value."""
        if entry.text is None:
            return f"{self._label} is missing"
        # A label that the model has dropped cannot be told from a new one.
        if not (entry.number >= 0 or self._column.dropped):
            return f"{self._label} = {entry.text}, a level unseen in training"
        return f"{self._label} = {entry.text}, a level unseen or too rare at this split"

    def destination(self, is_left: bool) -> str:
        """Name the rows that an unplaced one joins, unless it has a side to itself."""
        if self._sides.sent(is_left).is_empty:
            return ""
        side = sentence(self._conditions[is_left], self._label, LEVELS_IN_PROSE)
        return f"; the row goes with {side}"

    def _comparison(self, side: Condition) -> str:
        if side.is_about_presence:
            return f", which {side.relation}"
        relation, operand = claim(side, LEVELS_IN_PROSE)
        if relation == "=":  # The value has been given already.
            return ""
        is_moment = self._column.kind in ("datetime", "date", "time")
        words = _FOR_MOMENTS if is_moment else _IN_WORDS
        return f", which is {words[relation]} {operand}"
