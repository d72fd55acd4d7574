"""One column in every library, and what a schema makes of it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cartrs._data._cells import FEW_ROWS
from cartrs._model._schema import Schema, learn_schema

nan = np.nan


def as_objects(table):
    columns = table.to_pydict().items()
    return pd.DataFrame({name: pd.Series(each, dtype=object) for name, each in columns})


def in_chunks(table):
    pieces = [table.slice(0, 1), table.slice(1, 0), table.slice(1), table.slice(0, 0)]
    return pa.concat_tables(pieces)


FORMS = {
    "arrow": lambda table: table,
    "chunks": in_chunks,
    "batch": lambda table: table.combine_chunks().to_batches()[0],
    "polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(),
    "pandas-arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "objects": as_objects,
}

each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
# Short columns are listed, and longer ones are factorised.
each_length = pytest.mark.parametrize("repeats", [1, FEW_ROWS + 1])


def arrow(values, dtype=None):
    return pa.table({"x": pa.array(values, dtype)})


def frame(values, dtype=None):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype)})


def learn(X, declared="from_dtype"):
    """Give the first column's description and floats."""
    table, schema = learn_schema(X, declared)
    return schema.columns[0], Schema.column_values(table, 0)


def reread(fitted, given, declared="from_dtype"):
    """Give the floats that one table's schema makes of another's first column."""
    _, schema = learn_schema(fitted, declared)
    return schema.column_values(schema.read(given), 0)
