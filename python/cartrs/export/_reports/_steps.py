"""Why a row took one branch of a split, in words."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from cartrs._caching import cached_property
from cartrs._model import Model
from cartrs._nodes import Question
from cartrs._schema import Column
from cartrs.export._reports._entries import Entry
from cartrs.export._sides import side_of
from cartrs.export._wording._conditions import Branches, Condition, own_conditions
from cartrs.export._wording._names import one_line
from cartrs.export._wording._numbers import PROSE
from cartrs.export._wording._sentences import LEVELS_IN_PROSE, level_set, sentence
from cartrs.export._wording._values import number_text

_EARLIER_OR_LATER = {"<=": "not after", ">": "after"}
_LOWER_OR_HIGHER = {"<=": "at most", ">": "above"}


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
    """Puts into words the steps that rows take at one split."""

    def __init__(self, model: Model, node: int, names: list[str]) -> None:
        self._node = node
        self._own, *self._surrogates = (
            _Asker(model, question, names[question.feature])
            for question in model.questions(node)
        )

    def step(self, entry_of: Callable[[int], Entry], went_left: bool) -> Step:
        """Describe the step of a row that the engine is known to have sent that way."""
        own = self._own
        entry = entry_of(own.feature)
        if own.places(entry):
            return Step(self._node, own.name, "value", own.answer(entry, went_left))
        obstacle = own.obstacle(entry)
        for surrogate in self._surrogates:
            if surrogate.places(other := entry_of(surrogate.feature)):
                answer = surrogate.answer(other, went_left)
                joins = own.destination(went_left)
                text = f"{obstacle}, so a surrogate decides: {answer}{joins}"
                return Step(self._node, own.name, "surrogate", text)
        if self._surrogates:
            obstacle += ", and no surrogate can place it"
        return Step(
            self._node, own.name, "default", obstacle + own.destination(went_left)
        )


class _Asker:
    """One question of a split: its own, or a surrogate."""

    def __init__(self, model: Model, question: Question, name: str) -> None:
        self.feature = question.feature
        self.name = name
        self._model = model
        self._question = question
        self._column: Column = model.schema.columns[question.feature]
        self._label = one_line(name)

    @cached_property
    def _sides(self) -> Branches:
        return own_conditions(self._model, self._question, PROSE)

    @cached_property
    def _comparisons(self) -> list[str]:
        return [self._comparison(side) for side in self._sides]

    def places(self, entry: Entry) -> bool:
        return side_of(self._question, entry.number) is not None

    def answer(self, entry: Entry, is_left: bool) -> str:
        """Give a value that this question places, and what it finds true of it."""
        side, comparison = self._sides[not is_left], self._comparisons[not is_left]
        if self._column.kind == "number" and side.operand:
            # Rounding must not leave the value on the wrong side of the threshold.
            is_at_most = float(entry.text or "nan") <= float(side.operand)
            if is_at_most != (side.relation == "<="):
                exact = side._replace(operand=number_text(self._question.threshold))
                comparison = self._comparison(exact)
                entry = entry._replace(text=number_text(entry.number))
        return f"{self._label} = {entry.text}{comparison}"

    def obstacle(self, entry: Entry) -> str:
        """Say why this question cannot place a value."""
        if entry.text is None:
            return f"{self._label} is missing"
        # A label that the model has dropped cannot be told from a new one.
        if math.isnan(entry.number) and not self._column.dropped:
            return f"{self._label} = {entry.text}, a level unseen in training"
        return f"{self._label} = {entry.text}, a level unseen or too rare at this split"

    def destination(self, is_left: bool) -> str:
        """Name the rows that an unplaced one joins, unless it has a side to itself."""
        side = self._sides[not is_left]
        if not (side.operand or side.levels):
            return ""
        return f"; the row goes with {sentence(side, self._label, LEVELS_IN_PROSE)}"

    def _comparison(self, side: Condition) -> str:
        if side.operand:
            is_moment = self._column.kind in ("datetime", "date", "time")
            words = _EARLIER_OR_LATER if is_moment else _LOWER_OR_HIGHER
            return f", which is {words[side.relation]} {side.operand}"
        if side.relation != "in":
            return f", which {side.relation}"
        if len(side.levels) == 1:
            return ""
        return f", which is one of {level_set(side.levels, LEVELS_IN_PROSE)}"
