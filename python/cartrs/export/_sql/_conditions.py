"""The routing rule at one split, as an SQL condition."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from cartrs._model._nodes import Question
from cartrs.export._portable import Feature
from cartrs.export._sql._dialect import Dialect
from cartrs.export._sql._labels import TextLevels, stored_values
from cartrs.export._sql._times import last_nanosecond


class Operand:
    """A column as conditions compare it. It is NULL where the value is missing."""

    def __init__(self, dialect: Dialect, feature: Feature) -> None:
        self._dialect = dialect
        self._feature = feature
        self._levels = feature.levels
        if feature.form == "boolean" and feature.levels is None:
            self._levels = (False, True)
        name = dialect.identifier(feature.name)
        self._literals: Callable[[int], list[str]]
        if feature.form == "text":
            labels = TextLevels(dialect, feature)
            read = labels.read(name)
            self._literals = cache(lambda p: list(map(dialect.text, labels.keys[p])))
        else:
            read = dialect.read(feature, name)
            self._literals = self._write_levels().__getitem__
        is_bound = dialect.is_bound(feature)
        # What `Dialect.finish` must bind, for the conditions to refer to.
        self.reads = {name: read} if is_bound else {}
        self._sql = dialect.bound_name.format(name=name) if is_bound else read

    def goes(self, question: Question, is_left: bool, takes_unplaced: bool) -> str:
        """Be true for the rows that go to one side, and false or NULL for the rest."""
        value = self._sql
        if self._levels is None:
            if question.threshold == math.inf and takes_unplaced != is_left:
                return f"{value} IS {'NOT NULL' if is_left else 'NULL'}"
            test: str | None = self._compare(question, is_left)
        else:
            test = self._has_level(question, is_left, takes_unplaced)
        if test is None:
            return f"{value} IS NULL" if takes_unplaced else "1 = 0"
        return f"({test} OR {value} IS NULL)" if takes_unplaced else test

    def places(self, question: Question, is_left: bool) -> str:
        """Be true for one side, false for the other, and NULL for a row of neither."""
        if self._levels is None and self._dialect.has_booleans:
            return self._compare(question, is_left)
        here, there = (self.goes(question, s, False) for s in (is_left, not is_left))
        yes, no = map(self._dialect.boolean, (True, False))
        return f"CASE WHEN {here} THEN {yes} WHEN {there} THEN {no} END"

    def _compare(self, question: Question, is_left: bool) -> str:
        operator = "<=" if is_left != question.is_reversed else ">"
        return f"{self._sql} {operator} {self._threshold(question.threshold)}"

    def _threshold(self, threshold: float) -> str:
        if threshold == math.inf:
            return self._sql  # Every value of any type is at most itself.
        if self._feature.form == "number":
            literal = self._dialect.number(threshold)
        else:
            last = last_nanosecond(threshold, self._feature)
            literal = self._dialect.time(last, self._feature)
        return self._dialect.threshold(literal, self._sql)

    def _has_level(
        self, question: Question, is_left: bool, takes_unplaced: bool
    ) -> str | None:
        """Test for the present values that go to one side. None if there are none."""
        sides: list[Sequence[int]] = [question.left_levels, question.right_levels]
        if not math.isnan(question.threshold):
            positions = range(len(self._levels or ()))
            n_low = sum(position <= question.threshold for position in positions)
            sides = [positions[:n_low], positions[n_low:]]
        here, there = sides if is_left != question.is_reversed else sides[::-1]
        others_go_left = question.others_go_left
        if takes_unplaced if others_go_left is None else others_go_left == is_left:
            if not there:
                return f"{self._sql} IS NOT NULL"
            return self._among(there, "<>", "NOT IN", "AND")
        return self._among(here, "=", "IN", "OR") if here else None

    def _among(self, positions: Sequence[int], one: str, many: str, join: str) -> str:
        literals = [literal for p in positions for literal in self._literals(p)]
        if len(literals) == 1:
            return f"{self._sql} {one} {literals[0]}"
        most = self._dialect.most_listed
        tests = [
            f"{self._sql} {many} ({', '.join(literals[start : start + most])})"
            for start in range(0, len(literals), most)
        ]
        return f"({f' {join} '.join(tests)})" if tests[1:] else tests[0]

    def _write_levels(self) -> list[list[str]]:
        """Write each level that is not text, in every form that may be stored."""
        levels = self._levels or ()
        values = {level: position for position, level in enumerate(levels)}
        if self._feature.form == "number":
            values = stored_values(levels, list(levels))
        literals: list[list[str]] = [[] for _ in levels]
        for value, position in values.items():
            literals[position].append(self._dialect.level(value, self._feature))
        return literals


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
    answer = f"COALESCE({', '.join(answers)}, {dialect.boolean(takes_unplaced)})"
    return answer if dialect.has_booleans else f"{answer} = 1"
