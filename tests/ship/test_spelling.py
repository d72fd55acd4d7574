"""Text finds its level in any spelling, by a rule that an export can follow."""

import re
import sys
import unicodedata

import pandas as pd
import pytest
from hypothesis import given

from cartrs import DecisionTreeRegressor
from cartrs._data._spelling import Spellings, fold, replacements, tidy
from respelling import levels_and_values


def fit(levels):
    tree = DecisionTreeRegressor(min_level_count=1)
    return tree.fit(pd.DataFrame({"x": levels}), range(len(levels)))


def predict(tree, values):
    return tree.predict(pd.DataFrame({"x": values})).tolist()


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("change", [str, str.upper, str.lower, "\t{} ".format])
def test_another_spelling_finds_the_level(change, form):
    levels = [
        "Oslo",
        "Gießen",
        "İzmir",
        "Iğd\u0131r",
        "Άργος",
        "Huế",
        "서울",
        "a\u0301\u0316",
    ]
    values = [unicodedata.normalize(form, change(level)) for level in levels]
    tree = fit(levels)
    assert predict(tree, values) == list(range(len(levels)))
    assert [predict(tree, [value])[0] for value in values] == list(range(len(levels)))


@pytest.mark.parametrize("ordered", [True, False])
def test_intervals_with_whole_and_float_edges_are_the_same(ordered):
    whole, floats = (
        pd.cut([5, 30, 70], edges) for edges in ([0, 18, 65, 99], [0.0, 18.0, 65.0, 99])
    )
    if not ordered:
        whole, floats = whole.as_unordered(), floats.as_unordered()
    assert predict(fit(whole), floats) == predict(fit(floats), whole) == [0, 1, 2]


def test_the_closest_spelling_tells_twins_apart():
    with pytest.warns(UserWarning, match="'Oslo' and 'oslo', which differ only in let"):
        tree = fit(["Oslo", "Lima", "Lima", "oslo"])
    assert predict(tree, ["Oslo", "oslo", " Oslo", "oslo "]) == [0, 3, 0, 3]
    with pytest.warns(UserWarning, match="'OSLO' could be the level 'Oslo' or 'oslo'"):
        doubtful, unseen = predict(tree, ["OSLO", "Rome"])
    assert doubtful == unseen


def test_every_character_that_changes_is_listed_and_changes_once():
    assigned = [
        character
        for character in map(chr, range(sys.maxunicode + 1))
        if unicodedata.category(character) not in ("Cn", "Co", "Cs")
    ]
    for simplify in (tidy, fold):
        changes = {c: simplify(c) or " " for c in assigned if simplify(c) != c}
        del changes[" "]
        keys = set(changes.values())
        assert replacements(keys, keep_case=simplify is tidy) == changes
        assert changes.keys().isdisjoint("".join(keys))


def replaced(text, keys, keep_case):
    for character, simple in replacements(keys, keep_case=keep_case).items():
        text = text.replace(character, simple)
    return re.sub(" +", " ", text).strip(" ")


@given(levels_and_values())
def test_the_tables_for_exports_are_the_rule(case):
    levels, values = case
    spellings = Spellings(levels)
    exact, tidied, folded = spellings.keys()
    for text in values[:-1:7]:
        found = [
            exact.get(text),
            tidied.get(replaced(text, tidied, keep_case=True)),
            folded.get(replaced(text, folded, keep_case=False)),
        ]
        fits = [levels.index(text)] if text in levels else spellings.fitting(text)
        first = [position for position in found if position is not None][:1]
        assert first == (fits if len(fits) == 1 else [])
