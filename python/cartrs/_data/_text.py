"""Numbers and dates that arrive as text."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time
from itertools import filterfalse, islice
from typing import Any

from cartrs._data._dates import SHORT_YEAR, as_iso

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
NUMBER = re.compile(
    r"[+-]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)",
    re.IGNORECASE | re.ASCII,
)
_LEADING_ZERO = re.compile(r"0[0-9]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_ISO_TIME = re.compile(r"\d\d:\d\d(:\d\d(\.\d+)?)?")
_BOOLEANS = {"true": True, "false": False}
# What people, spreadsheets and databases write for a gap, in lower case.
MISSING_MARKERS = frozenset(
    {"na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "\\n", "none", "nil"}
    | {"missing", "unknown", "?", "??", "-", "--", "---", ".", "..", "..."}
    | {"\N{EN DASH}", "\N{EM DASH}", "#n/a", "#na", "#null!", "#div/0!", "#value!"}
    | {"#num!", "#ref!"}
)

# Each of these can be read in more than one way, so none is guessed at. They are left
# uncompiled, since `re` caches them, and only fitting needs them.
_FORMATTED_NUMBER = r"""(?x)
    [-+\N{MINUS SIGN}(]? [$€£¥]? \s? [-+]?
    ( \d{1,3} ([,.'\s] \d{2,3}){0,5} [,.'\s] \d{3} | \d{0,30} ) ( [.,] \d{1,30} )?
    ( [eE][-+]?\d{1,3} )? (?<=\d) \s? [%$€£¥]? [-)]?
    """
_FORMATTED_DATE = (
    r"""(?x)
    ( [^\W\d]{2,9} \.? ,? \s )?
    ( """
    + SHORT_YEAR
    + r"""
    | \d{1,2} [/.-] \d{1,2} [/.-] \d{4} | \d{1,2} [/-] \d{1,2} [/-] \d\d
    | \d{4} [/.-] \d{1,2} [/.-] \d{1,2}
    | \d{1,2} \.? [\s-] (de \s)? [^\W\d]{3,10} \.? [\s-] (de \s)? (\d\d){1,2}
    | \d{1,2} [^\W\d]{3} (19|20) \d\d
    | [^\W\d]{3,9} \.? \s \d{1,2} ,? \s (\d\d){1,2}
    | -? \d+ \s days? (?= ,? \s \+? \d+ :)
    ) ( ,? [T:\s] \+? \d{1,2} : \d\d .* )?
    | \d{1,3} : \d\d ( : \d\d )? ( \.\d+ )? ( \s? [AaPp] \.? [Mm] \.? )?
    """
)
# A lone capital straight after a whole number is a seat or a flat, as in "12A".
_MEASUREMENT = r"""(?x)
    (?! \d+ [A-Z] $ ) [-+]? \d [\d.,]{0,30} \s?
    (?P<unit> [^\d\s.,-] \S{0,11} (\s [^\d\s]{1,6})? )
    | (?P<currency> [A-Z]{3} | [A-Z]{0,2} [$€£¥₹] ) \s? [-+]? \d [\d,]* \. \d+
    """
# A column may mix a few, such as "day" and "days". Addresses have many more.
_MOST_UNITS = 3
_SAMPLED_LEVELS = 200
# A comma before a space is prose, as in "City, state".
_SEPARATOR = re.compile(r"[;\t|]|,(?! )")
# Fewer formatted values than this may well be labels, such as "1,2" for two choices.
_MANY = 12
# From this width, a leading zero is no slip of the hand.
_CODE_WIDTH = 4
OR_DECLARE = "or name the column in categorical_features if these are labels."


def meaning(label: Any) -> Any:
    """Read text as the number, boolean or ISO date or time that it spells, if any."""
    if not isinstance(label, str):
        return label
    text = label.strip()
    if NUMBER.fullmatch(text):
        return int(text) if _INTEGER.fullmatch(text) else float(text)
    try:
        if _ISO_TIME.fullmatch(text):
            return time.fromisoformat(text)
        if match := _ISO_DATE.fullmatch(text):
            if not match[1]:
                return date.fromisoformat(text)
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment
    except (OverflowError, ValueError):  # Such as the 13th month.
        return label
    return _BOOLEANS.get(text.lower(), label)


def quantity(label: Any) -> Any:
    """Read a label from a column of numbers or times, where a marker means missing."""
    value = meaning(label)
    if not isinstance(value, str):
        return value
    if is_marker(value):
        return math.nan
    moment = meaning(as_iso(value))
    return moment if isinstance(moment, date) else label


def least_like_a_quantity(texts: Iterable[str]) -> str:
    """Choose an example for a message: the first text that spells no value, if any."""
    return min(texts, key=lambda text: (quantity(text) != text, text))


def is_marker(text: str) -> bool:
    """Whether text stands for a gap, if it is among values that are not text."""
    return text.strip().lower() in MISSING_MARKERS


def read_quantities(labels: list[str]) -> list[Any] | None:
    """Read distinct texts if all but the markers are numbers, or all are times.

    Give None if they are labels, and refuse a near miss.
    """
    texts = list(map(str.strip, labels))
    texts = [text for text in texts if text.lower() not in MISSING_MARKERS] or texts
    if (strays := _few_strays(NUMBER.fullmatch, texts)) is not None:
        if _are_codes(texts):
            return None
        _refuse_strays(strays, "numbers")
    elif (strays := _few_strays(_is_time, texts)) is not None:
        _refuse_strays(strays, "dates or times")
    else:
        if len(texts) > _MANY:
            _refuse_formatted(texts)
        return None
    return list(map(quantity, texts))


def _are_codes(texts: list[str]) -> bool:
    """Whether these are digits padded with zeros to a fixed width, as zip codes are."""
    padded = list(filter(_LEADING_ZERO.fullmatch, texts))
    if not padded or _few_strays(str.isdigit, texts) is None:
        return False
    widths = set(map(len, padded))
    is_fixed = 3 * sum(len(text) in widths for text in texts) >= 2 * len(texts)
    return is_fixed and (max(widths) >= _CODE_WIDTH or 20 * len(padded) >= len(texts))


def are_measurements(levels: tuple[Any, ...]) -> bool:
    """Whether there are many levels, and nearly all are numbers with a unit."""
    if len(levels) <= _MANY or not isinstance(levels[0], str):
        return False
    sample = levels[:: 1 + len(levels) // _SAMPLED_LEVELS]
    texts = [text.strip() for text in sample if not is_marker(text)]
    fits = re.compile(_MEASUREMENT).fullmatch
    if not texts or _few_strays(fits, texts) is None:
        return False
    matches = filter(None, map(fits, texts))
    units = {(match["unit"] or match["currency"]).lower() for match in matches}
    return len(units) <= _MOST_UNITS


def refuse_unsplit_lines(name: str, levels: tuple[Any, ...]) -> None:
    """Refuse a table's only column if it is a file's lines, named by its header."""
    if not levels or not (match := _SEPARATOR.search(name)):
        return
    if _few_strays(lambda line: match[0] in line, list(map(str, levels))) is not None:
        raise ValueError(
            f"it is the only column, and its name and values all contain {match[0]!r}. "
            f"Read the file with that separator, {OR_DECLARE}"
        )


def _is_time(text: str) -> bool:
    return isinstance(quantity(text), date | time)


def _few_strays(fits: Callable[[str], Any], texts: list[str]) -> list[str] | None:
    """List the texts that do not fit, or stop with None on reaching 5% of them."""
    most = (len(texts) - 1) // 20
    strays = list(islice(filterfalse(fits, texts), most + 1))
    return strays if len(strays) <= most else None


def _refuse_strays(strays: list[str], expected: str) -> None:
    if strays:
        raise ValueError(
            f"nearly all of its values are {expected}, but {min(strays)!r:.60} is not. "
            f"Correct such values or make them missing, {OR_DECLARE}"
        )


def _refuse_formatted(texts: list[str]) -> None:
    for pattern, problem in [
        (_FORMATTED_NUMBER, "numbers with a decimal comma, separator or symbol"),
        (_FORMATTED_DATE, "dates or times that are not in ISO form"),
    ]:
        fits = re.compile(pattern).fullmatch
        if _few_strays(fits, texts) is not None:
            example = least_like_a_quantity(filter(fits, texts))
            raise ValueError(
                f"it holds {problem}, such as {example!r}. Convert them when reading "
                f"the file, {OR_DECLARE}"
            )
