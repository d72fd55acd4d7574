"""Quantities that are read as labels draw one warning, and true labels draw none."""

import numpy as np
import pandas as pd
import pytest

from cartrs import DecisionTreeRegressor


def fit(labels, **options):
    X = pd.DataFrame({"size": labels})
    return DecisionTreeRegressor(**options).fit(X, np.arange(len(X)))


@pytest.mark.parametrize(
    "form", ["{}.5 kg", "{}kg", " {} m²", "{},5 °C", "{} km/h", "{} sq ft", "EUR {}.20"]
)
@pytest.mark.parametrize("repeats", [1, 12])
@pytest.mark.parametrize("min_level_count", ["auto", 1])
def test_numbers_with_units_are_named_even_if_used(form, repeats, min_level_count):
    labels = np.repeat([*map(form.format, range(100)), "n/a"], repeats)
    with pytest.warns(UserWarning, match="'size' holds numbers with units") as caught:
        fit(labels, min_level_count=min_level_count)
    assert len(caught) == 1
    assert repr(form.format(0)) in str(caught[0].message)


@pytest.mark.parametrize(
    "labels",
    [
        [f"State {n}" for n in range(50)],
        [f"SKU{n}" for n in range(50)],
        [f"{row}{seat}" for row in range(1, 26) for seat in "AB"],
        [f"{n} {street} St" for n in range(10) for street in "VWXYZ"],
        [f"{n}-{n + 4}" for n in range(0, 100, 5)],
        [f"{n} mg" for n in range(12)],
        pd.Categorical([f"{n} mg" for n in range(50)], ordered=True),
    ],
)
def test_labels_pass_in_silence(labels):
    assert fit(labels).get_n_leaves() == len(labels)


def test_a_gap_does_not_hide_an_ignored_column():
    heights = [f"{feet}ft {inches}in" for feet in range(9) for inches in range(12)]
    with pytest.warns(UserWarning, match="'size' was ignored, apart from.*'0ft 0in'"):
        assert fit([*heights, None]).get_n_leaves() == 2


def test_a_column_of_mostly_gaps_is_not_ignored():
    cabins = [f"C{n}" for n in range(100)]
    assert fit(cabins + [None] * 400).get_n_leaves() == 2
