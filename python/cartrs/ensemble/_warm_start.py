"""Adding trees to a forest that has already dropped the labels that it did not need."""

from dataclasses import replace

import numpy as np

from cartrs import _core
from cartrs._fit._problem import Problem
from cartrs._model._forest import FittedForest

_ADVICE = "Pass the same kind of data, or set warm_start=False to start again."


def adapt(earlier: FittedForest, problem: Problem) -> _core.Forest:
    """Give the earlier trees, numbering their levels as a new fit does, or refuse."""
    old, schema, task = earlier.schema, problem.schema, problem.target.task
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
    _require_same_rules(earlier, problem)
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


def _require_same_rules(earlier: FittedForest, problem: Problem) -> None:
    """Refuse to change the settings that a forest holds once, for all its trees."""
    before, now = earlier.loss_matrix, problem.costs.losses
    has_surrogates = problem.growth.max_surrogates is not None
    is_same = {
        "loss_matrix": np.array_equal(
            () if before is None else before.ravel(), () if now is None else now
        ),
        "missing": has_surrogates == (earlier.missing == "surrogate"),
    }
    if changed := [name for name in is_same if not is_same[name]]:
        raise ValueError(
            f"{changed[0]} cannot change under warm_start, since it holds for all the "
            "trees. Set warm_start=False to start again."
        )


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
