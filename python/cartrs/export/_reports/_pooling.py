"""What became of the columns whose levels could be pooled."""

import numpy as np

from cartrs._model._tree import FittedTree
from cartrs.export._wording._outcomes import counted


def pooling_lines(model: FittedTree, names: list[str]) -> list[str]:
    """Say, for each such column, how many of its levels the tree tells apart."""
    pooled = np.flatnonzero(model.pooled_levels).tolist()
    named: dict[int, set[int]] = {}
    for node in range(2 * model.n_leaves - 1) if pooled else ():
        for question in model.questions(node):
            levels = named.setdefault(question.feature, set())
            levels.update(question.left_levels, question.right_levels)

    def describe(feature: int) -> str:
        total = counted(model.pooled_levels.item(feature), "level")
        if feature not in named:
            return f"ignored; no split asks about its {total}"
        if not named[feature]:
            return f"all {total} pooled; splits ask only whether it is missing"
        return (
            f"splits name {len(named[feature]):,} of its {total}, and pool any others"
        )

    return [f"{names[feature]}: {describe(feature)}" for feature in pooled]
