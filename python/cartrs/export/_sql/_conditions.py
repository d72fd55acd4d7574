"""The branches of a split, as SQL conditions."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from cartrs.export._branches import Interval, LevelSet, Present, Sides, Split, Values
from cartrs.export._portable import Feature
from cartrs.export._sql._dialect import Dialect
from cartrs.export._sql._labels import TextLevels, stored_values
from cartrs.export._sql._times import last_nanosecond


class Conditions:
    """Writes the test for a branch of any split that asks about these `features`."""

    def __init__(
        self, dialect: Dialect, features: Mapping[int, Feature], binds_all: bool
    ) -> None:
        self.dialect = dialect
        self._operands = {
            i: _Operand(dialect, each, binds_all or dialect.is_bound(each))
            for i, each in features.items()
        }

    @property
    def reads(self) -> dict[str, str]:
        """The SQL behind each name that the tests use, for `Dialect.finish` to bind."""
        operands = self._operands.values()
        return {name: sql for each in operands for name, sql in each.reads.items()}

    def goes(self, split: Split, is_left: bool) -> str:
        """Be true for the rows that go to one side, and false or NULL for the rest."""
        if not split.surrogates:
            feature, values, _ = split.branch(is_left)
            return self._operands[feature].is_among(values)
        answers = [self._operands[s.feature].answers(s, is_left) for s in split.asked]
        answers.append(self.dialect.boolean(is_left == split.default_is_left))
        first = f"COALESCE({', '.join(answers)})"
        return first if self.dialect.has_booleans else f"{first} = 1"


class _Operand:
    """A column as conditions compare it. It is NULL where the value is missing."""

    def __init__(self, dialect: Dialect, feature: Feature, is_bound: bool) -> None:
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
        self.reads = {name: read} if is_bound else {}
        self._sql = dialect.bound_name.format(name=name) if is_bound else read

    def is_among(self, values: Values) -> str:
        """Be true for these values, and false or NULL for the rest."""
        test = self._is_present_in(self._as_stored(values))
        if test is None:
            return f"{self._sql} IS NULL" if values.has_missing else "1 = 0"
        return f"({test} OR {self._sql} IS NULL)" if values.has_missing else test

    def answers(self, sides: Sides, is_left: bool) -> str:
        """Be true for one side, false for the other, and NULL for a row of neither."""
        here, there = (
            self.is_among(Values(sides.sent(side), has_missing=False))
            for side in (is_left, not is_left)
        )
        is_comparison = self._levels is None and sides.question.threshold < math.inf
        if is_comparison and self._dialect.has_booleans:
            return here
        yes, no = map(self._dialect.boolean, (True, False))
        return f"CASE WHEN {here} THEN {yes} WHEN {there} THEN {no} END"

    def _as_stored(self, values: Values) -> Present:
        """Restate a range of ordered levels as a set, since SQL has only the labels."""
        if self._levels is None or isinstance(values.present, LevelSet):
            return values.present
        within = frozenset(values.present.positions(len(self._levels)))
        if values.has_missing:  # A label that has no place in the order is missing.
            return LevelSet(frozenset(range(len(self._levels))) - within, True)
        return LevelSet(within)

    def _is_present_in(self, present: Present) -> str | None:
        """Test for one side of one question. None if it has no values."""
        if present.is_empty:
            return None
        match present:
            case LevelSet(listed, False):
                return self._among(sorted(listed), "=", "IN", "OR")
            case LevelSet(listed, True) if listed:
                return self._among(sorted(listed), "<>", "NOT IN", "AND")
            case Interval(above) if above is not None:
                return f"{self._sql} > {self._threshold(above)}"
            case Interval(_, at_most) if at_most < math.inf:
                return f"{self._sql} <= {self._threshold(at_most)}"
        return f"{self._sql} IS NOT NULL"

    def _threshold(self, threshold: float) -> str:
        if self._feature.form == "number":
            literal = self._dialect.number(threshold)
        else:
            last = last_nanosecond(threshold, self._feature)
            literal = self._dialect.time(last, self._feature)
        return self._dialect.threshold(literal, self._sql)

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
