"""Dates that are not in ISO form, but can be read in only one way."""

import re

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    name: number
    for number, month in enumerate(_MONTHS, 1)
    for name in (month, month[:3])
} | {"sept": 9}

_DAY = r"(?P<day> \d\d? ) (?: st | nd | rd | th )?"
_MONTH = rf"(?P<month> {'|'.join(_MONTH_NUMBERS)} ) \.?"
_YEAR = r"(?P<year> \d{4} )"
_GAP = r"[\s,./-]"
_WEEKDAY = r"(?: (?: mon | tue | wed | thu | fri | sat | sun ) [a-z]{0,6} \.? ,? \s+ )?"
_CLOCK = r"""
    (?: (?: [T:] | ,? \s+ (?: at \s )? )
        (?P<hour> \d\d? ) (?P<rest> : \d\d (?: : \d\d (?: \.\d+ )? )? )
        \s? (?: (?P<half> [ap] ) \.? m \.? )?
        \s? (?: (?P<utc> Z | UTC | GMT ) | (?P<offset> [+-] \d\d (?: :? \d\d )? ) )?
    )?
"""
# Uncompiled, since `re` caches them, and most programs never need them.
_LAYOUTS = [
    _WEEKDAY + layout + _CLOCK
    for layout in (
        rf"{_DAY} {_GAP}* (?: of \s )? {_MONTH} {_GAP}* {_YEAR}",
        rf"{_MONTH} {_GAP}* (?: {_DAY} {_GAP}+ )? {_YEAR}",
        rf"{_YEAR} {_GAP}* {_MONTH} {_GAP}* {_DAY}",
        rf"{_YEAR} (?P<gap> [./-] ) (?P<month> \d\d? ) (?P=gap) (?P<day> \d\d? )",
        rf"{_YEAR} 年 (?P<month> \d\d? ) 月 (?P<day> \d\d? ) 日",
    )
]
_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII

# A verbose pattern for 01JAN22 and its like, which leave the century open.
SHORT_YEAR = rf"(?i: \d\d? {_GAP}? (?: {'|'.join(_MONTH_NUMBERS)} ) {_GAP}? \d\d )"


def as_iso(text: str) -> str | None:
    """Respell a date that has a whole year first, or a whole year and a named month."""
    if not re.search(r"\d{4}", text):
        return None
    spaced = " ".join(text.split())
    for layout in _LAYOUTS:
        if match := re.fullmatch(layout, spaced, _FLAGS):
            month = _MONTH_NUMBERS.get(match["month"].lower(), match["month"])
            day = f"{match['year']}-{month:0>2}-{match['day'] or 1:0>2}"
            return _with_clock(day, match) if match["hour"] else day
    return None


def _with_clock(day: str, match: re.Match[str]) -> str | None:
    hour = int(match["hour"])
    if match["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    zone = "Z" if match["utc"] else match["offset"] or ""
    return f"{day}T{hour:02}{match['rest']}{zone}"
