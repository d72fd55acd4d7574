"""Dropping from a model the levels and ranges that no split or surrogate uses.

They come from the training data, and a model is often shared where that may not be.
"""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._level_types import types_of_labels, types_spelled
from cartrs._model._schema import Column, Schema


def trim(
    tree: _core.Tree, schema: Schema, ranges: NDArray[np.float64]
) -> tuple[_core.Tree, Schema, NDArray[np.float64]]:
    """Drop unused labels, origins and ranges. Every row still reaches the same leaf."""
    if schema.is_categorical is None and tree.feature_importances().all():
        return tree, schema, ranges  # Every column is in use, so spare a copy.

    arrays: dict[str, Any] = dict(tree.arrays())
    _, features, thresholds = list_questions(arrays)
    is_asked = np.zeros(len(ranges), bool)
    is_asked[features] = True
    listed = arrays["level"]
    level_features = features[np.isnan(thresholds)]
    feature_of_level = np.repeat(level_features, arrays["n_levels"])
    is_split_unpooled = np.zeros(len(ranges), bool)
    is_split_unpooled[arrays["feature"][arrays["feature"] >= 0]] = True
    is_split_unpooled[level_features[arrays["others_side"] != 0]] = False
    by_feature = np.argsort(feature_of_level, kind="stable")
    starts = np.searchsorted(feature_of_level[by_feature], np.arange(len(ranges) + 1))

    columns, renumbered = list(schema.columns), listed.copy()
    for feature, column in schema._non_numeric.items():
        if not is_asked[feature]:
            columns[feature] = _emptied(column)
        elif column.kind == "levels":
            entries = by_feature[starts[feature] : starts[feature + 1]]
            needed = np.unique(listed[entries]).tolist()
            if len(needed) < len(column.levels):
                kept = column.level_index.with_confusable(needed)
                columns[feature] = _keeping(column, kept)
                renumbered[entries] = np.searchsorted(kept, listed[entries])
        expects_levels = bool(is_split_unpooled[feature] and columns[feature].levels)
        if expects_levels != column.expects_levels:
            columns[feature] = replace(columns[feature], expects_levels=expects_levels)
    if (renumbered != listed).any():
        tree = _core.Tree(arrays | {"level": renumbered})
    if schema._non_numeric:
        schema = replace(schema, columns=tuple(columns))
    return tree, schema, np.where(is_asked, ranges, 0.0)


def list_questions(arrays: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
    """Find each question's node, feature and threshold, in the order of "level"."""
    splits = np.flatnonzero(arrays["feature"] >= 0)
    counts = arrays["n_surrogates"]
    own = splits, arrays["feature"][splits], arrays["threshold"][splits]
    if not len(counts):
        return list(own)
    surrogates = (
        np.repeat(splits, counts),
        arrays["surrogate_feature"],
        arrays["surrogate_threshold"],
    )
    joined = [np.concatenate(pair) for pair in zip(own, surrogates, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return [array[order] for array in joined]


def _emptied(column: Column) -> Column:
    types = {*column.dropped, *types_of_labels(column.levels)}
    dropped = ("text",) if "text" in types else tuple(sorted(types))
    return replace(column, levels=(), origin=0, dropped=dropped)


def _keeping(column: Column, kept: list[int]) -> Column:
    is_dropped = np.ones(len(column.levels), bool)
    is_dropped[kept] = False
    gone = list(compress(column.levels, is_dropped.tolist()))
    types = {*column.dropped, *types_of_labels(gone), *types_spelled(gone)}
    levels = tuple(column.levels[position] for position in kept)
    return replace(column, levels=levels, dropped=tuple(sorted(types)))
