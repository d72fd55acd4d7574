"""PostgreSQL and DuckDB, where a cast fails on bad text and NaN equals itself."""

from typing import ClassVar

from cartrs.export._sql._dialect import UNICODE_SPACES, ByKind, Dialect, Escape

_POSTGRES_NAME_BYTES = 63


class Postgres(Dialect):
    """Cuts long names short, and converts decimal literals exactly."""

    title = "PostgreSQL"
    readers: ClassVar[ByKind] = {
        "number": "NULLIF(CAST({column} AS DOUBLE PRECISION), 'NaN')",
        # Of the numeric types, only INTEGER casts straight to a boolean.
        "boolean": "CAST(NULLIF(CAST({column} AS TEXT), 'NaN') AS BOOLEAN)",
        "text": (
            "CASE WHEN PG_TYPEOF({column}) = 'bytea'::REGTYPE\n"
            "      THEN CONVERT_FROM({column}::TEXT::BYTEA, 'UTF8')\n"
            '      ELSE {column}::TEXT END COLLATE "C"'
        ),
        "datetime": "CAST({column} AS TIMESTAMP)",
        "instant": "CAST({column} AS TIMESTAMPTZ)",
        "time": "CAST({column} AS TIME)",
        "duration": "CAST({column} AS INTERVAL)",
    }
    holds: ClassVar[ByKind] = {
        "number": (
            "PG_TYPEOF({column}) IN "
            "('bool', 'int2', 'int4', 'int8', 'numeric', 'float4', 'float8')"
        ),
        "float": "PG_TYPEOF({column}) IN ('float4', 'float8')",
        "datetime": "PG_TYPEOF({column}) IN ('date', 'timestamp')",
        "instant": "PG_TYPEOF({column}) = 'timestamptz'::REGTYPE",
        "time": "PG_TYPEOF({column}) = 'time'::REGTYPE",
    }
    # Without the OFFSET, the planner would copy each read to wherever it is used.
    binding = "(SELECT {tree}\nFROM (SELECT\n  {reads}\nOFFSET 0) AS labels)"
    binds_forests = True
    float_literal = "{shortest}"
    infinity = "CAST('{sign}Infinity' AS DOUBLE PRECISION)"
    integer_range = range(-(2**64), 2**64)
    time_literals: ClassVar[ByKind] = {
        "datetime": "TIMESTAMP '{}'",
        "instant": "TIMESTAMPTZ '{}+00:00'",
        "time": "TIME '{}'",
        "duration": "INTERVAL '{} seconds'",
    }
    special_characters = "\\"  # An escape, if standard_conforming_strings is off.
    escape = Escape("E'{}'", r"\u{:04x}")
    white_space = (
        r"E'[\t-\r\u001c- \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f"
        r"\u3000]+', ' ', 'g'"
    )

    def name_key(self, name: str) -> object:
        return name.encode()[:_POSTGRES_NAME_BYTES].decode(errors="ignore")

    def finish(self, tree: str, reads: dict[str, str], is_float: bool) -> str:
        tree = super().finish(tree, reads, is_float)
        return f"CAST({tree} AS DOUBLE PRECISION)" if is_float else tree


class DuckDB(Dialect):
    """Ignores the case of ASCII letters in names, and has nanoseconds."""

    title = "DuckDB"
    readers: ClassVar[ByKind] = {
        "number": "NULLIF(CAST({column} AS DOUBLE), 'NaN')",
        "boolean": (
            "CASE WHEN CAST({column} AS TEXT) ILIKE '%nan' THEN NULL "
            "WHEN TYPEOF({column}) = 'VARCHAR' THEN TRIM({column}::TEXT)::BOOLEAN "
            "ELSE CAST({column} AS BOOLEAN) END"
        ),
        "text": (
            "CASE WHEN TYPEOF({column}) = 'BLOB' THEN DECODE({column}::TEXT::BLOB)\n"
            '      ELSE {column}::TEXT END COLLATE "C"'
        ),
        "datetime": "CAST({column} AS TIMESTAMP)",
        "datetime_ns": "CAST({column} AS TIMESTAMP_NS)",
        "instant": "CAST({column} AS TIMESTAMPTZ)",
        "time": "CAST({column} AS TIME)",
        "time_ns": "CAST({column} AS TIME_NS)",
        "duration": "CAST({column} AS INTERVAL)",
    }
    holds: ClassVar[ByKind] = {
        "number": r"TYPEOF({column}) ~ 'BOOLEAN|\w*INT(EGER)?|DECIMAL.*|FLOAT|DOUBLE'",
        "float": "TYPEOF({column}) IN ('FLOAT', 'DOUBLE')",
        "datetime": r"TYPEOF({column}) ~ 'DATE|TIMESTAMP\w*'",
        "instant": "TYPEOF({column}) = 'TIMESTAMP WITH TIME ZONE'",
        "time": "TYPEOF({column}) IN ('TIME', 'TIME_NS')",
    }
    # A subquery would become a join, on which a column's collation merges values.
    binding = "LIST_TRANSFORM([{{\n  {reads}\n}}], LAMBDA _labels: {tree})[1]"
    bound_read = "{name}: {read}"
    bound_name = "_labels.{name}"
    infinity = "CAST('{sign}Infinity' AS DOUBLE)"
    integer_range = range(-(2**64), 2**64)
    time_literals: ClassVar[ByKind] = {
        **Postgres.time_literals,
        "datetime_ns": "TIMESTAMP_NS '{}'",
        "time_ns": "TIME_NS '{}'",
    }
    has_nul = True
    binds_forests = True
    white_space = f"'{UNICODE_SPACES}', ' ', 'g'"

    def name_key(self, name: str) -> object:
        return name.encode().lower()
