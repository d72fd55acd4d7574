"""Warnings for columns of labels that may be quantities which the tree cannot use."""

from cartrs._data._text import are_measurements
from cartrs._fit._growth import Growth
from cartrs._model._fitted import FittedModel
from cartrs._warnings import warn

# An unused column with more rows than this for each level had its chance.
_ROWS_TO_JUDGE_A_LEVEL = 10


def warn_of_lost_columns(model: FittedModel, n_rows: int, growth: Growth) -> None:
    """Name each column that was ignored, or holds numbers with units, with a value."""
    if not model.schema._non_numeric:
        return
    ignored = _find_ignored(model, n_rows) if growth.min_level_count is None else {}
    for feature, column in model.schema._non_numeric.items():
        if feature in ignored:
            problem = (
                f"{ignored[feature]}: no split uses its {len(column.levels):,} "
                f"different labels, such as {column.levels[0]!r:.60}, which have few "
                "rows each. If they stand for quantities or dates, convert them. If "
                "they identify rows, drop the column."
            )
        elif column.kind == "levels" and are_measurements(column.levels):
            problem = (
                f"holds numbers with units, such as {column.levels[0]!r:.60}. They are "
                "read as labels, so their order is ignored. Convert them to numbers, "
                "or to ordered categories."
            )
        else:
            continue
        name = feature if model.feature_names is None else model.feature_names[feature]
        warn(f"Column {name!r} {problem}")


def _find_ignored(model: FittedModel, n_rows: int) -> dict[int, str]:
    """Find unused columns of nearly distinct labels, and say what became of each."""
    n_levels = model.pooled_levels
    (thin,) = (n_levels * _ROWS_TO_JUDGE_A_LEVEL > n_rows).nonzero()
    if not len(thin):
        return {}
    ignored, importances, trimmed = {}, model.feature_importances, model._trimmed()
    for feature in thin.tolist():
        if not importances[feature]:
            ignored[feature] = "was ignored"
        # A few gaps can earn a split of their own. Where most rows are gaps, that split
        # is a fair use of the column.
        elif (
            2 * n_levels[feature] > n_rows
            and not trimmed.schema.columns[feature].levels
        ):
            ignored[feature] = "was ignored, apart from its missing values"
    return ignored
