"""Dropping from a model the levels and ranges that no split or surrogate uses.

They come from the training data, and a model is often shared where that may not be.
"""

from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._column import LABELLED
from cartrs._data._level_types import types_of_labels, types_spelled
from cartrs._model._schema import Column, Schema

_Trees = TypeVar("_Trees", _core.Tree, _core.Forest)


def trim(
    trees: _Trees, schema: Schema, ranges: NDArray[np.float64]
) -> tuple[_Trees, Schema, NDArray[np.float64]]:
    """Drop unused labels, origins and ranges. Every row still reaches the same leaf."""
    usage = trees.usage()
    if not schema._non_numeric and len(usage) == len(ranges):
        return trees, schema, ranges

    columns, kept_levels = list(schema.columns), {}
    for feature, column in schema._non_numeric.items():
        if column.kind not in LABELLED and not column.origin:
            continue
        use = usage.get(feature)
        if use is None:
            column = _emptied(column)
        elif (listed := use["levels"]) is not None and len(listed) < len(column.levels):
            kept_levels[feature] = column.level_index.with_confusable(listed)
            column = _keeping(column, kept_levels[feature])
        is_split_unpooled = use and use["is_split_on"] and not use["is_pooled"]
        expects_levels = bool(is_split_unpooled and column.levels)
        if expects_levels != column.expects_levels:
            column = replace(column, expects_levels=expects_levels)
        columns[feature] = column
    if kept_levels:
        trees = trees.with_levels(kept_levels)
    if schema._non_numeric:
        schema = replace(schema, columns=tuple(columns))
    used_ranges = np.zeros_like(ranges)
    used_ranges[list(usage)] = ranges[list(usage)]
    return trees, schema, used_ranges


def _emptied(column: Column) -> Column:
    types = {*column.dropped, *types_of_labels(column.levels)}
    dropped = ("text",) if "text" in types else tuple(sorted(types))
    return Column(column.kind, zone=column.zone, dropped=dropped)


def _keeping(column: Column, kept: list[int]) -> Column:
    is_dropped = np.ones(len(column.levels), bool)
    is_dropped[kept] = False
    gone = list(compress(column.levels, is_dropped.tolist()))
    types = {*column.dropped, *types_of_labels(gone), *types_spelled(gone)}
    levels = tuple(column.levels[position] for position in kept)
    return replace(column, levels=levels, dropped=tuple(sorted(types)))
