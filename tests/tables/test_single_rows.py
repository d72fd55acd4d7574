"""One row of a frame is read by another route than several, to the same floats."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from cartrs._model._schema import learn_schema
from frames import arrow, each_form, frame, reread

COLUMNS = {
    "float32": pa.array([0.1, None, np.inf], pa.float32()),
    "long": pa.array([2**53 + 1, -(2**62), 3]),
    "unsigned": pa.array([2**64 - 1, 0, None], pa.uint64()),
    "boolean": pa.array([True, False, None]),
    "text": pa.array(["oak", " ", None]),
    "digits": pa.array(["1.5", "2", None]),
    "category": pa.array([7, None, 9]).dictionary_encode(),
    "decimal": pa.array([Decimal("0.1"), None, Decimal(2)]),
    "date": pa.array([date(2020, 1, 1), None, date(1960, 5, 5)]),
    "nanoseconds": pa.array([1, 2, None], pa.timestamp("ns")),
}


def as_matrix(table):
    return np.column_stack(table) if isinstance(table, list) else table


@each_form
@pytest.mark.parametrize("declared", ["from_dtype", ["x"]], ids=["typed", "listed"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_row_alone_reads_as_it_does_among_others(form, declared, kind):
    table = pa.table({"x": COLUMNS[kind], "n": [1, 2, 3]})
    _, schema = learn_schema(form(table), declared)
    X = form(table.select(["n", "x"]))
    for row in range(len(table)):
        among = as_matrix(schema.read(X))[row]
        assert_array_equal(as_matrix(schema.read(X[row : row + 1])), [among])


@each_form
@pytest.mark.parametrize(
    ("fitted", "given", "cause"),
    [
        ([True, False], 2, "fitted with booleans"),
        ([1.5, 2.5], "oak", "fitted with numbers"),
        ([1.5, 2.5], date(2020, 1, 1), "fitted with numbers"),
        ([date(2020, 1, 1)], True, "fitted with dates"),
        (["oak", "elm"], 1, "matched by label"),
    ],
)
def test_a_wrong_value_alone_is_refused_by_column(form, fitted, given, cause):
    with pytest.raises(ValueError, match=f"Column 'x'.*{cause}"):
        reread(arrow(fitted), form(arrow([given])))


def test_a_number_too_large_for_a_float_is_refused_by_column():
    with pytest.raises(ValueError, match="Column 'x'"):
        reread(frame([1.0]), frame([10**400], object))


def test_values_that_a_library_cannot_list_are_read_by_column():
    views = arrow([None], pa.string_view()).to_pandas(types_mapper=pd.ArrowDtype)
    assert_array_equal(reread(frame([1.0]), views), [np.nan])
    remote = arrow([10**18], pa.timestamp("ms"))
    unzoned = arrow([1], pa.timestamp("s", "Mars/Base"))
    with pytest.raises(ValueError, match=r"Column 'x'.*holds datetimes with a zone"):
        reread(frame([1.0]), unzoned.to_pandas(types_mapper=pd.ArrowDtype))
    for X in [remote, pl.from_arrow(remote)]:
        with pytest.raises(ValueError, match=r"Column 'x'.*holds dates"):
            reread(frame([1.0]), X)


def test_an_array_is_no_label():
    with pytest.raises(TypeError, match="Column 'x'"):
        reread(frame(["oak"]), arrow([[1]]).to_pandas())


def test_a_missing_integer_category_beside_integers_is_missing():
    _, schema = learn_schema(pd.DataFrame({"x": [1], "n": [2]}), "from_dtype")
    row = pd.DataFrame({"x": pd.Categorical([None], [1]), "n": [2]})
    assert_array_equal(as_matrix(schema.read(row)), [[np.nan, 2]])
