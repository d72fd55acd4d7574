"""Deciding what a training column holds."""

from functools import lru_cache
from itertools import compress
from typing import Any

from cartrs._data._cells import Cells, Labels, Numbers, Times
from cartrs._data._column import BOOLEAN, LABELLED, NUMBER, Column
from cartrs._data._declared import Declared
from cartrs._data._encoding import encode
from cartrs._data._labels import as_datetime, family, plain_labels
from cartrs._data._levels import UNSEEN
from cartrs._data._text import least_like_a_quantity, read_quantities
from cartrs._data._times import choose_origin, describe_labels

# A wide table's times mostly have one description, which is slow to make and compare.
_shared_column = lru_cache(Column)


def learn_column(cells: Cells, declared: Declared) -> Column:
    """Describe a column. Any labels must have been through `plain_labels`."""
    if isinstance(cells, Numbers):
        return BOOLEAN if cells.is_boolean else NUMBER
    if isinstance(cells, Times):
        return _shared_column(cells.kind, (), cells.zone, choose_origin(cells.values))
    labels = _distinct(cells.labels)
    if declared is Declared.CATEGORICAL or (
        declared is Declared.BY_DTYPE and cells.is_category
    ):
        return _categories(cells, labels)
    if labels and not isinstance(labels[0], str):
        return _quantities(labels)
    if labels and (values := read_quantities(labels)):
        return _quantities(values)
    if declared is not Declared.NOT_CATEGORICAL:
        # An empty column is categorical too, so that a label met when predicting is
        # an unseen level and not an error.
        return _categories(cells, labels)
    if labels:
        raise ValueError(
            f"it holds labels such as {least_like_a_quantity(labels)!r:.60}, but "
            "categorical_features says that it is not categorical."
        )
    return NUMBER


def relearn_column(cells: Cells, fitted: Column, is_asked: bool) -> Column:
    """Give back to a model's column what it dropped, from these cells.

    Whatever the model's questions rest on keeps its meaning, though levels may move.
    """
    if fitted.kind in LABELLED and not fitted.levels:
        learned = learn_column(cells, Declared.CATEGORICAL)
        # A question may still ask whether such a column is missing.
        if learned.kind == fitted.kind or fitted.kind == "ordered":
            return learned
        return Column("levels", tuple(sorted(learned.levels)))
    if not is_asked and isinstance(cells, Times) and cells.kind == fitted.kind:
        return learn_column(cells, Declared.NOT_CATEGORICAL)
    if fitted.kind != "levels" or not isinstance(cells, Labels):
        return fitted
    labels = _distinct(cells.labels)
    is_new = encode(Labels.listed(labels), fitted) == UNSEEN
    new = list(compress(labels, is_new.tolist()))
    if new and family(new[0]) != family(fitted.levels[0]):
        raise ValueError(
            f"it was fitted with levels such as {fitted.levels[0]!r:.60}, but its new "
            f"ones are of another type, such as {new[0]!r:.60}."
        )
    return Column("levels", tuple(sorted([*fitted.levels, *new])))


def _distinct(labels: list[Any]) -> list[Any]:
    distinct = dict.fromkeys(labels)
    distinct.pop(None, None)
    return list(distinct)


def _categories(cells: Labels, labels: list[Any]) -> Column:
    if (order := cells.order()) is not None:
        labels = _distinct(plain_labels(order))
    if labels and not isinstance(labels[0], str):
        _refuse_mixed(labels)
        if len(set(map(type, labels))) > 1:
            labels = _distinct(list(map(as_datetime, labels)))
    if order is not None:
        return Column("ordered", tuple(labels))
    return Column("levels", tuple(sorted(labels)))


def _quantities(values: list[Any]) -> Column:
    _refuse_mixed(values)
    if not isinstance(values[0], int | float):
        return describe_labels(values)
    return BOOLEAN if set(map(type, values)) == {bool} else NUMBER


def _refuse_mixed(values: list[Any]) -> None:
    if set(map(type, values)) <= {int, float}:
        return
    examples = dict(zip(map(family, values), values, strict=True))
    if len(examples) > 1:
        first, second, *_ = sorted(examples)
        raise ValueError(
            f"it mixes {first}, such as {examples[first]}, with {second}, such as "
            f"{examples[second]}."
        )
