"""What an export must know of a database, and how it writes names and values there."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, TypeAlias

from cartrs.export._extras import import_extra
from cartrs.export._portable import Feature, is_unicode
from cartrs.export._sql._times import iso_text

# SQL with `str.format` fields for each kind of column: a `Form`, or "instant" for a
# datetime with a zone. A second entry, ending in "_ns", may serve nanoseconds.
ByKind: TypeAlias = Mapping[str, str]

# Python's white space, for the regular expressions of RE2 and Java.
UNICODE_SPACES = r"[\p{Z}\t-\r\x1c-\x1f\x85]+"
_LINE_WIDTH = 80
FIRST_PLANE = 0xFFFF  # The last code point that is one unit of UTF-16.


class Escape(NamedTuple):
    """How to write a run of characters by their code points."""

    run: str
    code_point: str
    separator: str = ""


class Dialect:
    """One engine's facts, which each subclass states. The defaults are common ones."""

    title: ClassVar[str]

    # Reading `{column}` gives NULL for a missing value. Other kinds are refused.
    readers: ClassVar[ByKind]
    # Whether `{column}` is stored as that kind. Text levels that spell one are then
    # matched by value, since each engine has its own way to print a number or a time.
    # A "float" is the kind of number that cannot hold every long integer.
    holds: ClassVar[ByKind] = {}
    # `{column}`, in a form that fails unless it is stored as text.
    only_text: ClassVar[str] = "{column}"

    # A long reader is run once and named, in `binding`. Without one it is repeated.
    binding: ClassVar[str | None] = (
        "(SELECT {tree}\nFROM (SELECT\n  {reads}) AS labels)"
    )
    bound_read: ClassVar[str] = "{read} AS {name}"
    bound_name: ClassVar[str] = "{name}"

    float_literal: ClassVar[str] = "{scientific}"
    float_range: ClassVar[tuple[float, float]] = (0, sys.float_info.max)
    integer_range: ClassVar[range] = range(-(2**63), 2**63)
    infinity: ClassVar[str | None] = None
    has_booleans: ClassVar[bool] = True
    time_literals: ClassVar[ByKind]
    second_digits: ClassVar[int] = 6

    # Characters that the engine or its usual client may alter between plain quotes.
    special_characters: ClassVar[str] = ""
    escape: ClassVar[Escape] = Escape("{}", "CHR({:d})", " || ")
    concatenation: ClassVar[tuple[str, str]] = ("({})", " || ")
    text_prefix: ClassVar[str] = ""
    has_nul: ClassVar[bool] = False
    ignores_trailing_spaces: ClassVar[bool] = False

    # The last code point that `translate` handles. REPLACE does the others.
    translates_up_to: ClassVar[int] = sys.maxunicode
    translate: ClassVar[str] = "TRANSLATE"
    # For an engine with no TRANSLATE: a way to put at least ASCII in lower case.
    lower: ClassVar[str | None] = None
    # For a parser that cannot nest hundreds of REPLACEs: a loop over `{changes}`, each
    # of which is a character and then what it becomes in `{text}`.
    replace_each: ClassVar[str | None] = None
    # The arguments with which REGEXP_REPLACE turns each run of white space into " ".
    white_space: ClassVar[str | None] = None

    # What the engine would misread in a quoted name, as a regular expression.
    bad_in_name: ClassVar[str | None] = None
    # SQLite before 3.46 overflows its parser at about 12.
    most_nested_cases: ClassVar[int] = 8
    most_listed: ClassVar[int] = sys.maxsize
    # Whether a forest may bind every column, and within that each class's mean. It then
    # compiles many times faster. This is set only where the tests run the engine.
    binds_forests: ClassVar[bool] = False
    # In characters, where no setting raises it. Only a forest is checked against it.
    longest_query: ClassVar[int] = sys.maxsize

    def __init__(self, name: str, n_leaves: int) -> None:
        self._n_leaves = n_leaves
        sqlglot = import_extra("sqlglot", purpose="export_sql")
        self._exp = sqlglot.exp
        self._sqlglot = sqlglot.Dialect.get_or_raise(name)
        self._quoted = cache(self._quote)  # Every column repeats the same few texts.

    def name_key(self, name: str) -> object:
        """Give equal keys to names that the engine may take for one column."""
        return name.lower()

    def identifier(self, name: str) -> str:
        if self.bad_in_name and (bad := re.search(self.bad_in_name, name)):
            raise ValueError(
                f"{self.title} would misread the {bad[0]!r} in the column name "
                f"{name!r}. Give other names in feature_names."
            )
        return self._write(self._exp.to_identifier(name, quoted=True))

    def kind(self, feature: Feature) -> str:
        """Find a column's key in `readers`, or refuse the column."""
        kind = "instant" if feature.is_zoned else feature.form
        if kind not in self.readers:
            values = {"time": "times of day", "instant": "datetimes with a zone"}
            raise self.refusal(
                f"the {values.get(kind, f'{kind}s')} in {feature.name!r}"
            )
        is_fine = feature.has_nanoseconds and f"{kind}_ns" in self.readers
        return f"{kind}_ns" if is_fine else kind

    def read(self, feature: Feature, column: str) -> str:
        """Read `column`, which is any expression, as the type that was fitted."""
        return self.readers[self.kind(feature)].format(column=column)

    def read_stored(self, feature: Feature, column: str) -> str:
        """Read a column of which `holds` is true, in SQL that compiles for any type."""
        text = self.readers["text"].format(column=column)
        if feature.form == "number":
            text = f"REPLACE(REPLACE({text}, 'true', '1'), 'false', '0')"
        return self.read(feature, text)

    def is_bound(self, feature: Feature) -> bool:
        return feature.form == "text" and self.binding is not None

    def finish(self, tree: str, reads: dict[str, str], is_float: bool) -> str:
        """Make one expression of a tree, and the `reads` of the names that it binds."""
        if not reads or self.binding is None:
            return tree
        bound = [self.bound_read.format(name=n, read=r) for n, r in reads.items()]
        return self.binding.format(
            tree=tree, reads=",\n  ".join(bound), names=", ".join(reads)
        )

    def call_in_turn(self, calls: Sequence[tuple[str, str]], subject: str) -> str:
        """Nest the calls that tidy text: each a function and its later arguments."""
        opening = "".join(f"{function}(" for function, _ in reversed(calls))
        lines = [opening, subject]
        for _, arguments in calls:
            closing = f"{arguments})"
            if not arguments:
                lines[-1] += closing
            elif len(lines[-1]) + len(closing) < _LINE_WIDTH:
                lines[-1] += f", {closing}"
            else:
                lines[-1] += ","
                lines.append(closing)
        return "\n    ".join(lines)

    def threshold(self, literal: str, reference: str) -> str:
        """Write what `reference` is compared with."""
        return literal

    def number(self, value: float) -> str:
        if math.isinf(value) and self.infinity:
            return self.infinity.format(sign="-" * (value < 0))
        least, most = self.float_range
        if value and not least <= abs(value) <= most:
            what = "an infinite value" if math.isinf(value) else f"the number {value}"
            raise self.refusal(what)
        # Without an exponent, most engines read a decimal, and may convert it badly.
        scientific = repr(value) if "e" in repr(value) else f"{value!r}e0"
        return self.float_literal.format(shortest=repr(value), scientific=scientific)

    def integer(self, value: int) -> str:
        if value not in self.integer_range:
            raise self.refusal(f"the integer {value}")
        return str(value)

    def boolean(self, value: bool) -> str:
        return str(value).upper() if self.has_booleans else str(int(value))

    def level(self, value: Any, feature: Feature) -> str:
        """Write a level of `feature` as its reader gives it."""
        if feature.form == "number":
            return self.number(value)
        if feature.form == "boolean":
            return self.boolean(value)
        return self.time(value * 1000, feature)

    def time(self, nanoseconds: int, feature: Feature) -> str:
        """Write the last time that the engine can hold, up to this one."""
        kind = self.kind(feature)
        digits = 9 if kind.endswith("_ns") else self.second_digits
        nanoseconds -= nanoseconds % 10 ** (9 - digits)
        if kind == "duration":
            seconds, fraction = divmod(abs(nanoseconds) // 1000, 10**6)
            text = f"{'-' * (nanoseconds < 0)}{seconds}.{fraction:06}"
        else:
            text = iso_text(nanoseconds, feature)
        return self.time_literals[kind].format(text)

    def text(self, value: str) -> str:
        if not is_unicode(value):
            raise self.refusal(f"the text {value!r}")
        if "\0" in value and not self.has_nul:
            raise self.refusal(f"the NUL in {value!r}")
        parts = [
            self._escaped("".join(run)) if is_escaped else self._quoted("".join(run))
            for is_escaped, run in groupby(value, self.needs_escape)
        ] or [self._quoted("")]
        template, separator = self.concatenation
        return template.format(separator.join(parts)) if parts[1:] else parts[0]

    def needs_escape(self, character: str) -> bool:
        """Also pick the invisible characters, which an editor or a file may change."""
        is_invisible = not character.isprintable() and ord(character) <= FIRST_PLANE
        return is_invisible or character in self.special_characters

    def code_points(self, run: str) -> Sequence[int]:
        return list(map(ord, run))

    def refusal(self, what: str) -> ValueError:
        return ValueError(
            f"The tree needs {what}, which cannot be written for {self.title}."
        )

    def _escaped(self, run: str) -> str:
        codes = map(self.escape.code_point.format, self.code_points(run))
        return self.escape.run.format(self.escape.separator.join(codes))

    def _quote(self, text: str) -> str:
        return self.text_prefix + self._write(self._exp.Literal.string(text))

    def _write(self, expression: Any) -> str:
        return str(self._sqlglot.generate(expression, copy=False))
