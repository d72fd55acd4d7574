"""A schema survives strict JSON exactly, and a damaged one is refused."""

import json
from datetime import UTC
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from cartrs._model._schema import Column, Schema, learn_schema
from cartrs._model._storage._labels import label_from_state, label_to_state
from cartrs._model._storage._schema import read_schema, write_schema

SCHEMA = Schema(
    ("n", "kind", "size", "at"),
    (
        Column(),
        Column("levels", (-np.inf, 0.5, 2**70)),
        Column("ordered", ("small", "large")),
        Column("datetime", zone="Europe/Paris", origin=10**15),
    ),
)


def through_json(state):
    return json.loads(json.dumps(state, allow_nan=False))


@given(
    st.text()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.decimals(allow_nan=False)
    | st.binary()
    | st.dates()
    | st.datetimes(timezones=st.sampled_from([None, UTC]))
    | st.times()
    | st.timedeltas()
)
def test_labels_keep_their_type_and_value(label):
    restored = label_from_state(through_json(label_to_state(label)))
    assert (type(restored), restored) == (type(label), label)


def test_a_schema_round_trips():
    assert read_schema(through_json(write_schema(SCHEMA))) == SCHEMA


@pytest.mark.parametrize("dtype", ["?", "i1", ">f8", "g", "O", "U", "S", "T", "m8[s]"])
def test_every_array_dtype_round_trips(dtype):
    _, schema = learn_schema(np.ones((1, 1), int).astype(dtype), None)
    assert np.dtype(schema.array_dtype).kind == np.dtype(dtype.replace("T", "U")).kind
    assert read_schema(through_json(write_schema(schema))) == schema


def test_a_wide_table_of_numbers_has_a_small_state():
    _, schema = learn_schema(sparse.csr_array((1, 10**6), dtype="f4"), "from_dtype")
    assert (schema.array_dtype, schema.n_levels) == ("float32", [])
    assert len(json.dumps(write_schema(schema))) < 100


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["extra"], 1),
        (["n_features"], 3),
        (["n_features"], 4.0),
        (["names", 0], "kind"),
        (["names", 0], []),
        (["array_dtype"], "f8,f8"),
        (["array_dtype"], []),
        (["columns"], {}),
        (["columns", 0], None),
        (["columns", 0, "feature"], 2),
        (["columns", 2, "feature"], 4),
        (["columns", 0, "kind"], []),
        (["columns", 0, "zone"], "UTC"),
        (["columns", 0, "levels"], "ab"),
        (["columns", 0, "levels", 0], 0.5),
        (["columns", 0, "levels", 0], None),
        (["columns", 0, "levels", 0], "text beside numbers"),
        (["columns", 0, "levels", 0], {"float": "nan"}),
        (["columns", 0, "levels", 0], {"decimal": "sNaN"}),
        (["columns", 0, "levels", 0], {"date": "soon"}),
        (["columns", 0, "levels", 0], {"int": 1}),
        (["columns", 2, "zone"], 1),
        (["columns", 2, "origin"], 0.5),
    ],
    ids=str,
)
def test_a_damaged_state_is_refused(path, value):
    state = write_schema(SCHEMA)
    reduce(getitem, path[:-1], state)[path[-1]] = value
    with pytest.raises(ValueError, match=r"schema|saved label"):
        read_schema(state)
