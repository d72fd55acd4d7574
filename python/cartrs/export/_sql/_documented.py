"""Engines that the tests do not run. Each fact is from the engine's own reference.

docs/reference/sql-and-onnx.md lists the pages.
"""

import sys
from collections.abc import Sequence
from typing import ClassVar

from cartrs.export._sql._dialect import FIRST_PLANE, ByKind, Dialect, Escape

_ASCII = 0x7F
_BACKSLASH_U = Escape("'{}'", r"\u{:04x}")


class BigQuery(Dialect):
    """Its DATETIME has no zone and its TIMESTAMP is an instant."""

    title = "BigQuery"
    readers: ClassVar[ByKind] = {
        "number": (
            "IF(IS_NAN(CAST({column} AS FLOAT64)), NULL, CAST({column} AS FLOAT64))"
        ),
        "boolean": "CAST({column} AS BOOL)",
        "text": "COLLATE(CAST({column} AS STRING), '')",
        "datetime": "CAST({column} AS DATETIME)",
        "instant": "CAST({column} AS TIMESTAMP)",
        "time": "CAST({column} AS TIME)",
    }
    holds: ClassVar[ByKind] = {
        "number": (
            "TYPEOF({column}) IN ('BOOL', 'INT64', 'NUMERIC', 'BIGNUMERIC', 'FLOAT64')"
        ),
        "float": "TYPEOF({column}) = 'FLOAT64'",
        "datetime": "TYPEOF({column}) IN ('DATE', 'DATETIME')",
        "instant": "TYPEOF({column}) = 'TIMESTAMP'",
        "time": "TYPEOF({column}) = 'TIME'",
    }
    binding = "(SELECT {tree}\nFROM UNNEST([STRUCT(\n  {reads})]))"
    infinity = "CAST('{sign}inf' AS FLOAT64)"
    time_literals: ClassVar[ByKind] = {
        "datetime": "DATETIME '{}'",
        "instant": "TIMESTAMP '{}+00:00'",
        "time": "TIME '{}'",
    }
    escape = _BACKSLASH_U
    # Escapes work between backticks too, and no column's name may hold these.
    bad_in_name = r"[`\\\r\n]"
    longest_query = 1_024_000


class Snowflake(Dialect):
    """Reads even 1e10 as a fixed-point number."""

    title = "Snowflake"
    readers: ClassVar[ByKind] = {
        "number": "NULLIF(CAST({column} AS DOUBLE), CAST('NaN' AS DOUBLE))",
        "boolean": "CAST({column} AS BOOLEAN)",
        "text": "COLLATE(CAST({column} AS VARCHAR), '')",
        "datetime": "CAST({column} AS TIMESTAMP_NTZ(9))",
        "instant": "CAST({column} AS TIMESTAMP_TZ(9))",
        "time": "CAST({column} AS TIME(9))",
    }
    only_text = "NULLIF({column}, '')"
    binding = None  # Few correlated subqueries are supported.
    float_literal = "CAST('{shortest}' AS DOUBLE)"
    infinity = "CAST('{sign}inf' AS DOUBLE)"
    integer_range = range(-(2**64), 2**64)
    time_literals: ClassVar[ByKind] = {
        "datetime": "CAST('{}' AS TIMESTAMP_NTZ(9))",
        "instant": "CAST('{} +00:00' AS TIMESTAMP_TZ(9))",
        "time": "CAST('{}' AS TIME(9))",
    }
    second_digits = 9
    special_characters = "&"  # SnowSQL's variables.
    escape = _BACKSLASH_U

    def name_key(self, name: str) -> object:
        return name


def _unless_blank(type_name: str) -> str:
    """Cast in T-SQL, where blank text would become zero or the year 1900."""
    return f"IIF(LEN({{column}}) > 0, CAST({{column}} AS {type_name}), NULL)"


class TSQL(Dialect):
    """Has no NaN, and no boolean values. Its VARCHAR holds only one code page."""

    title = "T-SQL"
    readers: ClassVar[ByKind] = {
        "number": _unless_blank("FLOAT(53)"),
        "boolean": _unless_blank("BIT"),
        "text": "CAST({column} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2",
        "datetime": _unless_blank("DATETIME2(7)"),
        "instant": _unless_blank("DATETIMEOFFSET(7)"),
        "time": _unless_blank("TIME(7)"),
    }
    # Adding N'' makes any text Unicode, and COLLATE fails on all that is not text.
    only_text = "({column} + N'') COLLATE Latin1_General_100_BIN2"
    float_range = (2.23e-308, 1.79e308)
    integer_range = range(-(2**64), 2**64)
    has_booleans = False
    time_literals: ClassVar[ByKind] = {
        "datetime": "CAST('{}' AS DATETIME2(7))",
        "instant": "CAST('{} +00:00' AS DATETIMEOFFSET(7))",
        "time": "CAST('{}' AS TIME(7))",
    }
    second_digits = 7
    special_characters = "$"  # sqlcmd's variables.
    escape = Escape("{}", "NCHAR({:d})", " + ")
    concatenation = ("({})", " + ")
    text_prefix = "N"
    ignores_trailing_spaces = True
    translates_up_to = FIRST_PLANE
    bad_in_name = r"\$\(|\\\r?\n"
    # SQL Server allows 10, but conditions and column readers nest CASEs of their own.
    most_nested_cases = 4


class Oracle(Dialect):
    """Has no time of day and no boolean values, and takes empty text for NULL."""

    title = "Oracle"
    readers: ClassVar[ByKind] = {
        "number": "NANVL(CAST({column} AS BINARY_DOUBLE), NULL)",
        "boolean": "NANVL(CAST({column} AS BINARY_DOUBLE), NULL)",
        "text": "TO_NCHAR({column})",  # A CLOB could not be compared.
        "datetime": "CAST({column} AS TIMESTAMP(9))",
        "instant": "CAST({column} AS TIMESTAMP(9) WITH TIME ZONE)",
    }
    # Unless both are numbers, NULLIF's arguments must be of one type.
    only_text = "NULLIF({column}, SUBSTR({column}, 1, 0))"
    binding = "(SELECT {tree}\nFROM (SELECT\n  {reads}\nFROM DUAL))"
    float_literal = "{shortest}d"
    float_range = (1e-130, 9.99e125)
    infinity = "{sign}BINARY_DOUBLE_INFINITY"
    integer_range = range(-(2**64), 2**64)
    has_booleans = False
    time_literals: ClassVar[ByKind] = {
        "datetime": "TIMESTAMP '{}'",
        "instant": "TIMESTAMP '{} +00:00'",
    }
    second_digits = 9
    special_characters = "&"  # SQL*Plus's variables.
    escape = Escape("UNISTR('{}')", r"\{:04X}")
    text_prefix = "N"
    translates_up_to = FIRST_PLANE
    bad_in_name = '"'
    most_listed = 1000

    def name_key(self, name: str) -> object:
        return name

    def needs_escape(self, character: str) -> bool:
        """Even N'text' passes through the database's own character set."""
        return not character.isascii() or super().needs_escape(character)

    def code_points(self, run: str) -> Sequence[int]:
        return memoryview(run.encode(f"utf-16-{sys.byteorder[0]}e")).cast("H")


class Trino(Dialect):
    """Its times keep three digits unless told otherwise, and a cast rounds them."""

    title = "Trino"
    readers: ClassVar[ByKind] = {
        "number": "IF(NOT IS_NAN(CAST({column} AS DOUBLE)), CAST({column} AS DOUBLE))",
        "boolean": "CAST({column} AS BOOLEAN)",
        "text": "CAST({column} AS VARCHAR)",
        "datetime": "CAST({column} AS TIMESTAMP(9))",
        "instant": "CAST({column} AS TIMESTAMP(9) WITH TIME ZONE)",
        "time": "CAST({column} AS TIME(9))",
    }
    holds: ClassVar[ByKind] = {
        "number": (
            "REGEXP_LIKE(TYPEOF({column}), "
            "'^(boolean|[a-z]*int|integer|decimal.*|number|real|double)$')"
        ),
        "float": "TYPEOF({column}) IN ('real', 'double')",
        "datetime": "REGEXP_LIKE(TYPEOF({column}), '^(date|timestamp[(0-9)]*)$')",
        "instant": "TYPEOF({column}) LIKE 'timestamp% with time zone'",
        "time": "REGEXP_LIKE(TYPEOF({column}), '^time[(0-9)]*$')",
    }
    infinity = "{sign}INFINITY()"
    time_literals: ClassVar[ByKind] = {
        "datetime": "TIMESTAMP '{}'",
        "instant": "TIMESTAMP '{} UTC'",
        "time": "TIME '{}'",
    }
    second_digits = 9
    escape = Escape("U&'{}'", r"\{:04X}")

    def finish(self, tree: str, reads: dict[str, str], is_float: bool) -> str:
        """Bind by lambdas, since few correlated subqueries are supported."""
        for name, read in reads.items():
            tree = f"TRANSFORM(ARRAY[{read}], {name} ->\n{tree})[1]"
        return tree


class Redshift(Dialect):
    """Like PostgreSQL 8, but its TEXT holds 256 bytes and a backslash may escape."""

    title = "Redshift"
    readers: ClassVar[ByKind] = {
        # False for NaN, whether that is unordered or the greatest of numbers.
        "number": "CASE WHEN {x} <= 0 OR -{x} <= 0 THEN {x} END".format(
            x="CAST({column} AS DOUBLE PRECISION)"
        ),
        "boolean": "CAST({column} AS BOOLEAN)",
        "text": "COLLATE(CAST({column} AS VARCHAR(MAX)), 'case_sensitive')",
        "datetime": "CAST({column} AS TIMESTAMP)",
        "instant": "CAST({column} AS TIMESTAMPTZ)",
        "time": "CAST({column} AS TIME)",
    }
    only_text = "COLLATE({column}, 'case_sensitive')"
    binding = None  # Few correlated subqueries are supported.
    float_literal = "CAST('{shortest}' AS DOUBLE PRECISION)"
    float_range = (1e-307, 1e308)
    time_literals: ClassVar[ByKind] = {
        "datetime": "CAST('{}' AS TIMESTAMP)",
        "instant": "CAST('{}+00' AS TIMESTAMPTZ)",
        "time": "CAST('{}' AS TIME)",
    }
    special_characters = "\\'"
    ignores_trailing_spaces = True
    translates_up_to = _ASCII
    longest_query = 16_000_000

    def name_key(self, name: str) -> object:
        return name.encode().lower()[:127]

    def needs_escape(self, character: str) -> bool:
        """CHR is documented only for ASCII."""
        return character.isascii() and super().needs_escape(character)
