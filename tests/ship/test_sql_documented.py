"""The SQL for engines that are not run: its casts, its literals and its refusals."""

import re
from datetime import UTC, datetime, time, timedelta

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from hypothesis import given, settings

import shipped_cases as cases
from cartrs import DecisionTreeClassifier, export_sql
from respelling import TWIN_WARNINGS, levels_and_values
from shipped import memorize
from sql_engines import start_duckdb

DOCUMENTED = ["bigquery", "snowflake", "tsql", "oracle", "trino", "redshift"]
MOMENTS = [datetime(1950, 1, 1), datetime(1950, 1, 1, 0, 0, 0, 200_002)]
INSTANTS = [moment.replace(tzinfo=UTC) for moment in MOMENTS]
CUT = "1950-01-01 00:00:00.100001"


def parse(sql, dialect):
    """Drop the suffix of Oracle's doubles, which sqlglot does not know."""
    return sqlglot.parse_one(re.sub(r"(?<=[0-9])d\b", "", sql), dialect)


def sql_for(values, dialect):
    return export_sql(memorize(pa.table({"x": values})), dialect)


@pytest.mark.parametrize(
    ("dialect", "values", "expected"),
    [
        ("bigquery", MOMENTS, f"CAST(`x` AS DATETIME) <= DATETIME '{CUT}'"),
        ("bigquery", INSTANTS, f"CAST(`x` AS TIMESTAMP) <= TIMESTAMP '{CUT}+00:00'"),
        ("snowflake", [0.0, 0.2], "<= CAST('0.1' AS DOUBLE)"),
        ("snowflake", MOMENTS, f"<= CAST('{CUT}' AS TIMESTAMP_NTZ(9))"),
        ("tsql", MOMENTS, f"<= CAST('{CUT}' AS DATETIME2(7))"),
        ("tsql", [False, True], "CAST([x] AS BIT), NULL) = 0"),
        ("tsql", ["木", "林"], "AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2"),
        ("tsql", ["木", "林"], "[x] = N'木'"),
        ("tsql", ["a\\\nb", "c"], "N'a\\ b'"),
        ("oracle", ["a", "b"], 'TO_NCHAR("x")'),
        ("oracle", ["\N{DOG}&", "\N{DOG FACE}"], r"= UNISTR('\D83D\DC15\0026')"),
        ("oracle", [0.0, 0.2], "AS BINARY_DOUBLE), NULL) <= 0.1d"),
        ("oracle", MOMENTS, f"AS TIMESTAMP(9)) <= TIMESTAMP '{CUT}'"),
        ("trino", MOMENTS, f"AS TIMESTAMP(9)) <= TIMESTAMP '{CUT}'"),
        ("trino", INSTANTS, f"(9) WITH TIME ZONE) <= TIMESTAMP '{CUT} UTC'"),
        ("redshift", ["a\\", "b"], "= ('a' || CHR(92))"),
        ("redshift", ["a", "b"], "AS VARCHAR(MAX)), 'case_sensitive')"),
    ],
)
def test_casts_and_literals(dialect, values, expected):
    assert expected in sql_for(values, dialect)


@pytest.mark.parametrize("dialect", DOCUMENTED)
def test_a_tree_with_surrogates_parses(dialect):
    tree, rows = cases.mixed_case("surrogates")
    sql = export_sql(tree, dialect)
    columns = parse(sql, dialect).find_all(sqlglot.exp.Column)
    assert {column.name for column in columns} == set(rows.column_names)
    assert ("TRUE" in sql) == (dialect not in ("tsql", "oracle"))


@pytest.mark.parametrize("dialect", DOCUMENTED)
def test_names_and_labels_keep_their_quotes(dialect):
    name, labels = "a]' b" + '"' * (dialect != "oracle"), ["it's", "back\\"]
    tree = DecisionTreeClassifier().fit(pa.table({name: [0, 1]}), labels)
    parsed = parse(export_sql(tree, dialect), dialect)
    assert {column.name for column in parsed.find_all(sqlglot.exp.Column)} == {name}
    results = [parsed.args["ifs"][0].args["true"], parsed.args["default"]]
    with start_duckdb() as engine:
        texts = ", ".join(result.sql("duckdb").removeprefix("N") for result in results)
        assert engine.run(f"SELECT {texts}") == [tuple(labels)]


@pytest.mark.filterwarnings(TWIN_WARNINGS)
@settings(max_examples=15)
@given(levels_and_values())
def test_labels_match_by_translate_and_replace_alone(drawn):
    """All six fold text in one way, which DuckDB can run as Trino's SQL."""
    levels, values = drawn
    tree, rows = memorize(pa.table({"x": [None, *levels]})), pa.table({"x": values})
    standard = sqlglot.transpile(export_sql(tree, "trino"), "trino", "duckdb")[0]
    with start_duckdb() as engine:
        assert engine.evaluate(standard, rows) == tree.predict(rows).tolist()


def test_oracle_lists_at_most_a_thousand_levels():
    X = pa.table({"x": [f"level {n}" for n in range(2400)]})
    tree = DecisionTreeClassifier(min_level_count=1).fit(X, np.arange(2400) % 2)
    lists = sqlglot.parse_one(export_sql(tree, "oracle"), "oracle").find_all(
        sqlglot.exp.In
    )
    assert sorted(len(listed.expressions) for listed in lists) == [200, 1000]


@pytest.mark.filterwarnings(TWIN_WARNINGS)
@pytest.mark.parametrize(
    ("dialect", "values", "message"),
    [
        *(
            (name, [timedelta(0), timedelta(1)], "durations in 'x'")
            for name in DOCUMENTED
        ),
        *((name, ["a\0", "b"], "the NUL") for name in DOCUMENTED),
        ("oracle", [time(1), time(2)], "times of day in 'x'.*Oracle"),
        ("oracle", [0.0, 2e200], "the number 1e.200"),
        ("tsql", [0.0, 2e-310], "the number 1e-310"),
        ("tsql", [-np.inf, 0.0], "infinite"),
        ("tsql", ["a", "a "], "to tell 'a' from"),
        ("redshift", ["a", "a "], "to tell 'a' from"),
    ],
)
def test_refusals(dialect, values, message):
    with pytest.raises(ValueError, match=message):
        sql_for(values, dialect)
