"""Dates in other forms than ISO are read if they are unambiguous, or else refused."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from cartrs import DecisionTreeClassifier
from cartrs._model._schema import Column
from frames import arrow, each_form, frame, learn, reread

DAYS = [date(2022, 1, 1) + timedelta(days) for days in range(400)]
STYLES = [
    *("%d%b%Y", "%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%d. %B %Y", "%b %d, %Y"),
    *("%B %d %Y", "%A, %B %d, %Y", "%a %d %b %Y", "%Y/%m/%d", "%Y.%m.%d", "%Y-%b-%d"),
]


@each_form
def test_dates_as_sas_writes_them(form):
    X = form(arrow([day.strftime("%d%b%Y") for day in DAYS]))
    y = np.arange(400) >= 200
    tree = DecisionTreeClassifier().fit(X, y)
    assert (tree.get_n_leaves(), tree.score(X, y)) == (2, 1)
    assert tree.predict(frame(DAYS[199:201])).tolist() == [False, True]


@given(
    st.datetimes(datetime(1000, 1, 1)),
    st.sampled_from(STYLES),
    st.sampled_from(["", " %H:%M:%S", ":%H:%M:%S", ", %I:%M:%S %p"]),
    st.sampled_from([str, str.upper, str.lower]),
)
def test_a_spelling_is_the_date_itself(moment, style, clock, case):
    value = moment.replace(microsecond=0) if clock else moment.date()
    text, clean = frame([case(value.strftime(style + clock))]), frame([value], object)
    column, expected = learn(clean)
    assert learn(text)[0] == column
    assert_array_equal(reread(clean, text), expected)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("1st Sept. 2022", "2022-09-01"),
        ("March 3rd, 2022", "2022-03-03"),
        ("Mar 2022", "2022-03-01"),
        ("2022/1/5", "2022-01-05"),
        ("2022年1月5日", "2022-01-05"),
        ("2022-01-05 9:30", "2022-01-05 09:30"),
        ("5 Jan 2022 12:05 am", "2022-01-05 00:05"),
        ("Wed, 05 Jan 2022 10:00:00 GMT", "2022-01-05T10:00Z"),
        ("05/Jan/2022:10:00:00 +0100", "2022-01-05T09:00Z"),
    ],
)
def test_other_spellings(text, iso):
    assert learn(frame([text]))[0] == learn(frame([iso]))[0]
    assert_array_equal(learn(frame([text]))[1], learn(frame([iso]))[1])


@pytest.mark.parametrize(
    "style",
    [
        *("%d-%b-%y", "%d%b%y", "%d%b%y:00:00:00", "%b %d, %y", "%a %m/%d/%Y"),
        *("%dOKT%Y", "%d de octubre de %Y", "%d %b %Y 10:00 EST"),
    ],
)
def test_ambiguous_or_foreign_dates_are_refused_by_name(style):
    texts = [day.strftime(style).upper().replace("DE ", "de ") for day in DAYS]
    with pytest.raises(ValueError, match=r"Column 'x': .*not in ISO form"):
        learn(frame(texts))


def test_an_impossible_date_is_named():
    with pytest.raises(ValueError, match="'31Feb2022' is not"):
        learn(frame([day.strftime("%d%b%Y") for day in DAYS] + ["31Feb2022"]))


@pytest.mark.parametrize("texts", [["April", "May"], ["2022-23"], ["12ABC34"]])
def test_text_that_is_no_date(texts):
    assert learn(frame(texts))[0] == Column("levels", tuple(texts))
