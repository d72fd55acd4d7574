"""MySQL, ClickHouse and Spark, where a cast may turn bad text into zero or NULL."""

from collections.abc import Sequence
from typing import Any, ClassVar

from cartrs._data._text import MISSING_MARKERS
from cartrs.export._portable import Feature
from cartrs.export._sql._dialect import UNICODE_SPACES, ByKind, Dialect, Escape

_CLOCK = "[0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_PATTERNS = {
    "numeral": "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$'",
    "datetime": f"'^{_DAY}([T ]{_CLOCK})?$'",
    "instant": f"'^{_DAY}([T ]{_CLOCK}(Z|[-+][0-9]{{2}}:[0-9]{{2}})?)?$'",
    "time": f"'^{_CLOCK}$'",
}
_EXPECTED = {"number": "a number", "boolean": "a boolean", "duration": "an interval"}
_SPACES = "'{}', ' '".format(UNICODE_SPACES.replace("\\", "\\\\"))


def checked_by(error: str) -> str:
    """Write `Lenient.checked` for an engine that evaluates only what a row needs."""
    check = f"CASE WHEN {{is_present}}\n      THEN {error} END"
    return f"COALESCE(\n    {{value}},\n    {check})"


class Lenient(Dialect):
    """An engine for which each column is checked, once, before the tree compares it.

    A reader gives NULL for what it cannot read, and `read` then raises an error unless
    the value is missing. Beside `{column}`, a reader may use its trimmed `{text}`, the
    test from `holds` as `{is_typed}`, and the patterns above. Booleans become 0 or 1.
    """

    # Gives `{value}`, or fails with `{message}` if that is NULL and `{is_present}`.
    checked: ClassVar[str]
    binds_forests = True

    def is_bound(self, feature: Feature) -> bool:
        return True

    def read(self, feature: Feature, column: str) -> str:
        text = self.readers["text"].format(column=column)
        if feature.form == "text":
            return text
        word = f"LOWER(TRIM({text}))"
        if feature.form == "boolean":
            number = self.read_stored(feature._replace(form="number"), column)
            flag = f"CASE {word} WHEN 'true' THEN 1 WHEN 'false' THEN 0 END"
            value = f"COALESCE({number},\n    {flag})"
        else:
            value = self.read_stored(feature, column)
        markers = ", ".join(map(self.text, ["", *sorted(MISSING_MARKERS)]))
        expected = _EXPECTED.get(feature.form, f"an ISO {feature.form}")
        return self.checked.format(
            value=value,
            is_present=f"{word}\n      NOT IN ({markers})",
            message=self.text(f"{feature.name} is not {expected}"),
            text=text,
        )

    def read_stored(self, feature: Feature, column: str) -> str:
        kind = self.kind(feature)
        text = self.readers["text"].format(column=column)
        is_typed = self.holds.get(kind.removesuffix("_ns"), "").format(column=column)
        fields = {"column": column, "text": f"TRIM({text})", "is_typed": is_typed}
        return self.readers[kind].format_map(fields | _PATTERNS)

    def level(self, value: Any, feature: Feature) -> str:
        is_boolean = feature.form == "boolean"
        return str(int(value)) if is_boolean else super().level(value, feature)


_MYSQL_TYPE = "JSON_TYPE(JSON_EXTRACT(JSON_ARRAY({column}), '$[0]'))"


class MySQL(Lenient):
    """Has no NaN or infinity, and compares text by the connection's collation."""

    title = "MySQL"
    readers: ClassVar[ByKind] = {
        "number": (
            "CASE WHEN {is_typed}\n      THEN CAST({column} AS DOUBLE)\n"
            "    WHEN {text} REGEXP {numeral}\n      THEN CAST({text} AS DOUBLE) END"
        ),
        "text": "CONVERT({column} USING utf8mb4) COLLATE utf8mb4_0900_bin",
        "datetime": (
            "CASE WHEN {text} REGEXP {datetime}\n"
            "      THEN CAST({text} AS DATETIME(6)) END"
        ),
        # A TIMESTAMP shows the session's clock, which may repeat an hour in autumn.
        # UNIX_TIMESTAMP sees behind that, and gives 0 for a time that it cannot hold.
        "instant": (
            "TIMESTAMP '1970-01-01 00:00:00' + INTERVAL NULLIF(\n"
            "    CASE WHEN {is_typed}\n      THEN UNIX_TIMESTAMP({column})\n"
            "    WHEN {text} REGEXP {instant}\n"
            "      THEN UNIX_TIMESTAMP(REPLACE({text}, 'Z', '+00:00')) END, 0) SECOND"
        ),
        "time": (
            "CASE WHEN {text} REGEXP {time}\n      THEN CAST({text} AS TIME(6)) END"
        ),
    }
    holds: ClassVar[ByKind] = {
        "number": (
            f"{_MYSQL_TYPE} IN\n      "
            "('BIT', 'BOOLEAN', 'INTEGER', 'UNSIGNED INTEGER', 'DECIMAL', 'DOUBLE')"
        ),
        "float": f"{_MYSQL_TYPE} = 'DOUBLE'",
        "datetime": f"{_MYSQL_TYPE} IN ('DATE', 'DATETIME', 'TIMESTAMP')",
        "instant": f"{_MYSQL_TYPE} IN ('DATETIME', 'TIMESTAMP')",
        "time": f"{_MYSQL_TYPE} = 'TIME'",
    }
    # Only a stored program may SIGNAL an error. So the message is passed as an invalid
    # UUID, which MySQL's own error then quotes. The value is part of the message, since
    # a constant would fail before any row was read.
    checked = checked_by(
        "IF(UUID_TO_BIN(CONCAT({message}, ': ', {text})) IS NULL, NULL, NULL)"
    )
    integer_range = range(-(2**64), 2**64)
    time_literals: ClassVar[ByKind] = {
        "datetime": "TIMESTAMP '{}'",
        "instant": "TIMESTAMP '{}'",
        "time": "TIME '{}'",
    }
    special_characters = "\\"  # An escape, unless sql_mode has NO_BACKSLASH_ESCAPES.
    escape = Escape("_utf8mb4 X'{}'", "{:02X}")
    concatenation = ("CONCAT({})", ", ")
    has_nul = True
    translates_up_to = -1
    # Of all letters, only a dotted capital I would lose something in LOWER.
    lower = "LOWER(REPLACE({}, _utf8mb4 X'C4B0', _utf8mb4 X'49CC87'))"
    # To Python, Unicode's bidirectional classes B and S are white space too.
    white_space = "'[[:space:][:bc=B:][:bc=S:]]+', ' '"
    # A name holds no character beyond UTF-16's first plane, and an alias loses these.
    bad_in_name = r"^[\x00- \x7f]|[\U00010000-\U0010ffff]"

    def code_points(self, run: str) -> Sequence[int]:
        return run.encode()


def _clickhouse_datetime(pattern: str, digits: int) -> str:
    parsed = f"parseDateTime64BestEffortOrNull({{text}}, {digits}, 'UTC')"
    return f"CASE WHEN match({{text}}, {{{pattern}}})\n      THEN {parsed} END"


def _clickhouse_instant(digits: int) -> str:
    typed = f"toDateTime64({{column}}, {digits}, 'UTC')"
    parsed = _clickhouse_datetime("instant", digits)
    return f"IF({{is_typed}},\n    {typed},\n    {parsed})"


def _clickhouse_holds(types: str) -> str:
    wrappers = "((LowCardinality|Nullable)[(])*"
    return f"match(toTypeName({{column}}), '^{wrappers}({types})')"


class ClickHouse(Lenient):
    """Its DateTime holds whole seconds from 1970, and an Enum casts to its code."""

    title = "ClickHouse"
    readers: ClassVar[ByKind] = {
        # A decimal goes by way of its text, which is converted exactly.
        "number": (
            "arrayFirstOrNull(x -> NOT isNaN(x), [\n"
            "    IF({is_typed} AND toTypeName({column}) NOT LIKE '%Decimal%',\n"
            "      toFloat64({column}), toFloat64OrNull({text}))])"
        ),
        "text": "CAST(toString({column}) AS Nullable(String))",
        # By way of text, so that a column's own zone does not move its clock.
        "datetime": _clickhouse_datetime("datetime", 6),
        "datetime_ns": _clickhouse_datetime("datetime", 9),
        "instant": _clickhouse_instant(6),
        "instant_ns": _clickhouse_instant(9),
        "time": "CASE WHEN match({text}, {time})\n      THEN toTime64({text}, 9) END",
    }
    holds: ClassVar[ByKind] = {
        "number": _clickhouse_holds("Bool|U?Int[0-9]|Decimal|B?Float"),
        "float": _clickhouse_holds("B?Float"),
        "datetime": _clickhouse_holds("Date"),
        "instant": _clickhouse_holds("DateTime"),
        "time": _clickhouse_holds("Time"),
    }
    checked = (
        "arrayMap((x, is_present) ->\n"
        "    IF(throwIf(x IS NULL AND is_present, {message}), NULL, x),\n"
        "    [{value}],\n    [IFNULL({is_present}, 0)])[1]"
    )
    binding = "arrayMap(({names}) -> {tree},\n  {reads})[1]"
    bound_read = "[{read}]"
    infinity = "{sign}inf"
    integer_range = range(-(2**63), 2**64)
    time_literals: ClassVar[ByKind] = {
        "datetime": "toDateTime64('{}', 6, 'UTC')",
        "datetime_ns": "toDateTime64('{}', 9, 'UTC')",
        "instant": "toDateTime64('{}', 6, 'UTC')",
        "instant_ns": "toDateTime64('{}', 9, 'UTC')",
        "time": "toTime64('{}', 9)",
    }
    escape = Escape("'{}'", r"\x{:02x}")
    has_nul = True
    translate = "translateUTF8"
    replace_each = (
        "arrayFold((x, c) -> replaceAll(x, leftUTF8(c, 1), substringUTF8(c, 2)),\n"
        "      [{changes}], {text})"
    )
    white_space = _SPACES

    def name_key(self, name: str) -> object:
        return name

    def identifier(self, name: str) -> str:
        return '"{}"'.format(name.replace("\\", "\\\\").replace('"', '""'))

    def code_points(self, run: str) -> Sequence[int]:
        return run.encode()


class Spark(Lenient):
    """Substitutes ${variables} anywhere in a query, and has no time of day."""

    title = "Spark"
    readers: ClassVar[ByKind] = {
        "number": (
            "NANVL(CASE WHEN {is_typed}\n      THEN TRY_CAST({column} AS DOUBLE)\n"
            "    WHEN {text} RLIKE {numeral} OR {text} RLIKE '(?i)^[-+]?inf(inity)?$'\n"
            "      THEN TRY_CAST({text} AS DOUBLE) END, NULL)"
        ),
        "text": "CAST({column} AS STRING)",
        "datetime": (
            "CASE WHEN {text} RLIKE {datetime}\n"
            "      THEN TRY_CAST({text} AS TIMESTAMP_NTZ) END"
        ),
        "instant": (
            "CASE WHEN {text} RLIKE {instant}\n"
            "      THEN TRY_CAST({column} AS TIMESTAMP_LTZ) END"
        ),
        # Unlike a cast, this takes nothing but an interval.
        "duration": "{column} + INTERVAL '0' SECOND",
    }
    holds: ClassVar[ByKind] = {
        "number": (
            "TYPEOF({column}) RLIKE '^(boolean|[a-z]*int|decimal.*|float|double)$'"
        ),
        "float": "TYPEOF({column}) IN ('float', 'double')",
        "datetime": "TYPEOF({column}) RLIKE '^(date|timestamp)'",
        "instant": "TYPEOF({column}) = 'timestamp'",
    }
    checked = checked_by("RAISE_ERROR({message})")
    # The optimizer would copy a subquery's reads to wherever they are used.
    binding = "TRANSFORM(ARRAY(STRUCT(\n  {reads}\n)), _row -> {tree})[0]"
    bound_name = "_row.{name}"
    infinity = "DOUBLE('{sign}Infinity')"
    integer_range = range(-(2**64), 2**64)
    time_literals: ClassVar[ByKind] = {
        "datetime": "TIMESTAMP_NTZ '{}'",
        "instant": "TIMESTAMP_LTZ '{}+00:00'",
        "duration": "INTERVAL '{}' SECOND",
    }
    special_characters = "$"
    escape = Escape("'{}'", r"\u{:04x}")
    has_nul = True
    replace_each = (
        "AGGREGATE(ARRAY({changes}), {text},\n"
        "      (x, c) -> REPLACE(x, LEFT(c, 1), SUBSTR(c, 2)))"
    )
    white_space = _SPACES
    bad_in_name = r"\$\{"
