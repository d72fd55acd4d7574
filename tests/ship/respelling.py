"""Levels, and other ways to write them, on which `predict` and every export agree."""

import unicodedata
from functools import partial

from hypothesis import strategies as st

# Letters whose other case is longer, depends on their neighbours, or is shared.
_LETTERS = [
    *"abAiIksSéÉßẞ\u017fİ\u0131Σ\u03c3ςᾳǅﬁåÅ",
    "\N{KELVIN SIGN}",
    "\N{ANGSTROM SIGN}",
]
# Accents that stack in and out of order, and a syllable that decomposes.
_ACCENTED = ["e\u0301", "ệ", "a\u0301\u0316", "a\u0316\u0301", "ǰ", "한", "木"]
_MARKS = [*"'\"\u2019\u201c.*\\%_(|[$", " ", "  ", "\t", "\xa0"]
_NUMERALS = ["1", "1.0", "2", "-3.0", "07", "2.5", "(0, 18]", "(18.0, 65.5]"]

_CHANGES = [
    str.upper,
    str.lower,
    str.title,
    str.swapcase,
    partial(unicodedata.normalize, "NFC"),
    partial(unicodedata.normalize, "NFD"),
    " {}".format,
    "{}  ".format,
    "\u3000{}\r\n".format,
    lambda text: text.replace(" ", " \xa0"),
    lambda text: text.replace("'", "\u2018").replace('"', "\u201d"),
]
# These may make another label of it.
_SLIPS = [
    "{}.0".format,
    "{}\u0301".format,
    "s{}".format,
    lambda text: text[:-1],
    lambda text: text.replace(" ", ""),
    lambda text: text.replace(".0", ""),
    lambda text: text.replace(",", ".0,"),
    lambda text: unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode(),
]

_pieces = st.lists(st.sampled_from(_LETTERS + _ACCENTED + _MARKS), max_size=4)
words = _pieces.map("".join).filter(str.strip)


@st.composite
def respelled(draw, text, changes=_CHANGES):
    """Draw the same label in another case, spacing or Unicode form."""
    for change in draw(st.lists(st.sampled_from(changes), min_size=1, max_size=3)):
        text = change(text)
    return text


@st.composite
def levels_and_values(draw):
    """Draw levels, some of which may be twins, and values that are or resemble them.

    Fitting and predicting warn of the twins, which `TWIN_WARNINGS` filters out.
    """
    levels = draw(st.lists(words | st.sampled_from(_NUMERALS), min_size=1, max_size=5))
    twins = st.sampled_from(levels).flatmap(respelled)
    levels = sorted({"word", *levels, *draw(st.lists(twins, max_size=2))})
    values = [change(level) for level in levels for change in _CHANGES + _SLIPS]
    values += [draw(respelled(level, _CHANGES + _SLIPS)) for level in levels]
    return levels, [*dict.fromkeys(levels + values), None]


TWIN_WARNINGS = "ignore:.*(differ only in|could be the level)"
