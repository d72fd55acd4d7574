"""A tree as one SQL expression."""

from collections.abc import Collection
from typing import Any, Literal

from cartrs.export import _portable
from cartrs.export._arguments import require
from cartrs.export._sql._cases import case_lines
from cartrs.export._sql._conditions import Operand, condition
from cartrs.export._sql._dialect import Dialect
from cartrs.export._sql._results import choose_result
from cartrs.export._sql._sqlite import SQLite
from cartrs.export._sql._typed import DuckDB, Postgres
from cartrs.export._wording._names import data_names

_TESTED = {"sqlite": SQLite, "duckdb": DuckDB, "postgres": Postgres}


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
        "sqlite", "duckdb" or "postgres", which are tested on those engines, or the
        name of any other dialect of sqlglot.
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
        If the dialect cannot express a name, label or type that the tree needs.
    """
    tree = _portable.as_model(model)
    writer = _find_dialect(dialect, tree.n_leaves)
    leaves = choose_result(tree, writer, result, label, output)
    questions = _portable.read_questions(tree)
    used = _portable.used_features(questions)
    names = data_names(tree, feature_names)
    _portable.check_names(names, used, writer.name_key, writer.title)
    features = _portable.describe_features(tree, questions, names)
    operands = {feature: Operand(writer, features[feature]) for feature in used}
    missing_go_to_left = tree.nodes.missing_go_to_left.tolist()

    def goes(node: int, is_left: bool) -> str:
        takes_unplaced = missing_go_to_left[node] == is_left
        return condition(writer, operands, questions[node], is_left, takes_unplaced)

    lines = case_lines(tree.nodes, goes, leaves.write)
    return writer.finish(lines, [features[i] for i in used], leaves.is_float)


def _find_dialect(dialect: str, n_leaves: int) -> Dialect:
    require(isinstance(dialect, str), "dialect", dialect, "a name such as 'postgres'")
    # sqlglot takes settings after a comma.
    name, comma, settings = dialect.lower().partition(",")
    name = name.strip().replace("postgresql", "postgres")
    return _TESTED.get(name, Dialect)(name + comma + settings, n_leaves)
