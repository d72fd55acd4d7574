"""Finding labels among a column's levels, even in another type or spelling."""

import math
import sys
from typing import Any

import numpy as np

from cartrs._caching import cached_property
from cartrs._data._labels import (
    FLOAT32_INTEGERS,
    FLOAT64_INTEGERS,
    as_datetime,
    family,
    plain_labels,
)
from cartrs._data._matrix import Floats
from cartrs._data._spelling import Spellings, find_look_alikes, grouped
from cartrs._data._text import meaning
from cartrs._warnings import warn

# The engine's number for a label that is none of an unordered column's levels.
UNSEEN = -1.0


class LevelIndex:
    """Lookups into one column's levels, each built when it is first needed."""

    def __init__(
        self,
        levels: tuple[Any, ...],
        placeholders: tuple[Any, ...],
        unseen: float = UNSEEN,
    ) -> None:
        self._levels = levels
        self._placeholders = placeholders
        self._unseen = unseen
        self._exact: dict[Any, float] = dict(
            zip(levels, range(len(levels)), strict=True)
        )
        self._exact[None] = math.nan

    def positions(self, labels: list[Any]) -> Floats:
        """Find plain labels, with NaN for one that is missing."""
        if float in map(type, labels):
            self._refuse_rounded(labels)
        found = list(map(self._exact.get, labels))
        if None in found:
            found = [
                self._respelled(label) if position is None else position
                for label, position in zip(labels, found, strict=True)
            ]
        is_narrow = len(self._levels) <= FLOAT32_INTEGERS
        return np.array(found, np.float32 if is_narrow else np.float64)

    def position(self, label: Any) -> float:
        """Find one text, number, boolean or None, as a table gave it."""
        found = None if type(label) is float else self._exact.get(label)
        return self.positions(plain_labels([label])).item() if found is None else found

    def with_confusable(self, needed: list[int]) -> list[int]:
        """Add to these positions those of the levels that could be mistaken for them.

        If "oslo" were dropped and "Oslo" kept, rows of "oslo" would match "Oslo".
        """
        labels = [self._levels[position] for position in needed]
        kept = set(needed)
        if labels and self._is_text:
            kept.update(find_look_alikes(labels, self._levels))
        values = {narrowed(as_datetime(meaning(label))) for label in labels}
        if not all(isinstance(value, str) for value in values):
            meanings = enumerate(map(narrowed, self._meanings))
            kept.update(position for position, value in meanings if value in values)
        return sorted(kept)

    def _respelled(self, label: Any) -> float:
        if not self._levels:
            return self._unseen
        # Text is never reinterpreted against text: "07" is not "7".
        is_text = self._is_text and isinstance(label, str)
        matches = (self._spellings.fitting if is_text else self._same_in_meaning)(label)
        if len(matches) > 1:
            first, second, *_ = (self._levels[position] for position in matches)
            ambiguity = (
                f"{label!r:.80} could be the level {first!r:.80} or {second!r:.80}"
            )
            if not is_text:
                raise ValueError(
                    f"{ambiguity}. Give the labels as they were in fitting."
                )
            # SQL and ONNX cannot refuse a row, and all three must agree.
            warn(f"{ambiguity}, so it is treated as unseen.")
            matches = []
        if matches and isinstance(label, str) and self._is_exported_as_text:
            _refuse_respelled(label, self._levels[matches[0]])
        return matches[0] if matches else self._unseen

    def _same_in_meaning(self, label: Any) -> list[int]:
        value = as_datetime(meaning(label))
        if family(value) not in self._families:
            raise ValueError(
                f"it was fitted with levels such as {self._levels[0]!r:.60}, but holds "
                f"{family(value)}, such as {label!r:.60}. Levels are matched by label, "
                "never by code."
            )
        self._refuse_rounded([value])
        if isinstance(value, int) and not self._has_long_integers:
            # Any level this long is a float, which is what a gap makes of integers.
            value = float(value) if abs(value) <= sys.float_info.max else value
        if matches := self._by_meaning.get(value):
            return matches
        # Either the level or the label may have been rounded to float32.
        single = narrowed(value)
        if single == value:
            return self._by_narrowed.get(value, [])
        return self._by_meaning.get(single, [])

    def _refuse_rounded(self, labels: list[Any]) -> None:
        for label in labels:
            is_rounded = (
                type(label) is float and FLOAT64_INTEGERS <= abs(label) < math.inf
            )
            if is_rounded and self._has_long_integers:
                raise ValueError(
                    f"its levels have more digits than a float such as {label!r} "
                    "holds. Give them as integers or text."
                )

    @cached_property
    def _is_text(self) -> bool:
        return set(map(type, self._levels)) == {str}

    @cached_property
    def _meanings(self) -> list[Any]:
        return [as_datetime(meaning(level)) for level in self._levels]

    @cached_property
    def _families(self) -> set[str]:
        values = [*self._meanings, *self._placeholders]
        return {family(value) for value in values if value == value}

    @cached_property
    def _has_long_integers(self) -> bool:
        return any(map(_is_long_integer, self._meanings))

    @cached_property
    def _is_exported_as_text(self) -> bool:
        """Whether the levels are numbers, and SQL and ONNX match their digits."""
        examples = self._levels + self._placeholders
        return not self._is_text and any(map(_is_long_integer, examples))

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self._levels)

    @cached_property
    def _by_meaning(self) -> dict[Any, list[int]]:
        return grouped(self._meanings)

    @cached_property
    def _by_narrowed(self) -> dict[Any, list[int]]:
        return grouped(map(narrowed, self._meanings))


def _is_long_integer(value: Any) -> bool:
    return type(value) is int and abs(value) >= FLOAT64_INTEGERS


def _refuse_respelled(text: str, level: Any) -> None:
    """Refuse text that means a level, but in which an export would not find it."""
    digits = str(level)
    if text != digits and not Spellings([digits]).fitting(text):
        raise ValueError(
            f"its levels include integers beyond 2**53, so text must have the same "
            f"digits as a level. Write {text!r:.80} as {digits!r}, or give integers."
        )


def narrowed(value: Any) -> Any:
    """Round a fraction to float32, unless that would make it whole. Keep all else."""
    if not isinstance(value, float) or value.is_integer():
        return value
    single = float(np.float32(value))
    return value if single.is_integer() else single
