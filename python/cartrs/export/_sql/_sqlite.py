"""SQLite, where any column may hold text, and a cast turns a word into zero.

Reading a column safely takes several lines, so a subquery does it once for the tree.
"""

import math
from fractions import Fraction

from cartrs.export._portable import Feature
from cartrs.export._sql._dialect import Dialect
from cartrs.export._sql._times import iso_text

# Some versions misread a third of the literals with large exponents.
_SCALE = 2.0**128
# Others round twice, which can move a literal almost half-way between two floats.
_SAFE_DISTANCE = Fraction(49, 100)
# Compiling takes time quadratic in the constants compared, so a large tree hides them.
_MANY_LEAVES = 1000

_NUMBER_WORDS = {
    "('inf', '+inf', 'infinity', '+infinity')": "9e999",
    "('-inf', '-infinity')": "-9e999",
}
_BOOLEAN_WORDS = {"('true')": "1", "('false')": "0"}


class SQLite(Dialect):
    """Has no booleans, times or NaN, and an inexact parser of floats."""

    def name_key(self, name: str) -> object:
        return name.encode().lower()

    def identifier(self, name: str) -> str:
        # In double quotes, a name that no column has would become a string.
        return str(self._exp.to_identifier(name, quoted=True).sql("mysql"))

    def read_number(self, column: str) -> str:
        return self._read_numeral(column, _NUMBER_WORDS, "a number")

    def read_boolean(self, column: str) -> str:
        return self._read_numeral(column, _BOOLEAN_WORDS, "a boolean")

    def _read_numeral(self, column: str, words: dict[str, str], expected: str) -> str:
        word = f"LOWER(TRIM({column}))"
        whens = [f"{column} = CAST({column} AS NUMERIC) THEN CAST({column} AS REAL)"]
        whens += [f"{word} IN {texts} THEN {value}" for texts, value in words.items()]
        whens += [f"{word} NOT IN ('', 'nan') THEN {self._error(column, expected)}"]
        return _case(whens)

    def exact_text(self, column: str) -> str:
        return f"{super().exact_text(column)} COLLATE BINARY"

    def read_time(self, column: str, feature: Feature) -> str:
        """Rewrite ISO text as `iso_text` would, so that it sorts by time."""
        if feature.form == "duration":
            raise self.refusal(f"the durations in {feature.name!r}")
        function, shape = (
            ("TIME", "__:__:__")
            if feature.form == "time"
            else ("DATETIME", "____-__-__ __:__:__")
        )
        # The date functions round to milliseconds, so the fraction goes round them.
        head = f"SUBSTR({column}, 1, {len(shape)})"
        tail = f"SUBSTR({column}, {len(shape) + 1})"
        whole = f"{function}({head} || LTRIM({tail}, '.0123456789'))"
        fraction = f"RTRIM(SUBSTR(PRINTF('%.9f', '0' || {tail}), 2), '.0')"
        is_iso = f"{column} LIKE '{shape[:5]}%' AND {whole} IS NOT NULL"
        error = self._error(column, f"an ISO {feature.form}")
        return _case(
            [
                f"{is_iso}\n      THEN {whole} || {fraction}",
                f"TRIM({column}) <> '' THEN {error}",
            ]
        )

    def _error(self, column: str, expected: str) -> str:
        """Fail with a message. Only a trigger may RAISE, but a bad path is quoted."""
        return f"JSON_EXTRACT('0', {self.text(f'{column} is not {expected}')})"

    def number(self, value: float) -> str:
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        scalings = []
        while abs(value) > _SCALE or 0 < abs(value) < 1 / _SCALE:
            is_large = abs(value) > 1
            value = value / _SCALE if is_large else value * _SCALE
            scalings.append(f" {'*' if is_large else '/'} {_decimal(_SCALE)}")
        return _decimal(value) + "".join(scalings)

    def integer(self, value: int) -> str:
        if not -(2**63) <= value < 2**63:
            raise self.refusal(f"the integer {value}")
        return str(value)

    def boolean(self, value: bool) -> str:
        return str(int(value))  # TRUE could be a column's name.

    def nul(self, text: str) -> str:
        return "CHAR(0)"

    def time(self, nanoseconds: int, feature: Feature) -> str:
        return self.text(iso_text(nanoseconds, feature))

    def reference(self, feature: Feature) -> str:
        return self.identifier(feature.name)

    def threshold(self, literal: str, reference: str) -> str:
        is_large = self._n_leaves > _MANY_LEAVES
        return f"IFNULL({literal}, {reference})" if is_large else literal

    def finish(self, lines: list[str], features: list[Feature], is_float: bool) -> str:
        tree = super().finish(lines, features, is_float)
        if not features:
            return tree
        columns = ",\n".join(
            f"  {self.read(f)} AS {self.reference(f)}" for f in features
        )
        return f"(SELECT {tree}\nFROM (SELECT\n{columns}))"


def _case(whens: list[str]) -> str:
    return "CASE" + "".join(f"\n    WHEN {when}" for when in whens) + "\n  END"


def _decimal(value: float) -> str:
    gap = Fraction(math.ulp(math.nextafter(value, 0)))
    is_safe = abs(Fraction(repr(value)) - Fraction(value)) < _SAFE_DISTANCE * gap
    return repr(value) if is_safe else f"{value:.17e}"
