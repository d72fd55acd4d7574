"""A condition in words."""

from collections.abc import Sequence
from typing import Any

from cartrs.export._wording._conditions import Condition
from cartrs.export._wording._values import label_text

LEVELS_IN_PROSE = 60  # characters
_NEVER_ABRIDGED = 8  # levels
_FOR_ONE_LEVEL = {"in": "=", "not in": "!="}


def sentence(condition: Condition, name: str, room: int | None = None) -> str:
    """Say which rows take a branch, as in ``age <= 30.5 or missing``.

    `name` is the column's. A set of levels is abridged to about `room` characters.
    """
    words = [condition.lower, name, *claim(condition, room), remark(condition)]
    return " ".join(filter(None, words))


def conjunction(clauses: Sequence[tuple[Condition, str]]) -> str:
    """Join the conditions of a rule, each of which comes with its `sentence`."""
    texts = (
        f"({text})" if len(clauses) > 1 and remark(condition) else text
        for condition, text in clauses
    )
    return " and ".join(texts) or "always"


def claim(condition: Condition, room: int | None = None) -> tuple[str, str]:
    """Write the relation, and what it compares the column with, if anything."""
    relation, levels = condition.relation, condition.levels
    if relation not in _FOR_ONE_LEVEL:
        return relation, condition.operand
    if len(levels) == 1:
        return _FOR_ONE_LEVEL[relation], label_text(levels[0])
    return relation, level_set(levels, room)


def remark(condition: Condition) -> str:
    """Name the other rows that take the branch, if there are any to mention."""
    if condition.by_surrogate:
        return "or by surrogate"
    return "or missing" if condition.takes_missing else ""


def level_set(levels: Sequence[Any], room: int | None = None) -> str:
    """List levels in braces, counting those beyond about `room` characters."""
    return "{" + ", ".join(level_texts(levels, room)) + "}"


def is_abridged(levels: Sequence[Any], room: int) -> bool:
    """Whether a `level_set` with this much room leaves any out."""
    is_long = len(levels) > _NEVER_ABRIDGED
    return is_long and len(level_texts(levels, room)) < len(levels)


def level_texts(levels: Sequence[Any], room: int | None) -> list[str]:
    """Write the items of a `level_set`."""
    if len(levels) <= _NEVER_ABRIDGED:
        room = None
    texts: list[str] = []
    used = 0
    for level in levels:
        text = label_text(level)
        used += len(text) + len(", ")
        left_out = len(levels) - len(texts)
        if room is not None and used > room and texts and left_out > 1:
            texts.append(f"... {left_out} more")
            break
        texts.append(text)
    return texts
