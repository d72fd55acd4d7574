"""A tree or a forest as one SQL expression."""

from collections.abc import Collection
from typing import Any, Literal

from cartrs._model._forest import FittedForest
from cartrs.export import _portable
from cartrs.export._arguments import require
from cartrs.export._averaging import check_size, trees_of
from cartrs.export._sql._cases import write_cases
from cartrs.export._sql._conditions import Conditions
from cartrs.export._sql._dialect import Dialect
from cartrs.export._sql._documented import (
    TSQL,
    BigQuery,
    Oracle,
    Redshift,
    Snowflake,
    Trino,
)
from cartrs.export._sql._forest import check_forest, write_forest
from cartrs.export._sql._lenient import ClickHouse, MySQL, Spark
from cartrs.export._sql._results import choose_result
from cartrs.export._sql._sqlite import SQLite
from cartrs.export._sql._strict import DuckDB, Postgres
from cartrs.export._wording._names import data_names

# By sqlglot's names, since it quotes for them.
DIALECTS: dict[str, type[Dialect]] = {
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "postgres": Postgres,
    "mysql": MySQL,
    "clickhouse": ClickHouse,
    "spark": Spark,
    "bigquery": BigQuery,
    "snowflake": Snowflake,
    "tsql": TSQL,
    "oracle": Oracle,
    "trino": Trino,
    "redshift": Redshift,
}


def export_sql(
    model: Any,
    dialect: str = "sqlite",
    *,
    result: Literal["prediction", "probability", "leaf"] = "prediction",
    label: Any = None,
    output: int | None = None,
    feature_names: Collection[str] | None = None,
) -> str:
    """Write a tree or a forest as an SQL expression that agrees with ``predict``.

    Needs ``pip install sqlglot``.

    Parameters
    ----------
    model : fitted estimator, Model or ForestModel
        The tree or forest.
    dialect : str, default="sqlite"
        "sqlite", "duckdb", "postgres", "mysql", "clickhouse" or "spark", which are
        tested on those engines. Or "bigquery", "snowflake", "tsql", "oracle", "trino"
        or "redshift", which follow those engines' documentation.
    result : {"prediction", "probability", "leaf"}, default="prediction"
        What to compute, as ``predict``, ``predict_proba`` or ``apply`` would. A
        forest has no "leaf".
    label : object, optional
        The class whose probability is wanted. By default, the second of two.
    output : int, optional
        Which output to compute, if the tree has several.
    feature_names : list of str, optional
        The table's name for each fitted column. By default, the fitted names, or
        ``feature_0``, ``feature_1`` and so on.

    Returns
    -------
    str
        An expression over the table's columns, as in ``SELECT <expression> FROM t``.

    Raises
    ------
    ValueError
        If the dialect is none of these, or cannot express a name, label or type that
        the tree needs. Also if a forest has over 50,000 leaves, where predicting a
        class counts each leaf several times, has over 100 classes to choose from, or is
        longer than the engine allows.
    """
    fitted = _portable.as_model(model)
    writer = _find_dialect(dialect, fitted.n_leaves)
    wanted = choose_result(fitted, result, label, output)
    if isinstance(fitted, FittedForest):
        check_forest(fitted, writer, wanted)
    trees = trees_of(fitted)
    splits = list(map(_portable.read_splits, trees))
    every_split = [split for each in splits for split in each.values()]
    used = _portable.used_features(every_split)
    names = data_names(fitted, feature_names)
    _portable.check_names(names, used, writer.name_key, writer.title)
    features = _portable.describe_features(fitted.schema.columns, every_split, names)
    asked = {feature: features[feature] for feature in used}
    is_float = wanted.is_float(fitted)
    if isinstance(fitted, FittedForest):
        conditions = Conditions(writer, asked, binds_all=writer.binds_forests)
        cases = write_forest(trees, splits, conditions, wanted)
        sql = writer.finish(cases, conditions.reads, is_float)
        check_size(len(sql), writer.longest_query, "characters", writer.title)
        return sql
    conditions = Conditions(writer, asked, binds_all=False)
    leaf, most_nested = wanted.leaf_writer(fitted, writer), writer.most_nested_cases
    cases = write_cases(fitted.nodes, splits[0], conditions, leaf, most_nested)
    return writer.finish(cases, conditions.reads, is_float)


def _find_dialect(dialect: str, n_leaves: int) -> Dialect:
    require(isinstance(dialect, str), "dialect", dialect, "a name such as 'postgres'")
    name = dialect.strip().lower().replace("postgresql", "postgres")
    if name not in DIALECTS:
        raise ValueError(
            f"The dialect {dialect!r} has not been checked to agree with predict. "
            f"Those that have are {', '.join(DIALECTS)}."
        )
    return DIALECTS[name](name, n_leaves)
