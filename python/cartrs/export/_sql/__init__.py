"""A tree as one SQL expression."""

from collections.abc import Collection
from typing import Any, Literal

from cartrs.export import _portable
from cartrs.export._arguments import require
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
    """Write a tree as an SQL expression that agrees with ``predict``.

    Needs ``pip install 'cartrs[sql]'``.

    Parameters
    ----------
    model : fitted estimator or Model
        The tree.
    dialect : str, default="sqlite"
        "sqlite", "duckdb", "postgres", "mysql", "clickhouse" or "spark", which are
        tested on those engines. Or "bigquery", "snowflake", "tsql", "oracle", "trino"
        or "redshift", which follow those engines' documentation.
    result : {"prediction", "probability", "leaf"}, default="prediction"
        What to compute, as ``predict``, ``predict_proba`` or ``apply`` would.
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
        the tree needs.
    """
    tree = _portable.as_model(model)
    writer = _find_dialect(dialect, tree.n_leaves)
    leaves = choose_result(tree, writer, result, label, output)
    splits = _portable.read_splits(tree)
    used = _portable.used_features(splits.values())
    names = data_names(tree, feature_names)
    _portable.check_names(names, used, writer.name_key, writer.title)
    features = _portable.describe_features(tree.schema.columns, splits.values(), names)
    conditions = Conditions(writer, {feature: features[feature] for feature in used})
    cases = write_cases(tree.nodes, splits, conditions, leaves.write)
    return writer.finish(cases, conditions.reads, leaves.is_float)


def _find_dialect(dialect: str, n_leaves: int) -> Dialect:
    require(isinstance(dialect, str), "dialect", dialect, "a name such as 'postgres'")
    name = dialect.strip().lower().replace("postgresql", "postgres")
    if name not in DIALECTS:
        raise ValueError(
            f"The dialect {dialect!r} has not been checked to agree with predict. "
            f"Those that have are {', '.join(DIALECTS)}."
        )
    return DIALECTS[name](name, n_leaves)
