"""How to read a column and write a value, in SQL that sqlglot adapts to any engine."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from cartrs.export._extras import import_extra
from cartrs.export._portable import Feature, is_unicode
from cartrs.export._sql._times import iso_text


class Dialect:
    """Standard SQL. A subclass holds what is known of one engine beyond that.

    Reading a column gives NULL for every kind of missing value.
    """

    def __init__(self, dialect: str, n_leaves: int) -> None:
        self._n_leaves = n_leaves
        sqlglot = import_extra("sqlglot", extra="sql", purpose="export_sql")
        self._exp = sqlglot.exp
        self._dialect = sqlglot.Dialect.get_or_raise(dialect)
        self.title: str = type(self._dialect).__name__

    def name_key(self, name: str) -> object:
        """Give equal keys to names that the engine may take for one column."""
        return name.lower()

    def identifier(self, name: str) -> str:
        return self._write(self._exp.to_identifier(name, quoted=True))

    def read(self, feature: Feature) -> str:
        column = self.identifier(feature.name)
        if feature.form == "number":
            return self.read_number(column)
        if feature.form == "boolean":
            return self.read_boolean(column)
        if feature.form == "text":
            return self.read_text(column, untrimmed(feature.levels or ()))
        return self.read_time(column, feature)

    def read_number(self, column: str) -> str:
        # False for NaN, whether that is unordered or the greatest of numbers.
        number = self.cast(column, "DOUBLE")
        return f"CASE WHEN {number} <= 0 OR -{number} <= 0 THEN {number} END"

    def read_boolean(self, column: str) -> str:
        return self.cast(column, "BOOLEAN")

    def read_text(self, column: str, exact: list[str]) -> str:
        """Drop the padding, as `predict` does, from all but the `exact` levels."""
        text = self.exact_text(column)
        if not exact:
            return f"TRIM({text})"
        listed = ", ".join(map(self.text, exact))
        return f"CASE WHEN {text} IN ({listed}) THEN {text} ELSE TRIM({text}) END"

    def exact_text(self, column: str) -> str:
        return self.cast(column, "TEXT")

    def read_time(self, column: str, feature: Feature) -> str:
        return self.cast(column, self.time_type(feature))

    def time_type(self, feature: Feature) -> str:
        if feature.form == "duration":
            raise self.refusal(f"the durations in {feature.name!r}")
        if feature.form == "time":
            return "TIME"
        return "TIMESTAMPTZ" if feature.is_zoned else "TIMESTAMP"

    def number(self, value: float) -> str:
        if math.isinf(value):
            return self.infinity(value)
        # Without an exponent, most engines read a decimal, and may convert it badly.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"

    def infinity(self, value: float) -> str:
        raise self.refusal("an infinite value")

    def integer(self, value: int) -> str:
        return str(value)

    def boolean(self, value: bool) -> str:
        return self._write(self._exp.Boolean(this=value))

    def text(self, value: str) -> str:
        if not is_unicode(value):
            raise self.refusal(f"the text {value!r}")
        parts = [self._write(self._exp.Literal.string(p)) for p in value.split("\0")]
        return f" || {self.nul(value)} || ".join(parts) if parts[1:] else parts[0]

    def nul(self, text: str) -> str:
        raise self.refusal(f"the NUL in {text!r}")

    def time(self, nanoseconds: int, feature: Feature) -> str:
        time_type = self.time_type(feature)
        if not time_type.endswith("_NS"):
            nanoseconds -= nanoseconds % 1000
        if feature.form == "duration":
            text = f"{nanoseconds // 1000} microseconds"
        else:
            text = iso_text(nanoseconds, feature) + "+00:00" * feature.is_zoned
        return self.cast(self.text(text), time_type)

    def cast(self, sql: str, type_name: str) -> str:
        """Cast to a type that is named as in DuckDB, which has the most."""
        to = self._exp.DataType.build(type_name, dialect="duckdb")
        return self._write(self._exp.Cast(this=self._exp.Var(this=sql), to=to))

    def reference(self, feature: Feature) -> str:
        """Write what a condition compares."""
        return self.read(feature)

    def threshold(self, literal: str, reference: str) -> str:
        """Write what `reference` is compared with."""
        return literal

    def finish(self, lines: list[str], features: list[Feature], is_float: bool) -> str:
        """Make one expression of a tree that refers to `features`."""
        return "\n".join(lines)

    def refusal(self, what: str) -> ValueError:
        return ValueError(
            f"The tree needs {what}, which cannot be written for {self.title}."
        )

    def _write(self, expression: Any) -> str:
        return str(self._dialect.generate(expression, copy=False))


def untrimmed(levels: Iterable[str]) -> list[str]:
    """List the levels that must be matched with their padding.

    Either it tells them from another, or it is of a kind that only some engines trim.
    """
    trimmed = {level: level.strip() for level in levels}
    counts = Counter(trimmed.values())
    return [
        level
        for level, text in trimmed.items()
        if counts[text] > 1 or text != level.strip(" ")
    ]
