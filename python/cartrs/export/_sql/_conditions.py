"""The routing rule at one split, as an SQL condition."""

import math
from collections.abc import Sequence

from cartrs._nodes import Question
from cartrs.export._portable import Feature
from cartrs.export._sql._dialect import Dialect, untrimmed
from cartrs.export._sql._times import last_nanosecond


class Operand:
    """A column as conditions compare it. It is NULL where the value is missing."""

    def __init__(self, dialect: Dialect, feature: Feature) -> None:
        self._dialect = dialect
        self._feature = feature
        self._sql = dialect.reference(feature)
        self._levels = feature.levels
        if feature.form == "boolean" and feature.levels is None:
            self._levels = (False, True)
        is_text = feature.form == "text"
        self._exact = set(untrimmed(feature.levels or ())) if is_text else set()
        self._literals: dict[int, str] = {}

    def goes(self, question: Question, is_left: bool, takes_unplaced: bool) -> str:
        """Be true for the rows that go to one side, and false or NULL for the rest."""
        value = self._sql
        if self._levels is None:
            if question.threshold == math.inf and takes_unplaced != is_left:
                return f"{value} IS {'NOT NULL' if is_left else 'NULL'}"
            test = self.places(question, is_left)
        else:
            here, there = self._sides(question, is_left)
            if not takes_unplaced:
                return self._among(here)
            test = self._among(there, is_negated=True)
        return f"({test} OR {value} IS NULL)" if takes_unplaced else test

    def places(self, question: Question, is_left: bool) -> str:
        """Be true for one side, false for the other, and NULL for a row of neither."""
        if self._levels is None:
            operator = "<=" if is_left != question.is_reversed else ">"
            return f"{self._sql} {operator} {self._threshold(question.threshold)}"
        here, there = map(self._among, self._sides(question, is_left))
        yes, no = map(self._dialect.boolean, (True, False))
        return f"CASE WHEN {here} THEN {yes} WHEN {there} THEN {no} END"

    def _threshold(self, threshold: float) -> str:
        if threshold == math.inf:
            return self._sql  # Every value of any type is at most itself.
        if self._feature.form == "number":
            literal = self._dialect.number(threshold)
        else:
            last = last_nanosecond(threshold, self._feature)
            literal = self._dialect.time(last, self._feature)
        return self._dialect.threshold(literal, self._sql)

    def _sides(self, question: Question, is_left: bool) -> list[Sequence[int]]:
        """List the levels that go to one side, and then those that go to the other."""
        sides: list[Sequence[int]] = [question.left_levels, question.right_levels]
        if not math.isnan(question.threshold):
            positions = range(len(self._levels or ()))
            n_low = sum(position <= question.threshold for position in positions)
            sides = [positions[:n_low], positions[n_low:]]
        return sides if is_left != question.is_reversed else sides[::-1]

    def _among(self, positions: Sequence[int], is_negated: bool = False) -> str:
        literals = list(map(self._level, positions))
        if not literals:
            return "1 = 1" if is_negated else "1 = 0"
        if len(literals) == 1:
            return f"{self._sql} {'<>' if is_negated else '='} {literals[0]}"
        return f"{self._sql} {'NOT IN' if is_negated else 'IN'} ({', '.join(literals)})"

    def _level(self, position: int) -> str:
        if position not in self._literals:
            self._literals[position] = self._write_level(position)
        return self._literals[position]

    def _write_level(self, position: int) -> str:
        level, form = (self._levels or ())[position], self._feature.form
        if form == "text":
            return self._dialect.text(
                level if level in self._exact else level.strip(" ")
            )
        if form == "number":
            return self._dialect.number(level)
        if form == "boolean":
            return self._dialect.boolean(level)
        return self._dialect.time(level * 1000, self._feature)


def condition(
    dialect: Dialect,
    operands: dict[int, Operand],
    questions: tuple[Question, ...],
    is_left: bool,
    takes_unplaced: bool,
) -> str:
    """Be true for the rows that go to one side of a split."""
    first, *surrogates = questions
    if not surrogates:
        return operands[first.feature].goes(first, is_left, takes_unplaced)
    answers = [operands[q.feature].places(q, is_left) for q in questions]
    return f"COALESCE({', '.join(answers)}, {dialect.boolean(takes_unplaced)})"
