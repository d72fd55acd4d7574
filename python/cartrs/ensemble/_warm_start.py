"""Adding trees to a forest that has already dropped the labels that it did not need."""

from dataclasses import replace

import numpy as np

from cartrs import _core
from cartrs._model._forest import FittedForest
from cartrs._model._schema import Schema
from cartrs._model._task import Task

_ADVICE = "Pass the same kind of data, or set warm_start=False to start again."


def adapt(earlier: FittedForest, schema: Schema, task: Task) -> _core.Forest:
    """Give the earlier trees, numbering their levels as a new fit does, or refuse."""
    old = earlier.schema
    if (old.names, len(old.columns)) != (schema.names, len(schema.columns)):
        raise ValueError(
            "warm_start needs X to have the columns that the forest was fitted on, in "
            f"the same order. {_ADVICE}"
        )
    if earlier.task.widths != task.widths or not all(
        map(np.array_equal, earlier.task.classes, task.classes)
    ):
        raise ValueError(
            "warm_start needs y to have the outputs and classes that the forest was "
            f"fitted on. {_ADVICE}"
        )
    positions = {}
    for feature in earlier._forest.usage():
        before, now = old.columns[feature], schema.columns[feature]
        if before.kind == now.kind == "levels":
            position_of = {label: place for place, label in enumerate(now.levels)}
            positions[feature] = [position_of.get(each, -1) for each in before.levels]
            is_alike = -1 not in positions[feature]
        else:
            is_alike = replace(before, dropped=()) == replace(now, dropped=())
        if not is_alike:
            raise ValueError(
                f"warm_start cannot use column "
                f"{schema.names[feature] if schema.names else feature!r}: it has "
                f"another type or lacks levels that the earlier trees use. {_ADVICE}"
            )
    return earlier._forest.renumbered(positions) if positions else earlier._forest


def join(
    earlier: FittedForest, trees: _core.Forest, later: FittedForest
) -> FittedForest:
    """Put the ``trees`` that `adapt` gave before those of the ``later`` fit."""
    both = [part[i] for part in (trees, later._forest) for i in range(len(part))]
    return replace(
        later,
        _forest=_core.Forest(both),
        had_missing=earlier.had_missing | later.had_missing,
        whole_numbers=earlier.whole_numbers & later.whole_numbers,
        feature_ranges=np.maximum(earlier.feature_ranges, later.feature_ranges),
        pooled_levels=np.maximum(earlier.pooled_levels, later.pooled_levels),
    )
