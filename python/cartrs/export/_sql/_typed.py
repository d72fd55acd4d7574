"""PostgreSQL and DuckDB, whose columns have types and whose NaN equals itself."""

from cartrs.export._portable import Feature
from cartrs.export._sql._dialect import Dialect

_POSTGRES_NAME_BYTES = 63


class _Typed(Dialect):
    def read_number(self, column: str) -> str:
        return f"NULLIF({self.cast(column, 'DOUBLE')}, 'NaN')"

    def exact_text(self, column: str) -> str:
        return f'{self.cast(column, "TEXT")} COLLATE "C"'

    def time_type(self, feature: Feature) -> str:
        return "INTERVAL" if feature.form == "duration" else super().time_type(feature)

    def infinity(self, value: float) -> str:
        return self.cast("'Infinity'" if value > 0 else "'-Infinity'", "DOUBLE")


class Postgres(_Typed):
    """Cuts long names short, and converts decimal literals exactly."""

    def name_key(self, name: str) -> object:
        return name.encode()[:_POSTGRES_NAME_BYTES].decode(errors="ignore")

    def read_boolean(self, column: str) -> str:
        # Of the numeric types, only INTEGER casts straight to a boolean.
        return self.cast(f"NULLIF({self.cast(column, 'TEXT')}, 'NaN')", "BOOLEAN")

    def number(self, value: float) -> str:
        return super().number(value).removesuffix("e0")

    def finish(self, lines: list[str], features: list[Feature], is_float: bool) -> str:
        tree = super().finish(lines, features, is_float)
        return self.cast(tree, "DOUBLE") if is_float else tree


class DuckDB(_Typed):
    """Ignores the case of ASCII letters in names, and has nanoseconds."""

    def name_key(self, name: str) -> object:
        return name.encode().lower()

    def read_boolean(self, column: str) -> str:
        text, boolean = self.cast(column, "TEXT"), self.cast(column, "BOOLEAN")
        return f"CASE WHEN {text} NOT LIKE '%nan' THEN {boolean} END"

    def time_type(self, feature: Feature) -> str:
        if (
            not feature.has_nanoseconds
            or feature.is_zoned
            or feature.form == "duration"
        ):
            return super().time_type(feature)
        return "TIME_NS" if feature.form == "time" else "TIMESTAMP_NS"

    def nul(self, text: str) -> str:
        return "CHR(0)"
