"""What `export_sql` writes and refuses, and what only SQLite needs."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import sklearn.tree

import shipped_cases as cases
from cartrs import DecisionTreeClassifier, export_onnx, export_sql
from shipped import assert_sql_agrees, memorize
from sql_engines import start_sqlite

X = pa.table({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
TWO = DecisionTreeClassifier().fit(X, ["no", "no", "no", "yes"])
THREE = DecisionTreeClassifier().fit(X, [0, 1, 2, 2])


def nesting(sql):
    return max(len(line) - len(line.lstrip()) for line in sql.splitlines()) // 4 + 1


def test_nesting_is_bounded_and_size_is_linear():
    small, large = (
        export_sql(memorize(np.arange(2.0**depth)[:, None]), "postgres")
        for depth in (9, 14)
    )
    assert nesting(large) <= 8
    assert large.count("THEN") == 2**14 - 1
    assert len(large) < 1.5 * 2**5 * len(small)
    assert nesting(export_sql(cases.chain_case(3000)[0], "postgres")) == 1


def test_blank_text_is_missing_in_sqlite():
    with start_sqlite() as engine:
        for kind in ("integer", "boolean", "date", "time"):
            for tree, _ in cases.column_cases(kind):
                assert_sql_agrees(engine, tree, pa.table({"x": ["", " "]}))


@pytest.mark.parametrize("value", [1_600_000_000, 2020, "now"])
def test_sqlite_does_not_guess_what_a_time_means(value):
    tree, _ = next(cases.column_cases("datetime"))
    with start_sqlite() as engine, pytest.raises(engine.Error, match="not an ISO"):
        engine.evaluate(export_sql(tree), pa.table({"x": [value]}))


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres", "mysql", "spark"])
def test_a_column_of_levels_is_read_once_however_many_splits_ask(dialect):
    few, many = (
        export_sql(
            memorize(pa.table({"x": [f"é{n:09b}" for n in range(size)]})), dialect
        )
        for size in (4, 512)
    )
    assert many.count("REPLACE") == few.count("REPLACE") > 0


def test_the_default_probability_is_of_the_second_class():
    options = {"result": "probability"}
    assert export_sql(TWO, **options) == export_sql(TWO, label="yes", **options)
    assert export_sql(TWO, **options) != export_sql(TWO, label="no", **options)


def test_columns_without_names():
    tree = memorize(np.array([[0, 0], [0, 1]]))
    assert '"feature_1"' in export_sql(tree, "PostgreSQL")
    assert '"b"' in export_sql(tree, "duckdb", feature_names=np.array(["a", "b"]))


@pytest.mark.parametrize(
    ("tree", "options", "message"),
    [
        (TWO, {"dialect": "postgress"}, "'postgress' has not been checked.*postgres,"),
        (TWO, {"dialect": "hive"}, "'hive' has not been checked"),
        (
            TWO,
            {"dialect": "spark", "feature_names": ["a", "${v}"]},
            r"misread the '\$\{'",
        ),
        (TWO, {"dialect": "mysql", "feature_names": ["a", " b"]}, "misread the ' '"),
        (TWO, {"dialect": None}, "dialect must be"),
        (TWO, {"result": "proba"}, "result must be"),
        (TWO, {"label": "yes"}, "label must be None unless"),
        (TWO, {"result": "probability", "label": "maybe"}, "one of the classes"),
        (THREE, {"result": "probability"}, "one of the classes"),
        (memorize(X), {"result": "probability"}, "regression tree"),
        (TWO, {"output": 1}, "output must be from 0 to 0"),
        (DecisionTreeClassifier().fit(X, np.eye(4)), {}, "output must be from 0 to 3"),
        (TWO, {"feature_names": ["a"]}, "must have 2 names"),
        (TWO, {"feature_names": ["a", "A"]}, r"SQLite cannot tell.*'a', 'A'"),
        (TWO, {"feature_names": ["a", "A"], "dialect": "duckdb"}, "DuckDB cannot tell"),
        (
            TWO,
            {"feature_names": ["é" * 32, "é" * 31 + "ü"], "dialect": "postgres"},
            "PostgreSQL cannot tell",
        ),
        (TWO, {"feature_names": ["a", ""]}, "cannot be named ''"),
        (TWO, {"feature_names": ["a", "b\0"]}, "cannot be named"),
        (TWO, {"feature_names": ["a", "\ud800"]}, "cannot be named"),
        (TWO.model_.relabelled([["a", "\ud800"]]), {}, "the text"),
        (TWO.model_.relabelled([np.array([0, 2**63], "u8")]), {}, "the integer"),
        (memorize(np.array([[-np.inf], [0]])), {"dialect": "mysql"}, "infinite"),
        (memorize(np.array([[10**12], [10**13]], "M8[s]")), {}, "years 1 to 9999"),
    ],
)
def test_refusals(tree, options, message):
    with pytest.raises(ValueError, match=message):
        export_sql(tree, **options)


def test_names_that_differ_by_case_are_fine_where_the_engine_tells_them_apart():
    assert '"A"' in export_sql(TWO, "postgres", feature_names=["a", "A"])
    assert "`É`" in export_sql(TWO, "sqlite", feature_names=["é", "É"])


@pytest.mark.parametrize("export", [export_sql, export_onnx])
def test_a_scikit_learn_tree_is_refused(export):
    with pytest.raises(TypeError, match="float32"):
        export(sklearn.tree.DecisionTreeRegressor().fit([[0], [1]], [0, 1]))


@pytest.mark.parametrize(
    ("export", "package"), [(export_sql, "sqlglot"), (export_onnx, "onnx")]
)
def test_a_missing_package_is_named(monkeypatch, export, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=f"pip install {package}$"):
        export(TWO)


def test_a_loaded_model_is_exported_without_scikit_learn(tmp_path):
    tree, _ = cases.mixed_case("surrogates")
    tree.save(tmp_path / "tree.json")
    script = """
import sys, cartrs
model = cartrs.load("tree.json")
print(cartrs.export_sql(model), cartrs.export_onnx(model).SerializeToString())
assert "sklearn" not in sys.modules
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    expected = f"{export_sql(tree)} {export_onnx(tree).SerializeToString()}"
    assert printed.decode().splitlines() == expected.splitlines()
