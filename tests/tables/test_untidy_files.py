"""What a careless read of a file leaves is refused, and never fitted as it is."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

from cartrs import DecisionTreeClassifier
from frames import each_length, learn

LINES = ["size,wood,sold", "1.5,oak,yes", "2.5,ash,no", "4,elm,yes"]

each_reader = pytest.mark.parametrize(
    "read_csv", [pd.read_csv, pl.read_csv, pyarrow.csv.read_csv]
)


def file_of(lines):
    return io.BytesIO("\n".join([*lines, ""]).encode())


@each_reader
@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_a_file_read_with_the_wrong_separator(read_csv, separator):
    lines = [line.replace(",", separator) for line in LINES]
    table = read_csv(file_of(lines))
    with pytest.raises(ValueError, match="Read the file with that separator") as error:
        learn(table)
    assert repr(separator) in str(error.value)
    assert learn(table, [0])[0].levels == tuple(lines[1:])


@pytest.mark.parametrize(
    "columns",
    [
        {"City, state": ["Austin, TX", "Boise, ID"]},
        {"yes|no": ["no", "yes"]},
        {"tags": ["a;b", "b;c"]},
        {"a;b": ["a;b", "b;c"], "other": [1, 2]},
    ],
)
def test_separators_that_are_part_of_the_labels(columns):
    assert learn(pd.DataFrame(columns))[0].kind == "levels"


@each_reader
@each_length
def test_an_empty_row_does_not_become_a_class(read_csv, repeats):
    table = read_csv(file_of([*LINES, *LINES[1:] * repeats, ",,", LINES[1]]))
    with pytest.raises(ValueError, match=r"y contains .*missing value\. Drop"):
        DecisionTreeClassifier().fit(table, table["sold"])


@pytest.mark.parametrize("y", [["a", np.nan], (["a", "b"], [np.nan, "c"])])
def test_nan_in_a_list_of_text_is_not_a_class(y):
    with pytest.raises(ValueError, match="y contains NaN"):
        DecisionTreeClassifier().fit([[0], [1]], y)


def test_the_text_nan_is_a_class():
    tree = DecisionTreeClassifier().fit([[0], [1]], ["a", "nan"])
    assert tree.classes_.tolist() == ["a", "nan"]


@pytest.mark.parametrize("y", [["no", "no "], ["won't", "won\u2019t"]])
def test_classes_that_look_alike_are_pointed_out(y):
    with pytest.warns(UserWarning, match="y has the classes .* differ only"):
        assert DecisionTreeClassifier().fit([[0], [1]], y).classes_.tolist() == y


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
def test_nulls_in_a_chunked_dictionary(name):
    gappy = pa.chunked_array([pa.array([1, None, 2, 1]).dictionary_encode()])
    arguments = {"X": np.eye(4), "y": [0, 0, 1, 1], name: gappy}
    with pytest.raises(ValueError, match=f"{name} contains NaN or another missing"):
        DecisionTreeClassifier(ccp_alpha="cv").fit(**arguments)
