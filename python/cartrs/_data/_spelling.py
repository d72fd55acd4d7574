"""The one rule by which `predict`, SQL and ONNX match text to a column's levels.

Text is tried as it is, then tidied, and then folded. The first of these that fits
exactly one level decides. If none does, the text is an unseen level.

Tidying and folding both replace each character, whatever its neighbours, and then
squeeze the spaces. So an export follows them exactly by listing `replacements`, and
depends on no other system's idea of letter case or of Unicode.
"""

import re
import sys
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from string import ascii_lowercase
from typing import Any, NamedTuple

from cartrs._caching import cached_property

# Editors and phones curl these as they are typed.
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0)?")
_INTERVAL = re.compile(r"([(\[])([^ ,]+), ([^ ,]+)([)\]])")


def tidy(text: str) -> str:
    """Decompose accents, straighten quotes, trim, and leave one space in each gap."""
    if not text.isascii():
        text = "".join(map(_tidy_character, text))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Tidy text, and put it in one letter case."""
    text = text.lower() if text.isascii() else "".join(map(_fold_character, text))
    return " ".join(text.split())


@cache
def _tidy_character(character: str) -> str:
    if character.isspace():
        return " "
    return unicodedata.normalize("NFD", character).translate(_STRAIGHT_QUOTES)


@cache
def _fold_character(character: str) -> str:
    # By way of capitals, so that a dotless i meets the I that it becomes.
    return "".join(map(_tidy_character, _tidy_character(character).upper().casefold()))


class Keys(NamedTuple):
    """The rule as three tables of levels' positions, to try in this order.

    `exact` and `tidied` are empty unless some levels differ only in spelling.
    """

    exact: dict[str, int]
    tidied: dict[str, int]
    folded: dict[str, int]


class Spellings:
    """The texts that stand for each of a column's levels."""

    def __init__(self, levels: Sequence[str]) -> None:
        self._levels = levels

    def fitting(self, text: str) -> list[int]:
        """List the levels that fit a text which is not itself a level."""
        closest = self._by_tidied.get(tidy(text), [])
        return closest if len(closest) == 1 else self._by_folded.get(fold(text), [])

    def keys(self) -> Keys:
        """Tabulate the rule, leaving out whatever a later table would also find."""
        folded = _unshared(self._by_folded)
        tidied = {
            key: position
            for key, position in _unshared(self._by_tidied).items()
            if folded.get(fold(key)) != position
        }
        exact = {
            level: position
            for position, level in enumerate(self._levels)
            if self.fitting(level) != [position]
        }
        return Keys(exact, tidied, folded)

    @cached_property
    def _by_tidied(self) -> dict[str, list[int]]:
        return self._by(tidy)

    @cached_property
    def _by_folded(self) -> dict[str, list[int]]:
        return self._by(fold)

    def _by(self, simplify: Callable[[str], str]) -> dict[str, list[int]]:
        """Group levels by spelling. A level's own overrides another's `variants`."""
        by_variant: dict[str, list[int]] = {}
        for position, level in enumerate(self._levels):
            for key in dict.fromkeys(map(simplify, variants(level))):
                by_variant.setdefault(key, []).append(position)
        return by_variant | grouped(map(simplify, self._levels))


def find_look_alikes(labels: Iterable[str], levels: Sequence[str]) -> list[int]:
    """Find the positions of the levels that share a spelling with any of `labels`."""
    keys = {fold(text) for label in labels for text in [label, *variants(label)]}
    return [
        position
        for position, level in enumerate(levels)
        # ASCII variants are mutual, so `keys` already covers an ASCII level's.
        if fold(level) in keys
        or not (level.isascii() or keys.isdisjoint(map(fold, variants(level))))
    ]


def variants(level: str) -> list[str]:
    """List the ways to write a level that folding alone may not bring together."""
    if not level.isascii():  # Normal forms also put stacked accents in order.
        return [
            unicodedata.normalize("NFC", level),
            unicodedata.normalize("NFD", level),
        ]
    text = level.strip()
    if interval := _INTERVAL.fullmatch(text):
        opening, low, high, closing = interval.groups()
        return [
            f"{opening}{start}, {end}{closing}"
            for start in _as_integer_and_float(low) or [low]
            for end in _as_integer_and_float(high) or [high]
        ]
    return _as_integer_and_float(text)


def _as_integer_and_float(text: str) -> list[str]:
    whole = _WHOLE_NUMBER.fullmatch(text)
    return [whole[1], f"{whole[1]}.0"] if whole else []


def replacements(keys: Iterable[str], *, keep_case: bool = False) -> dict[str, str]:
    """Map each character that may be part of a spelling of a key to what it becomes.

    Make these replacements in any order, trim the spaces and squeeze each run of them
    to one. A text then equals a key exactly if `fold`, or with `keep_case` `tidy`,
    would make it so.
    """
    simplify = _tidy_character if keep_case else _fold_character
    joined = " ".join(keys) + " "
    alphabet = set(joined)
    return {
        character: simple
        for character in _changing_characters()
        if (simple := simplify(character)) != character
        and alphabet.issuperset(simple)
        and simple in joined
    }


@cache
def _changing_characters() -> str:
    """List every character that folding changes, among some that it does not."""
    starts = range(0, sys.maxunicode, 128)
    blocks = ("".join(map(chr, range(start, start + 128))) for start in starts)
    return "".join(
        block
        for block in blocks
        if block.split() != [block]
        or unicodedata.normalize("NFD", block).upper().casefold() != block
    )


def describe_look_alikes(
    labels: Collection[Any], *, keep_case: bool = False
) -> str | None:
    """Name two texts among distinct labels that differ only in spelling."""
    texts = [str(label) for label in labels if isinstance(label, str)]
    joined = "".join(texts)
    simplify: Callable[[str], str] = tidy if keep_case else fold
    if joined.isascii() and joined.split() == [joined]:  # Such as a million codes.
        in_both_cases = (c in joined and c.upper() in joined for c in ascii_lowercase)
        if keep_case or not any(in_both_cases):
            return None
        simplify = str.lower
    if len(set(map(simplify, texts))) == len(texts):
        return None
    first, second, *_ = max(grouped(map(simplify, texts)).values(), key=len)
    return (
        f"{texts[first]!a:.80} and {texts[second]!a:.80}, which differ only in "
        f"{'' if keep_case else 'letter case, '}spacing, quotation marks or Unicode "
        "form. Spell them alike if they mean the same."
    )


def grouped(keys: Iterable[Any]) -> dict[Any, list[int]]:
    """List the positions at which each key stands."""
    positions: dict[Any, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return positions


def _unshared(groups: dict[str, list[int]]) -> dict[str, int]:
    return {key: first for key, (first, *others) in groups.items() if not others}
