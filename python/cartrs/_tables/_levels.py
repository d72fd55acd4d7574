"""Finding labels among a column's levels, even if they have changed type or spacing."""

import math
import unicodedata
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from cartrs._table import Floats
from cartrs._tables._labels import (
    FLOAT32_INTEGERS,
    FLOAT64_INTEGERS,
    as_datetime,
    family,
)
from cartrs._tables._text import meaning

# Editors and phones curl these as they are typed.
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class LevelIndex:
    """Lookups into one column's levels, each built when it is first needed."""

    def __init__(self, levels: tuple[Any, ...]) -> None:
        self._levels = levels
        self._exact: dict[Any, float] = dict(
            zip(levels, range(len(levels)), strict=True)
        )
        self._exact[None] = math.nan

    def positions(self, labels: list[Any]) -> Floats:
        """Find plain labels, with NaN for one that is missing or unseen."""
        if float in map(type, labels):
            self._refuse_rounded(labels)
        found = list(map(self._exact.get, labels))
        if None in found and self._levels:
            found = [
                self._respelled(label) if position is None else position
                for label, position in zip(labels, found, strict=True)
            ]
        is_narrow = len(self._levels) <= FLOAT32_INTEGERS
        return np.array(found, np.float32 if is_narrow else np.float64)

    def _respelled(self, label: Any) -> float:
        if self._is_text and isinstance(label, str):
            # Text is never reinterpreted against text: "07" is not "7".
            matches = self._by_appearance.get(_appearance(label), [])
        else:
            matches = self._same_in_meaning(label)
        if len(matches) > 1:
            first, second, *_ = (self._levels[position] for position in matches)
            raise ValueError(
                f"{label!r} could be the level {first!r} or {second!r}. Give the "
                "labels as they were in fitting."
            )
        return matches[0] if matches else math.nan

    def _same_in_meaning(self, label: Any) -> list[int]:
        value = as_datetime(meaning(label))
        if family(value) not in self._families:
            raise ValueError(
                f"it was fitted with levels such as {self._levels[0]!r:.60}, but holds "
                f"{family(value)}, such as {label!r:.60}. Levels are matched by label, "
                "never by code."
            )
        if matches := self._by_meaning.get(value):
            return matches
        # One side may have passed through float32.
        narrowed = _narrowed(value)
        if narrowed == value:
            return self._by_narrowed.get(value, [])
        return self._by_meaning.get(narrowed, [])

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
        return {family(value) for value in self._meanings if value == value}

    @cached_property
    def _has_long_integers(self) -> bool:
        return any(
            type(v) is int and abs(v) >= FLOAT64_INTEGERS for v in self._meanings
        )

    @cached_property
    def _by_appearance(self) -> dict[Any, list[int]]:
        return _grouped(map(_appearance, self._levels))

    @cached_property
    def _by_meaning(self) -> dict[Any, list[int]]:
        return _grouped(self._meanings)

    @cached_property
    def _by_narrowed(self) -> dict[Any, list[int]]:
        return _grouped(map(_narrowed, self._meanings))


def describe_look_alikes(labels: Collection[Any]) -> str | None:
    """Name two texts among distinct labels that a reader could not tell apart."""
    texts = [str(label) for label in labels if isinstance(label, str)]
    joined = "".join(texts)
    if not joined or (joined.isascii() and joined.split() == [joined]):
        return None
    first, *others = max(_grouped(map(_appearance, texts)).values(), key=len)
    if not others:
        return None
    return (
        f"{texts[first]!a:.80} and {texts[others[0]]!a:.80}, which differ only in "
        "spacing, quotation marks or Unicode form. Spell them alike if they mean the "
        "same."
    )


def _appearance(text: str) -> str:
    spaced = " ".join(text.split())
    if spaced.isascii():
        return spaced
    return unicodedata.normalize("NFC", spaced).translate(_STRAIGHT_QUOTES)


def _grouped(keys: Iterable[Any]) -> dict[Any, list[int]]:
    positions: dict[Any, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return positions


def _narrowed(value: Any) -> Any:
    """Round a fraction to float32, unless that would make it whole. Keep all else."""
    if not isinstance(value, float) or value.is_integer():
        return value
    narrowed = float(np.float32(value))
    return value if narrowed.is_integer() else narrowed
