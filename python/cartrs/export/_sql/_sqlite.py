"""SQLite, where any column may hold text, and a cast turns a word into zero."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import ClassVar

from cartrs.export._sql._dialect import ByKind, Escape
from cartrs.export._sql._lenient import Lenient, checked_by

# Some versions misread a third of the literals with large exponents.
_SCALE = 2.0**128
# Others round twice, which can move a literal almost half-way between two floats.
_SAFE_DISTANCE = Fraction(49, 100)
# Compiling takes time quadratic in the number of constants compared. Beyond this many
# leaves, each threshold is wrapped in an IFNULL with its column, which is no constant.
_MANY_LEAVES = 1000
# Before 3.46, the parser overflows at about 30.
_MOST_NESTED_CALLS = 12


def _time_reader(function: str, shape: str) -> str:
    """Rewrite ISO text as `iso_text` would, so that it sorts by time."""
    # The date functions round to milliseconds, so the fraction of a second is cut out
    # before they run, and put back afterwards.
    head = f"SUBSTR({{text}}, 1, {len(shape)})"
    tail = f"SUBSTR({{text}}, {len(shape) + 1})"
    whole = f"{function}({head} || LTRIM({tail}, '.0123456789'))"
    fraction = f"RTRIM(SUBSTR(PRINTF('%.9f', '0' || {tail}), 2), '.0')"
    return (
        f"CASE WHEN {{text}} LIKE '{shape[:5]}%'\n"
        f"      THEN {whole}\n      || {fraction} END"
    )


class SQLite(Lenient):
    """Has no booleans, times or NaN, and an inexact parser of floats."""

    title = "SQLite"
    readers: ClassVar[ByKind] = {
        "number": (
            "CASE WHEN {column} = CAST({column} AS NUMERIC) "
            "THEN CAST({column} AS REAL)\n"
            "    ELSE CASE REPLACE(LOWER({text}), 'infinity', 'inf')\n"
            "      WHEN 'inf' THEN 9e999 WHEN '+inf' THEN 9e999 "
            "WHEN '-inf' THEN -9e999 END END"
        ),
        "text": "CAST({column} AS TEXT) COLLATE BINARY",
        "datetime": _time_reader("DATETIME", "____-__-__ __:__:__"),
        "instant": _time_reader("DATETIME", "____-__-__ __:__:__"),
        "time": _time_reader("TIME", "__:__:__"),
    }
    holds: ClassVar[ByKind] = {
        "number": "TYPEOF({column}) IN ('integer', 'real')",
        "float": "TYPEOF({column}) = 'real'",
    }
    # Only a trigger may RAISE an error. So the message is passed as an invalid JSON
    # path, which SQLite's own error then quotes.
    checked = checked_by("JSON_EXTRACT('0', ' ' || {message})")
    binding = "(SELECT {tree}\nFROM (SELECT\n  {reads}))"
    time_literals: ClassVar[ByKind] = {
        "datetime": "'{}'",
        "instant": "'{}'",
        "time": "'{}'",
    }
    second_digits = 9
    escape = Escape("CHAR({})", "{:d}", ", ")
    has_nul = True
    translates_up_to = -1
    lower = "LOWER({})"

    def name_key(self, name: str) -> object:
        return name.encode().lower()

    def identifier(self, name: str) -> str:
        # In double quotes, a name that no column has would become a string.
        return str(self._exp.to_identifier(name, quoted=True).sql("mysql"))

    def call_in_turn(self, calls: Sequence[tuple[str, str]], subject: str) -> str:
        """Pass text through a chain of one-row tables, with a few calls in each.

        Most text is plain ASCII, which the calls would only trim, and skips the chain.
        """
        steps = [f"step0(x) AS (SELECT {subject})"]
        for step, start in enumerate(range(0, len(calls), _MOST_NESTED_CALLS)):
            nested = super().call_in_turn(calls[start:][:_MOST_NESTED_CALLS], "x")
            steps.append(f"step{step + 1}(x) AS (SELECT {nested} FROM step{step})")
        chain = ",\n    ".join(steps)
        return (
            f"CASE WHEN {subject} GLOB '*[^ -~]*'\n"
            f"      OR INSTR({subject}, '  ') OR INSTR({subject}, CHAR(0)) THEN\n"
            f"    (WITH {chain}\n    SELECT x FROM step{len(steps) - 1})\n"
            f"    ELSE TRIM({subject}) END"
        )

    def number(self, value: float) -> str:
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        scalings = []
        while abs(value) > _SCALE or 0 < abs(value) < 1 / _SCALE:
            is_large = abs(value) > 1
            value = value / _SCALE if is_large else value * _SCALE
            scalings.append(f" {'*' if is_large else '/'} {_decimal(_SCALE)}")
        return _decimal(value) + "".join(scalings)

    def boolean(self, value: bool) -> str:
        return str(int(value))  # TRUE could be a column's name.

    def threshold(self, literal: str, reference: str) -> str:
        is_large = self._n_leaves > _MANY_LEAVES
        return f"IFNULL({literal}, {reference})" if is_large else literal


def _decimal(value: float) -> str:
    gap = Fraction(math.ulp(math.nextafter(value, 0)))
    is_safe = abs(Fraction(repr(value)) - Fraction(value)) < _SAFE_DISTANCE * gap
    return repr(value) if is_safe else f"{value:.17e}"
