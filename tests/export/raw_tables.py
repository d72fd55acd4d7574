"""Trees fitted on tables of every kind, and a reader of the conditions they print."""

import ast
import re
import warnings
from datetime import date, time
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

PIECES = [*"\\\"'<>=&,{}()$é木a \n\t\0", " or ", " and ", "missing", "...", "|--- "]
awkward_texts = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
# Blank text is missing, and labels that differ only in spacing draw a warning.
label_lists = st.lists(
    awkward_texts.filter(str.strip),
    min_size=2,
    max_size=6,
    unique_by=lambda text: "".join(text.split()),
)

SIZES = ["small", "medium", "large", "huge"]
# Paris puts its clocks back at 01:00 UTC, so the first two read 02:30 there.
INSTANTS = ["2021-10-31 00:30", "2021-10-31 01:30", "2021-10-31 01:30:01", "1969-01-01"]
NANOSECONDS = [1_600_000_000 * 10**9 + step for step in (0, 1, 3, 1000, 10**9)]
POOLS = {
    "number": ([-np.inf, -1, 0.1 + 0.2, 0.3, 4.8, 4.95, 5.1, 1e300, np.inf], "float64"),
    "boolean": ([False, True], "boolean"),
    "ordered": (SIZES, pd.CategoricalDtype(SIZES, ordered=True)),
    "zoned": (
        pd.to_datetime(INSTANTS, format="ISO8601", utc=True),
        "datetime64[us, Europe/Paris]",
    ),
    "naive": (pd.to_datetime(INSTANTS, format="ISO8601"), "datetime64[s]"),
    "fine": (pd.to_datetime(NANOSECONDS), "datetime64[ns]"),
    "date": (
        [date(1900, 1, 1), date(2020, 2, 28), date(2020, 2, 29), date(2020, 3, 2)],
        object,
    ),
    "time": ([time(0), time(9, 30), time(9, 30, 1), time(23, 59, 59, 999999)], object),
    "duration": (
        pd.to_timedelta([-(10**14), -1000, 0, 10**9, 10**14 + 2000]),
        "timedelta64[us]",
    ),
}


class Case(NamedTuple):
    tree: object
    rows: pd.DataFrame  # the training rows, then new ones with gaps and unseen labels
    n_training: int


@st.composite
def cases(draw, awkward_names=False, missing=("learn", "surrogate")):
    kinds = draw(
        st.lists(st.sampled_from([*POOLS, *["levels"] * 4]), min_size=1, max_size=3)
    )
    names = [f"x{index}" for index in range(len(kinds))]
    if awkward_names:
        names = draw(st.lists(awkward_texts, min_size=3, max_size=3, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_training, n_new = draw(st.sampled_from([6, 20, 40])), 12
    # Columns follow one hidden rank, so that they can stand in for each other.
    rank = rng.random(n_training + n_new)
    columns = {}
    for name, kind in zip(names, kinds, strict=False):
        if kind == "levels":
            pool, dtype = draw(label_lists), object
        else:
            pool, dtype = POOLS[kind]
        noisy = np.where(rng.random(len(rank)) < 0.3, rng.random(len(rank)), rank)
        values = [pool[int(share * len(pool))] for share in noisy]
        gaps = [draw(st.sampled_from([0, 0.25]))] * n_training + [0.25] * n_new
        for row in np.flatnonzero(rng.random(len(rank)) < gaps):
            values[row] = None if row else values[row]
        if kind == "levels":
            for row in np.flatnonzero(rank > draw(st.sampled_from([1, 0.7]))):
                values[row] = f"rare{row}"
            values[-3:] = ["Atlantis"] * 3
        columns[name] = pd.Series(values, dtype=dtype)
    rows = pd.DataFrame(columns)

    estimator = draw(st.sampled_from([DecisionTreeClassifier, DecisionTreeRegressor]))
    y = rng.integers(0, 3, (n_training, draw(st.sampled_from([1, 1, 2])))).squeeze()
    if estimator is DecisionTreeClassifier:
        y = np.array(["no", "<maybe>", 'say "yes"'])[y]
    tree = estimator(
        missing=draw(st.sampled_from(missing)),
        min_level_count=draw(st.sampled_from([1, "auto", 3, 6])),
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Column .* was ignored")
        return Case(tree.fit(rows[:n_training], y), rows, n_training)


def records(frame):
    """List the rows as dicts, with None for every kind of missing value."""
    columns = {
        name: [None if pd.isna(value) else value for value in frame[name]]
        for name in frame
    }
    return [
        dict(zip(columns, row, strict=True))
        for row in zip(*columns.values(), strict=True)
    ]


def is_at_most(value, bound):
    """Compare a value with a bound that was printed, or given as data."""
    if isinstance(value, str):
        return SIZES.index(value) <= SIZES.index(bound)
    readers = {
        pd.Timestamp: pd.Timestamp,
        pd.Timedelta: pd.Timedelta,
        date: date.fromisoformat,
        time: time.fromisoformat,
    }
    return value <= readers.get(type(value), float)(bound)


QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
CLAUSE = re.compile(
    r"(?:(?P<above>[^<'\"]+) < )?(?P<name>x\d) "
    r"(?P<relation><=|>|=|!=|in|not in|is) +(?P<operand>.*?)"
    r"(?: or (?P<others>missing|by surrogate))?"
)


def split_rule(rule):
    masked = re.sub(QUOTED, lambda match: "_" * len(match[0]), rule)
    cuts = [-5, *(match.start() for match in re.finditer(" and ", masked)), len(rule)]
    clauses = [rule[start + 5 : end] for start, end in pairwise(cuts)]
    return [clause[1:-1] if clause[0] == "(" else clause for clause in clauses]


def read_labels(text):
    items = re.findall(rf"{QUOTED}|[^\s,{{}}][^,{{}}]*", text)
    return [ast.literal_eval(item) if item[0] in "'\"" else item for item in items]


def counts_as_missing(value, name, schema):
    column = schema.columns[schema.names.index(name)]
    return value is None or (column.kind == "ordered" and value not in column.levels)


def holds(clause, row, schema):
    """Read a printed condition as a person would. None if it leaves the row open."""
    above, name, relation, operand, others = CLAUSE.fullmatch(clause).groups()
    value = row[name]
    is_absent = counts_as_missing(value, name, schema)
    if relation == "is":
        return is_absent == operand.startswith("missing")
    if relation in ("not in", "!=") and value is not None:
        is_listed = str(value) in read_labels(operand)
        return not is_listed or (None if others == "by surrogate" else False)
    if is_absent:
        return True if others == "missing" else None
    if relation in ("in", "="):
        is_listed = str(value) in read_labels(operand)
        return is_listed or (
            None if isinstance(value, str) and others == "by surrogate" else False
        )
    if above and is_at_most(value, above):
        return False
    return is_at_most(value, operand) == (relation == "<=")
