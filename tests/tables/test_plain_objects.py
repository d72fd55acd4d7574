"""Objects that are plainly numbers take a short cut, which must change no result."""

from decimal import Decimal
from enum import Enum
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from cartrs import _core
from cartrs._model._schema import learn_schema


class Size(int, Enum):
    LARGE = 7


PLAIN = [
    *(1.5, -np.inf, np.nan, None, 1, 2**53 + 1, 2**64, True, np.False_),
    *(np.float32(0.1), np.uint64(2**63 + 1), Decimal("0.25"), Decimal("NaN")),
    *("", "0", "-3e2", ".5", "Infinity"),
]
OTHERS = ["007", "nan", "1_0", " 2", "n/a", "a", "\ud800", 10**400, 1j, Size.LARGE]
FORMS = {
    "array": lambda objects: objects,
    "by column": np.asfortranarray,
    "reversed": lambda objects: objects[::-1, ::-1],
    "masked": lambda objects: np.ma.array(objects, mask=np.eye(*objects.shape)),
    "unaligned": lambda objects: np.rec.fromarrays(
        [np.zeros(objects.shape, "u1"), objects]
    )["f1"],
    "lists": np.ndarray.tolist,
    "tuples": lambda objects: list(map(tuple, objects)),
    "pandas": lambda objects: pd.DataFrame(objects, dtype=object),
}


def outcome(read, X):
    try:
        table, *schema = read(X)
    except (TypeError, ValueError) as error:
        return repr(error)
    columns = table if isinstance(table, list) else table.T
    return repr(np.array(columns, float).tolist()), schema


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    "read",
    [
        lambda X: learn_schema(X, "from_dtype"),
        learn_schema([[0.5, 0.5]], None)[1].read_with_order,
        learn_schema(np.array([[0.5, True]], object), None)[1].read_with_order,
    ],
    ids=["fit", "numbers", "booleans"],
)
def test_each_pair_of_values_is_read_as_it_is_the_long_way(form, read, monkeypatch):
    pairs = product(PLAIN, PLAIN + OTHERS)
    tables = [form(np.array([[2.5, a], [3, b]], object)) for a, b in pairs]
    found = [outcome(read, X) for X in tables]
    monkeypatch.setattr(_core, "read_objects", lambda rows: None)
    assert found == [outcome(read, X) for X in tables]


@pytest.mark.parametrize("form", ["array", "by column", "lists", "tuples"])
def test_plain_values_take_the_short_cut(form):
    floats, _ = _core.read_objects(FORMS[form](np.array([PLAIN, PLAIN], object)))
    expected = [np.nan if value in (None, "") else float(value) for value in PLAIN]
    assert_array_equal(floats, [expected, expected])


@pytest.mark.parametrize("form", ["array", "reversed", "pandas"])
def test_the_cells_that_a_ufunc_skipped_are_missing(form):
    objects = np.array([[1.0, 2.0], [3.0, None]], object)
    # NumPy leaves a null pointer there, which it shows as None.
    skipped = np.multiply(objects, 1, where=np.not_equal(objects, None), out=None)
    read = learn_schema([[0.5, 0.5]], None)[1].read_with_order
    assert outcome(read, FORMS[form](skipped)) == outcome(read, FORMS[form](objects))


@pytest.mark.parametrize("rows", [[[1, 2], [3]], [[1, 2], [3, 4, 5]], [[1, 2], "34"]])
def test_ragged_lists_are_refused(rows):
    with pytest.raises(ValueError, match="inhomogeneous"):
        learn_schema([[0.5, 0.5]], None)[1].read(rows)


@pytest.mark.parametrize("dtype", [int, float, object, str])
def test_an_array_names_the_boolean_column_that_holds_more(dtype):
    _, schema = learn_schema(np.array([[False, True]], object), None)
    assert_array_equal(schema.read(np.array([[0, 1], [1, 1]], dtype)), [[0, 1], [1, 1]])
    with pytest.raises(ValueError, match=r"Column 1: .* booleans, but holds 2"):
        schema.read(np.array([[0, 1], [1, 2]], dtype))


@pytest.mark.parametrize("order", "CF")
def test_an_array_of_times_keeps_each_value_in_its_place(order):
    ticks = np.arange(6).reshape(3, 2)
    times = ticks.astype("M8[us]", order)
    assert_array_equal(learn_schema(times, None)[1].read(times), ticks)
