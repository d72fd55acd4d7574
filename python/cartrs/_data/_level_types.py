"""The types of the labels that a model has dropped, which are all it keeps of them.

They still decide which values a column accepts, and the type of an export's input.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Any

from cartrs._data._labels import FLOAT64_INTEGERS, family
from cartrs._data._text import meaning

# A label of each type, to put in the place of the real ones.
PLACEHOLDERS: dict[str, Any] = {
    "text": "",
    "boolean": False,
    "number": 0,
    "long integer": FLOAT64_INTEGERS,
    "datetime": datetime(1970, 1, 1),
    "zoned datetime": datetime(1970, 1, 1, tzinfo=UTC),
    "time": time(),
    "duration": timedelta(),
}
_BY_FAMILY = {family(label): name for name, label in PLACEHOLDERS.items()}


def types_of_labels(labels: Sequence[Any]) -> set[str]:
    """Name the types among one column's labels, which are all of one family."""
    if not labels or family(labels[0]) != "numbers":
        return set(map(_type_of, labels[:1]))
    if set(map(type, labels)) == {int}:  # Their sizes' extremes speak for them all.
        labels = min(labels, key=abs), max(labels, key=abs)
    return set(map(_type_of, labels))


def types_spelled(labels: Sequence[Any]) -> set[str]:
    """Name the types of the numbers, booleans and times that text labels spell."""
    if not labels or not isinstance(labels[0], str):
        return set()
    return {_type_of(value) for value in map(meaning, labels) if value == value}


def _type_of(label: Any) -> str:
    if isinstance(label, str):
        return "text"
    if isinstance(label, bool):
        return "boolean"
    if isinstance(label, int | float):
        is_long = isinstance(label, int) and abs(label) >= FLOAT64_INTEGERS
        return "long integer" if is_long else "number"
    return _BY_FAMILY[family(label)]
