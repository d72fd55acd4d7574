"""A forest's SQL and ONNX give what the forest gives, or are refused."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
import sqlglot

import shipped_cases as cases
from cartrs import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    export_onnx,
    export_sql,
)
from cartrs.export._sql import DIALECTS
from shipped import assert_onnx_agrees, assert_sql_agrees
from sql_engines import STARTERS, start_duckdb

DOCUMENTED = sorted(DIALECTS.keys() - STARTERS.keys())
FORESTS = {
    "votes that tie": (RandomForestClassifier, {}),
    "surrogates": (RandomForestClassifier, {"missing": "surrogate", "max_depth": 3}),
    "losses": (ExtraTreesClassifier, cases.TREES["losses"][1]),
    "losses that tie": (
        RandomForestClassifier,
        {"loss_matrix": [[0, 0.1, 0.3], [0.1, 0, 0.1], [0.3, 0.1, 0]]},
    ),
    "pooled levels": (ExtraTreesClassifier, {"min_level_count": 15, "max_depth": 4}),
    "one leaf": (RandomForestClassifier, {"min_samples_split": 1000}),
    "one tree": (RandomForestClassifier, {"n_estimators": 1}),
    "regression": (ExtraTreesRegressor, {"max_depth": 5}),
    "quantile": (RandomForestRegressor, {"criterion": "quantile", "max_depth": 3}),
}


@pytest.fixture(scope="module", params=STARTERS)
def engine(request):
    with STARTERS[request.param]() as started:
        yield started


@cache
def mixed_case(name, n_outputs=1):
    estimator, options = FORESTS[name]
    X, signal = cases.mixed_table(0)
    y = np.column_stack([signal, -(signal**2)])
    if "Classifier" in estimator.__name__:
        y = np.array(["low", "mid", "top"])[np.digitize(y, [-0.5, 0.5])]
    forest = estimator(**{"n_estimators": 6, "random_state": 0} | options)
    forest.fit(X, y if n_outputs > 1 else y[:, 0])
    return forest, pa.concat_tables([X, cases.mixed_table(1)[0]])


@pytest.mark.parametrize("name", FORESTS)
def test_sql(engine, name):
    forest, rows = mixed_case(name)
    assert_sql_agrees(engine, forest, rows)
    if hasattr(forest, "classes_"):
        sql = export_sql(
            forest.model_, engine.dialect, result="probability", label="mid"
        )
        assert engine.select(sql) == forest.predict_proba(rows)[:, 1].tolist()


@pytest.mark.parametrize("name", FORESTS)
def test_onnx(name):
    assert_onnx_agrees(*mixed_case(name))


@pytest.mark.parametrize("name", ["surrogates", "regression"])
def test_several_outputs(engine, name):
    forest, rows = mixed_case(name, n_outputs=2)
    assert_onnx_agrees(forest, rows)
    found = engine.evaluate(export_sql(forest, engine.dialect, output=1), rows)
    assert found == forest.predict(rows)[:, 1].tolist()


@pytest.mark.filterwarnings("ignore:.*differ only in letter case")
@pytest.mark.parametrize("kind", cases.KINDS)
def test_each_kind_of_column(engine, kind):
    for _, rows in cases.column_cases(kind):
        if (engine.dialect, kind) not in cases.REFUSED:
            forest = RandomForestRegressor(3, min_level_count=1, random_state=0)
            forest.fit(rows, np.arange(len(rows)) + 0.5)
            assert_sql_agrees(engine, forest, rows)


def test_the_cases_have_ties():
    forest, rows = mixed_case("votes that tie")
    shares = np.sort(forest.predict_proba(rows))
    assert (shares[:, -1] == shares[:, -2]).any()
    forest, rows = mixed_case("losses that tie")
    losses = np.sort(forest.predict_proba(rows) @ forest.model_.loss_matrix)
    assert np.isclose(losses[:, 0], losses[:, 1]).any()


@pytest.mark.parametrize("y", [[0, 0, 0, 1], [True] * 4])
def test_many_trees_some_of_one_leaf(engine, y):
    X = pa.table({"class_0": [0.0, 1, 2, 3]})
    forest = RandomForestClassifier(1100, random_state=0).fit(X, y)
    assert_sql_agrees(engine, forest, X)
    assert_onnx_agrees(forest.set_params(n_estimators=20).fit(X, y), X)


def test_bushy_trees_stay_within_the_parser(engine):
    X = pa.table({"x": np.arange(256.0)})
    y = np.arange(256)
    forest = RandomForestRegressor(2, bootstrap=False).fit(X, y)
    assert_sql_agrees(engine, forest, X)


def test_a_sum_that_would_overflow(engine):
    X = pa.table({"x": [0.0, 1.0]})
    forest = RandomForestRegressor(5, bootstrap=False, criterion="absolute_error")
    forest.fit(X[:1], [8e307])
    assert_sql_agrees(engine, forest, X)
    assert_onnx_agrees(forest, X)


def test_onnx_of_a_matrix():
    X = np.random.default_rng(0).normal(size=(60, 3)).astype(np.float32)
    X[::7, 0] = np.nan
    assert_onnx_agrees(RandomForestClassifier(8, random_state=0).fit(X, X[:, 1] > 0), X)


@pytest.mark.parametrize("name", ["votes that tie", "losses that tie", "regression"])
@pytest.mark.parametrize("dialect", DOCUMENTED)
def test_engines_that_are_not_run_get_arithmetic_that_agrees(dialect, name):
    estimator, options = FORESTS[name]
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = np.digitize(X.sum(axis=1), [-0.5, 0.5])
    forest = estimator(4, random_state=0, **options).fit(X[:30], y[:30])
    sql = export_sql(forest, dialect, feature_names=["a", "b"])
    # DuckDB reads the columns as they are, and Oracle's doubles by their exponent.
    sql = re.sub(r"(?<=[0-9])d\b", "e0", sql)
    reader = DIALECTS[dialect](dialect, 1)
    for column in map(reader.identifier, "ab"):
        sql = sql.replace(reader.readers["number"].format(column=column), column)
    with start_duckdb() as engine:
        standard = sqlglot.parse_one(sql, dialect).sql("duckdb")
        found = engine.evaluate(standard, pa.table({"a": X[:, 0], "b": X[:, 1]}))
    assert found == forest.predict(X).tolist()


def test_a_forest_too_long_for_its_engine_is_refused():
    y = np.arange(400.0)
    forest = ExtraTreesRegressor(30).fit(y[:, None], y)
    with pytest.raises(ValueError, match=r"for BigQuery.*characters.*1,024,000"):
        export_sql(forest, "bigquery")
    forest = ExtraTreesClassifier(30).fit(y[:, None], y // 20)
    with pytest.raises(ValueError, match="each counts 380 times"):
        export_sql(forest, "snowflake")


def test_what_sql_refuses():
    forest, _ = mixed_case("one tree")
    with pytest.raises(ValueError, match="a leaf in every tree"):
        export_sql(forest, result="leaf")
    y = np.arange(303) // 3
    with pytest.raises(ValueError, match="101 classes, and the limit is 100"):
        export_sql(RandomForestClassifier(1).fit(y[:, None], y))


def test_a_large_forest_is_refused():
    y = np.arange(10_001.0)
    forest = ExtraTreesRegressor(100).fit(y[:, None], y)
    for export, limit in (export_sql, "50,000"), (export_onnx, "1,000,000"):
        with pytest.raises(ValueError, match=f"1,000,100 leaves.*limit is {limit}"):
            export(forest)
