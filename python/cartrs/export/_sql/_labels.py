"""Reading a column of text levels, so that its values match as they do in `predict`.

A value becomes a *key*, usually its folded text, and a condition lists levels' keys.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import date, time
from typing import Any

import numpy as np

from cartrs._data._column import Column
from cartrs._data._labels import FLOAT64_INTEGERS, as_datetime, family
from cartrs._data._spelling import Spellings, grouped, replacements
from cartrs._data._text import meaning
from cartrs.export._portable import Feature, describe_levels
from cartrs.export._sql._dialect import Dialect

_MANY_CHANGES = 20


class TextLevels:
    """The SQL that gives a column's key, and the keys of each of its levels."""

    def __init__(self, dialect: Dialect, feature: Feature) -> None:
        self._dialect = dialect
        self._feature = feature
        self._levels: tuple[str, ...] = feature.levels or ()
        self._tables = Spellings(self._levels).keys()
        self.keys: list[list[str]] = [[] for _ in self._levels]
        for key, position in self._tables.folded.items():
            self.keys[position].append(key)
        for position in {*self._tables.exact.values(), *self._tables.tidied.values()}:
            self.keys[position].append(self._twin_key(position))

    def read(self, column: str) -> str:
        """Give the key, or NULL if the value is missing or blank."""
        dialect, (exact, tidied, folded) = self._dialect, self._tables
        if exact and dialect.ignores_trailing_spaces:
            twin = next(iter(exact))
            raise dialect.refusal(f"to tell {twin!a} from a level that looks the same")
        by_value = list(self._by_value())
        if any(dialect.kind(typed) not in dialect.holds for typed, _ in by_value):
            column = dialect.only_text.format(column=column)
        text = dialect.read(self._feature, column)
        choices = [
            self._choose_by_value(column, typed, positions)
            for typed, positions in by_value
            if dialect.kind(typed) in dialect.holds
        ]
        if "float" in dialect.holds and any(map(_spells_long_integer, self._levels)):
            choices.insert(0, self._refuse_rounded(column))
        if exact:
            choices.append(self._choose_twin(text, exact))
        if tidied:
            choices.append(
                self._choose_twin(self._simplify(text, tidied, True), tidied)
            )
        choices.append(self._simplify(text, folded, keep_case=False))
        key = (
            "COALESCE({})".format(",\n    ".join(choices))
            if choices[1:]
            else choices[0]
        )
        return f"NULLIF({key}, {dialect.text('')})"

    def _refuse_rounded(self, column: str) -> str:
        """Fail on a float too long to tell integer levels apart, and else give NULL."""
        dialect, number = self._dialect, Feature(self._feature.name, "number")
        size = f"ABS({dialect.read_stored(number, column)})"
        is_long = f"{size} >= {dialect.number(float(FLOAT64_INTEGERS))}"
        # Every engine fails to read this as a number, and most quote it.
        template, separator = dialect.concatenation
        cause = dialect.text(" is a rounded level. Store it as an integer or text")
        message = template.format(
            separator.join([dialect.read(self._feature, column), cause])
        )
        failure = _choose(dialect.read(number, message), {"0": dialect.text("")})
        is_float = dialect.holds["float"].format(column=column)
        guarded = f"CASE WHEN {is_long} THEN\n    {failure} END"
        return f"CASE WHEN {is_float} THEN {guarded} END"

    def _twin_key(self, position: int) -> str:
        """Give a level with a twin its own key. No folded text starts with a space."""
        return f" [{self._levels[position]}]"

    def _choose_twin(self, text: str, table: dict[str, int]) -> str:
        write = self._dialect.text
        pairs = {write(key): write(self._twin_key(p)) for key, p in table.items()}
        return _choose(text, pairs)

    def _by_value(self) -> Iterator[tuple[Feature, list[int]]]:
        """Describe the levels that spell numbers or times, and give their positions."""
        spelled = map(meaning, self._levels)
        values = [as_datetime(v) for v in spelled if _is_comparable(v)]
        found = stored_values(self._levels, values)
        values = list(found)
        for members in grouped(map(family, values)).values():
            levels = tuple(values[member] for member in members)
            typed = describe_levels(self._feature.name, Column("levels", levels))
            if typed.form in self._dialect.readers:
                yield typed, [found[level] for level in levels]

    def _choose_by_value(
        self, column: str, typed: Feature, positions: list[int]
    ) -> str:
        """Find the level of a stored number or time. NaN becomes blank."""
        dialect, write = self._dialect, self._dialect.text
        pairs = {}
        for level, position in zip(typed.levels or (), positions, strict=True):
            with suppress(ValueError):  # The engine has no such value.
                pairs[dialect.level(level, typed)] = write(self.keys[position][0])
        text = dialect.read(self._feature, column)
        chosen = f"CASE WHEN LOWER({text}) LIKE '%nan' THEN {write('')} END"
        if pairs:
            chosen = _choose(
                dialect.read_stored(typed, column), pairs, otherwise=chosen
            )
        holds = dialect.holds[dialect.kind(typed)].format(column=column)
        return f"CASE WHEN {holds} THEN\n    {chosen}\n    END"

    def _simplify(self, text: str, keys: Collection[str], keep_case: bool) -> str:
        """Tidy or fold text, at least where that could make it one of `keys`."""
        dialect, write = self._dialect, self._dialect.text
        changes = replacements(keys, keep_case=keep_case)
        if dialect.lower and not keep_case:
            text = dialect.lower.format(text)
            changes = _without(changes, lambda old: old.isascii() and old.isupper())
        if dialect.white_space:
            changes = _without(changes, str.isspace)
        singles = {
            old: new
            for old, new in changes.items()
            if len(new) == 1 and max(ord(old), ord(new)) <= dialect.translates_up_to
        }
        pairs = [(old, new) for old, new in changes.items() if old not in singles]
        if dialect.replace_each and len(pairs) > _MANY_CHANGES:
            listed = ", ".join(write(old + new) for old, new in pairs)
            text, pairs = dialect.replace_each.format(text=text, changes=listed), []
        if not dialect.white_space and any(" " in key for key in keys):
            # No tab is left by now, so one can mark each space while runs are cut.
            pairs += [(" ", " \t"), ("\t ", ""), ("\t", "")]
        calls = [("REPLACE", f"{write(old)}, {write(new)}") for old, new in pairs]
        if singles:
            olds, news = "".join(singles), "".join(singles.values())
            calls.insert(0, (dialect.translate, f"{write(olds)}, {write(news)}"))
        if dialect.white_space:
            calls.append(("REGEXP_REPLACE", dialect.white_space))
        return dialect.call_in_turn([*calls, ("TRIM", "")], text)


def stored_values(levels: tuple[Any, ...], values: list[Any]) -> dict[Any, int]:
    """Find the level of each value, and of each fraction that has been a float32.

    Leave out those for which `predict` finds no level, or several.
    """
    index = Column("levels", levels).level_index
    with np.errstate(over="ignore"):
        narrowed = [np.float32(v) for v in values if isinstance(v, float) and v % 1 > 0]
    found = {}
    for value in [*values, *map(float, narrowed), *(float(str(v)) for v in narrowed)]:
        with suppress(ValueError):
            value = float(value) if isinstance(value, int) else value
            found[value] = int(index.positions([value])[0])
    return found


def _spells_long_integer(level: str) -> bool:
    value = meaning(level)
    return isinstance(value, int) and not _is_comparable(value)


def _is_comparable(value: Any) -> bool:
    """Leave long integers to be matched as text, since a float would round them."""
    if isinstance(value, int):
        return abs(value) < FLOAT64_INTEGERS
    return isinstance(value, float | date | time)


def _without(changes: dict[str, str], is_done: Callable[[str], bool]) -> dict[str, str]:
    return {old: new for old, new in changes.items() if not is_done(old)}


def _choose(value: str, pairs: dict[str, str], otherwise: str = "") -> str:
    lines = [f"CASE {value}", *(f"WHEN {a} THEN {b}" for a, b in pairs.items())]
    return "\n      ".join([*lines, f"ELSE {otherwise} END" if otherwise else "END"])
