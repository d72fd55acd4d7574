"""On three real engines, the SQL gives what the model gives."""

from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from hypothesis import given, settings

import shipped_cases as cases
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, export_sql
from shipped import assert_sql_agrees, memorize
from sql_engines import STARTERS


@pytest.fixture(scope="module", params=STARTERS)
def engine(request):
    with STARTERS[request.param]() as started:
        yield started


@pytest.mark.parametrize("kind", cases.KINDS)
def test_each_kind_of_column(engine, kind):
    for tree, rows in cases.column_cases(kind):
        if (kind, engine.dialect) == ("duration", "sqlite"):
            with pytest.raises(ValueError, match=r"durations in 'x'.*SQLite"):
                export_sql(tree, "sqlite")
        else:
            assert_sql_agrees(engine, tree, rows)


@pytest.mark.parametrize("name", cases.TREES)
def test_each_kind_of_tree(engine, name):
    tree, rows = cases.mixed_case(name)
    assert_sql_agrees(engine, tree, rows)
    leaves = engine.select(export_sql(tree, engine.dialect, result="leaf"))
    assert leaves == tree.apply(rows).tolist()


def test_probabilities_of_several_outputs(engine):
    tree, rows = cases.mixed_case("pooled levels", n_outputs=2)
    engine.load(rows)
    for output, classes in enumerate(tree.classes_):
        labels = engine.select(export_sql(tree, engine.dialect, output=output))
        assert labels == tree.predict(rows)[:, output].tolist()
        options = {"result": "probability", "label": classes[-1], "output": output}
        shares = engine.select(export_sql(tree, engine.dialect, **options))
        assert shares == tree.predict_proba(rows)[output][:, -1].tolist()


def test_several_regression_outputs(engine):
    tree, rows = cases.mixed_case("regression", n_outputs=2)
    values = engine.evaluate(export_sql(tree, engine.dialect, output=1), rows)
    assert values == tree.predict(rows)[:, 1].tolist()


@pytest.mark.parametrize("labels", [[False, True], [-(2**63), 2**63 - 1], [-1.0, 1e30]])
def test_labels_keep_their_values(engine, labels):
    X = pa.table({"true": [0, 1]})
    assert_sql_agrees(engine, DecisionTreeClassifier().fit(X, labels), X)


@settings(max_examples=40)
@given(cases.any_floats)
def test_floats_on_and_beside_thresholds(engine, values):
    tree = memorize(pa.table({"x": values}))
    rows = pa.table({"x": cases.with_thresholds(tree, values)})
    assert_sql_agrees(engine, tree, rows)


def test_predictions_of_any_size_are_exact(engine):
    random = np.random.default_rng(0)
    y = random.normal(size=300) * 10.0 ** np.linspace(-320, 150, 300)
    X = pa.table({"x": y})
    assert_sql_agrees(engine, DecisionTreeRegressor().fit(X, y), X)


@settings(max_examples=40)
@given(cases.awkward_text("\0"), cases.awkward_levels("\0"))
def test_awkward_names_levels_and_labels(engine, name, levels):
    X = pa.table({name: levels})
    tree = DecisionTreeClassifier(min_level_count=1).fit(X, levels)
    assert_sql_agrees(engine, tree, pa.table({name: [*levels, None, "unseen"]}))


def test_nul_in_a_level_or_label(engine):
    levels = np.array(["a", "a\0", "a\0b", "\0"], object)
    X = pa.table({"x": levels})
    tree = DecisionTreeClassifier().fit(X, levels)
    if engine.dialect == "postgres":
        with pytest.raises(ValueError, match="NUL"):
            export_sql(tree, "postgres")
    else:
        assert_sql_agrees(engine, tree, X)


def test_padding_is_ignored_unless_it_tells_levels_apart(engine):
    with pytest.warns(UserWarning, match="differ only"):
        tree = memorize(pa.table({"x": ["a", "a ", " b", "c"]}))
    assert_sql_agrees(engine, tree, pa.table({"x": ["a", "a ", "b", "b ", "  c"]}))


@pytest.mark.filterwarnings("ignore:.*differ only in")
def test_a_collation_does_not_merge_levels(engine):
    if engine.dialect == "postgres":
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        engine.connection.execute(f"CREATE COLLATION nocase ({options})")
    X = pa.table({"x": ["a", "A", "b"]})
    tree = memorize(X)
    engine.load(X)
    source = "(SELECT x COLLATE nocase AS x, row_in_table FROM t) AS u"
    query = f"SELECT {export_sql(tree, engine.dialect)} FROM {source}"
    rows = engine.connection.execute(f"{query} ORDER BY row_in_table").fetchall()
    assert rows == [(0,), (1,), (2,)]


@pytest.mark.parametrize(
    ("fitted", "stored"),
    [
        (
            [None, -np.inf, -1, 2, 9, 10, 100, np.inf],
            ["9", "10", " 9.5 ", "1e2", "-.5", "+2", "NaN", "nan", "inf", "-Infinity"],
        ),
        ([None, False, True], ["true", "False", "1", "0"]),
        ([False, None, True], [1, 0]),
        ([None, False, True], [1.0, 0.0, np.nan]),
        (
            [datetime(2020, 1, 1, hour) for hour in (0, 2, 4)],
            ["2020-01-01", "2020-01-01 01:00", "2020-01-01T01:00:00.000001"],
        ),
        (
            [datetime(2020, 1, 1, hour, tzinfo=UTC) for hour in (0, 2, 4)],
            ["2020-01-01T01:00:00Z", "2019-12-31 22:00:00.5-05:00"],
        ),
    ],
)
def test_values_stored_as_another_type(engine, fitted, stored):
    tree = memorize(pa.table({"x": fitted}))
    assert_sql_agrees(engine, tree, pa.table({"x": [*stored, None]}))


@pytest.mark.parametrize("fitted", [[1, 2], [False, True], cases.COLUMNS["date"][1]])
@pytest.mark.parametrize("stray", ["n/a", "1,5", "20200101x"])
def test_unreadable_text_is_an_error(engine, fitted, stray):
    expression = export_sql(memorize(pa.table({"x": fitted})), engine.dialect)
    with pytest.raises(engine.Error, match=f"`x` is not|{stray}"):
        engine.evaluate(expression, pa.table({"x": [stray]}))


@pytest.mark.parametrize("fitted", [[1, 2], ["a", "b"]])
def test_a_misspelt_column_is_an_error(engine, fitted):
    expression = export_sql(memorize(pa.table({"height": fitted})), engine.dialect)
    with pytest.raises(engine.Error, match="height"):
        engine.evaluate(expression, pa.table({"hieght": fitted}))


@pytest.mark.parametrize("start", [0, 1_700_000_000 * 10**9])
def test_nanoseconds(engine, start):
    tree, rows = cases.nanosecond_case(pa.timestamp("ns"), start)
    if engine.dialect == "postgres":  # It cannot hold any.
        rows = rows.cast(pa.schema({"x": pa.timestamp("us")}), safe=False)
    assert_sql_agrees(engine, tree, rows)


def test_a_very_deep_tree(engine):
    assert_sql_agrees(engine, *cases.chain_case(3000))


def test_a_tree_too_bushy_to_nest(engine):
    X = pa.table({f"bit{bit}": np.arange(2**10) >> bit & 1 for bit in range(10)})
    tree = memorize(X)
    assert_sql_agrees(engine, tree, X)
    parsed = sqlglot.parse_one(export_sql(tree, engine.dialect), engine.dialect)
    assert len(list(parsed.find_all(sqlglot.exp.Case))) < 2**9


def test_the_expression_fits_any_clause(engine):
    X = pa.table({"x": [1.0, 2.0, 2.0]})
    tree = export_sql(DecisionTreeRegressor().fit(X, [-1, 5, 5]), engine.dialect)
    engine.load(X)
    query = f"SELECT SUM(1-{tree}) FROM t WHERE {tree} > 0 GROUP BY {tree}"
    assert engine.connection.execute(query).fetchall() == [(-8,)]


def test_the_standard_sql_of_other_dialects(engine):
    tree, rows = cases.mixed_case("surrogates")
    if engine.dialect == "sqlite":  # It has no dates.
        tree, rows = next(cases.column_cases("float32"))
    standard = sqlglot.transpile(export_sql(tree, "trino"), "trino", engine.dialect)[0]
    assert engine.evaluate(standard, rows) == tree.predict(rows).tolist()
