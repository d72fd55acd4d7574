"""Trees and the rows to try them on, which SQL and ONNX must both get right."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor
from cartrs._data._spelling import fold
from shipped import memorize

MICROSECOND = timedelta(microseconds=1)
NOON = datetime(2024, 3, 31, 12)
LARGEST = np.finfo(float).max
# Why each dialect cannot take these kinds of column.
REFUSED = {
    ("sqlite", "duration"): "durations in 'x'.*SQLite",
    ("mysql", "duration"): "durations in 'x'.*MySQL",
    ("mysql", "float64"): "an infinite value.*MySQL",
    ("mysql", "float levels"): "an infinite value.*MySQL",
    ("clickhouse", "duration"): "durations in 'x'.*ClickHouse",
    ("spark", "time"): "times of day in 'x'.*Spark",
    ("spark", "time levels"): "times of day in 'x'.*Spark",
}


def ordered(values, order):
    codes = pa.array([order.index(v) if v in order else None for v in values])
    return pa.DictionaryArray.from_arrays(codes, order, ordered=True)


def _around(centre):
    """Neighbours by a microsecond, where rounding to milliseconds would carry."""
    return [centre + n * MICROSECOND for n in (-(10**9), -400, -1, 0, 1, 2, 500_000)]


# For each kind of column: its type, the values to fit, and more to predict.
COLUMNS = {
    "float64": (
        pa.float64(),
        [-np.inf, -LARGEST, -5e-324, 0.0, 5e-324, 0.1, 0.1 + 2**-56, LARGEST, np.inf],
        [np.nan, -0.0, 0.05, 1e300],
    ),
    "float32": (pa.float32(), [0.1, 0.1 + 2**-27, 0.7, 2.0**24], [np.nan, np.inf]),
    "integer": (pa.int64(), [-3, 0, 2, 2**53, 2**53 + 2], [1, 2**53 + 1, 2**63 - 1]),
    "decimal": (
        pa.decimal128(12, 2),
        [Decimal("0.10"), Decimal("0.30"), Decimal("19.97"), Decimal("19.99")],
        [Decimal("0.20"), Decimal("19.98")],
    ),
    "boolean": (pa.bool_(), [False, True], []),
    "text": (
        pa.string(),
        ["a", "B", "it's", "back\\", "%s", "?", "null", "é", "\N{SNOWMAN}", "a\nb"],
        ["unseen", "", "e", "É", "NULL"],
    ),
    "padded text": (pa.string(), [" a", "b ", "c\t", "d\N{NO-BREAK SPACE}"], [" "]),
    "codes": (pa.string(), ["007", "07", "7"], ["0007", "7.0", "7.00"]),
    "date": (
        pa.date32(),
        [date(1, 1, 2), date(1969, 12, 30), date(1970, 1, 1), date(9999, 12, 31)],
        [date(1969, 12, 31), date(2000, 1, 1)],
    ),
    "datetime": (pa.timestamp("us"), _around(NOON), [NOON + 250_001 * MICROSECOND]),
    "far datetime": (
        pa.timestamp("us"),
        [datetime(9000, 1, 1), datetime(9000, 1, 1, 0, 0, 2)],
        [datetime(9000, 1, 1, 0, 0, 1, n) for n in (0, 15, 16, 17, 40)],
    ),
    "zoned datetime": (
        pa.timestamp("us", "America/St_Johns"),
        _around(NOON.replace(tzinfo=UTC)),
        [],
    ),
    "time": (
        pa.time64("us"),
        [time(0), *(moment.time() for moment in _around(NOON)), time.max],
        [time(6)],
    ),
    "duration": (pa.duration("us"), _around(timedelta()), [timedelta(days=-400)]),
}
# The same, for columns that are declared categorical.
LEVELS = {
    "integer levels": (pa.int64(), [-1, 0, 7, 2**40], [3]),
    "long integer levels": (pa.int64(), [1, 2**60, 2**60 + 1], [2**60 + 2]),
    "float levels": (pa.float64(), [-np.inf, 0.0, 0.1, 2.0], [np.nan, -0.0, 0.3]),
    "boolean levels": (pa.bool_(), [False, True], []),
    "date levels": (pa.date32(), [date(1969, 1, 1), NOON.date()], [date(2000, 1, 1)]),
    "time levels": (pa.time64("us"), [time(0), time(1, 2, 3, 4)], [time(1, 2, 3)]),
}
KINDS = [*COLUMNS, *LEVELS]


def column_cases(kind):
    """Yield a tree and rows, with missing values unmet, lowest and highest."""
    arrow_type, fitted, others = (COLUMNS | LEVELS)[kind]
    declared = ["x"] if kind in LEVELS else "from_dtype"
    rows = pa.table({"x": pa.array([*fitted, *others, None], arrow_type)})
    for values in (fitted, [None, *fitted], [*fitted, None]):
        X = pa.table({"x": pa.array(values, arrow_type)})
        yield memorize(X, categorical_features=declared), rows


def nanosecond_case(arrow_type, start):
    ticks = start + np.array([-1001, -2, -1, 0, 1, 3, 499, 999, 1000, 1002])
    rows = start + np.r_[-1003:-998, -3:5, 249:253, 997:1004]
    X, rows = (pa.table({"x": pa.array(t, arrow_type)}) for t in (ticks, rows))
    return memorize(X), rows


def mixed_table(seed, n_rows=200):
    """Make columns of each kind that follow one signal, in either direction."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=n_rows)

    def noisy(values):
        positions = (signal + random.normal(size=n_rows) + 3) / 6 * len(values)
        chosen = [values[int(p)] for p in positions.clip(0, len(values) - 1)]
        return [None if random.random() < 0.2 else value for value in chosen]

    sizes = ["small", "medium", "large", "huge"]
    table = {
        "up": noisy(np.linspace(0, 1, 31).tolist()),
        "down": noisy(range(20, 0, -1)),
        "town": noisy([*"qwertyuiop", f"only in {seed}"]),
        "size": ordered(noisy(sizes[::-1]), sizes),
        "flag": noisy([True, False]),
        "day": noisy([date(2020, month, 1) for month in range(12, 0, -1)]),
    }
    return pa.table(table), signal


TREES = {
    "classes": (DecisionTreeClassifier, {}),
    "surrogates": (DecisionTreeClassifier, {"missing": "surrogate"}),
    "losses": (
        DecisionTreeClassifier,
        {"max_depth": 3, "loss_matrix": [[0, 1, 1], [1, 0, 1], [9, 9, 0]]},
    ),
    "pooled levels": (DecisionTreeClassifier, {"min_level_count": 15}),
    "one leaf": (DecisionTreeClassifier, {"min_samples_split": 1000}),
    "regression": (DecisionTreeRegressor, {"missing": "surrogate", "max_depth": 5}),
    "random cuts": (ExtraTreeRegressor, {"random_state": 0, "max_depth": 6}),
}


@cache
def mixed_case(name, n_outputs=1):
    estimator, options = TREES[name]
    X, signal = mixed_table(0)
    y = np.column_stack([signal, -(signal**2)])
    if estimator is DecisionTreeClassifier:
        y = np.array(["low", "mid", "top"])[np.digitize(y, [-0.5, 0.5])]
    tree = estimator(**options).fit(X, y if n_outputs > 1 else y[:, 0])
    return tree, pa.concat_tables([X, mixed_table(1)[0]])


@cache
def chain_case(depth):
    """Fit labels that alternate, so that each split takes off one row."""
    X = pa.table({"x": np.arange(depth + 1.0)})
    tree = DecisionTreeClassifier().fit(X, np.arange(depth + 1) % 2)
    assert tree.get_depth() == depth
    return tree, pa.table({"x": [None, 0, 0.5, 1, depth / 2, depth - 1, depth]})


def with_thresholds(tree, values):
    """List the values, each threshold, and the floats on either side of it."""
    cuts = tree.tree_.threshold[tree.tree_.feature >= 0]
    with np.errstate(over="ignore", under="ignore"):
        beside = [np.nextafter(cuts, limit) for limit in (-np.inf, np.inf)]
    return np.concatenate([values, cuts, *beside, [np.nan]])


def awkward_text(exclude=""):
    """Draw text that has a letter in it, so that it is never read as a number."""
    markup = st.sampled_from(
        [*"'\"`\\%?$:;[]{}. \t\n\r\0", "--", "/*", "\xa0", "\u2003"]
    )
    pieces = (markup | st.characters(codec="utf-8")).filter(lambda c: c not in exclude)
    side = st.lists(pieces, max_size=3).map("".join)
    return st.tuples(side, st.sampled_from("qQ"), side).map("".join)


def awkward_levels(exclude=""):
    return st.lists(awkward_text(exclude), min_size=2, max_size=6, unique_by=fold)


any_floats = st.lists(st.floats(), min_size=2, max_size=12)
