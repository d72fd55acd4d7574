"""All that a rule asks of one column, as data and in words."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from cartrs._schema import Column
from cartrs.export._reports._reach import Interval, Reach, Subset
from cartrs.export._wording._conditions import Condition, presence
from cartrs.export._wording._sentences import remark, sentence
from cartrs.export._wording._values import plain_value


class Words(NamedTuple):
    """A clause in words."""

    text: str
    has_or: bool  # and so needs brackets beside "and"


def conjunction(clauses: list[Words]) -> str:
    """Join the clauses of a rule."""
    if len(clauses) == 1:
        return clauses[0].text
    texts = (f"({text})" if has_or else text for text, has_or in clauses)
    return " and ".join(texts) or "always"


def clause_data(reach: Reach, column: Column, name: str) -> dict[str, Any]:
    """State exactly which values reach a node."""
    data: dict[str, Any] = {"feature": name}
    if isinstance(reach, Subset):
        data["not_in" if reach.takes_missing else "in"] = _labels(reach, column)
    elif reach.is_only_missing:
        data["in"] = ()
    elif (only := _only_value(reach, column)) is not None:
        data["in"] = (only,)
    else:
        for key, bound in ("above", reach.above), ("at_most", reach.at_most):
            data[key] = None
            if bound is not None and bound < math.inf:
                data[key] = plain_value(column, bound)
    return data | {"missing": reach.takes_missing, "by_surrogate": reach.by_surrogate}


def clause_words(
    reach: Reach,
    column: Column,
    name: str,
    had_missing: bool,
    write_bound: Callable[[float], str],
    room: int | None,
) -> Words:
    """Say which values reach a node, with levels abridged to `room` characters."""
    prefix = ""
    if isinstance(reach, Subset):
        labels = _labels(reach, column)
        if len(labels) == len(column.levels):
            return _presence_words(column, name, reach.takes_missing)
        condition = Condition(0, "not in" if reach.takes_missing else "in", "", labels)
    elif reach.is_only_missing:
        return _presence_words(column, name, is_missing=True)
    elif (only := _only_value(reach, column)) is not None:
        condition = Condition(0, "in", levels=(only,))
    elif reach.at_most is not None and reach.at_most < math.inf:
        condition = Condition(0, "<=", write_bound(reach.at_most))
        prefix = "" if reach.above is None else f"{write_bound(reach.above)} < "
    elif reach.above is not None:
        condition = Condition(0, ">", write_bound(reach.above))
    else:
        condition, _ = presence(0, column)
    condition = condition._replace(
        takes_missing=reach.takes_missing and had_missing,
        by_surrogate=reach.by_surrogate and (had_missing or column.kind == "levels"),
    )
    text = prefix + sentence(condition, name, room)
    return Words(text, has_or=bool(remark(condition)))


def _presence_words(column: Column, name: str, is_missing: bool) -> Words:
    return Words(sentence(presence(0, column)[is_missing], name), has_or=False)


def _labels(subset: Subset, column: Column) -> tuple[Any, ...]:
    return tuple(column.levels[index] for index in sorted(subset.certain.positions))


def _only_value(interval: Interval, column: Column) -> Any:
    """Find the one boolean or ordered level in `interval`, or None if it has more."""
    values = (False, True) if column.kind == "boolean" else column.levels
    if not values:
        return None
    first = 0 if interval.above is None else math.floor(interval.above) + 1
    last = len(values) - 1
    if interval.at_most is not None:
        last = math.floor(min(interval.at_most, last))
    return values[first] if first == last else None
