"""What the page is told about a tree: a list for each fact, with an item per node."""

from typing import Any

import numpy as np

from cartrs.export._html._excerpt import leaf_counts
from cartrs.export._html._outputs import describe_outputs
from cartrs.export._outline import Visit, branch_levels
from cartrs.export._subject import Subject, node_weights
from cartrs.export._wording._conditions import (
    Condition,
    branch_conditions,
    surrogate_conditions,
)
from cartrs.export._wording._numbers import PROSE
from cartrs.export._wording._sentences import sentence


def describe(
    model: Subject,
    visits: list[Visit],
    names: list[str],
    classes: list[list[str]],
    level_room: int | None = None,
) -> dict[str, Any]:
    """Describe `visits` as JSON data, abridging sets of levels to `level_room`."""
    shown = [visit.node for visit in visits]
    branches = branch_conditions(model, visits, PROSE)
    surrogates = surrogate_conditions(model, branches, PROSE)
    features: dict[int, str] = {}  # only those in use, for a table may have millions

    def phrase(condition: Condition) -> tuple[int, str]:
        features[condition.feature] = names[condition.feature]
        return condition.feature, sentence(condition, "", level_room)

    place = {node: index for index, node in enumerate(shown)}
    leaves = leaf_counts(model.nodes)
    nodes = {
        "id": shown,
        "parent": [place.get(visit.parent, -1) for visit in visits],
        "leaves": [leaves[node] for node in shown],
        "conditions": [
            phrase(branches[visit.parent][not visit.is_left]) if visit.depth else None
            for visit in visits
        ],
        "surrogates": {
            place[node]: {
                "tried": [(phrase(s.left), s.agreement, s.adjusted) for s in tried],
                "othersGoLeft": bool(model.nodes.missing_go_to_left[node]),
            }
            for node, tried in surrogates.items()
            if tried
        },
    }
    return {
        "criterion": model.criterion,
        "depth": branch_levels(model.nodes, [0])[0] - 1,
        "features": features,
        "nodes": nodes | _figures(model, shown),
        "outputs": describe_outputs(model, shown, classes),
    }


def _figures(model: Subject, shown: list[int]) -> dict[str, Any]:
    nodes = model.nodes
    rows, weights = nodes.n_node_samples[shown], node_weights(model, shown)
    figures = {
        "rows": rows.tolist(),
        "impurity": list(map(PROSE.magnitude, nodes.impurity[shown].tolist())),
        "gain": list(map(PROSE.magnitude, model.gains[shown].tolist())),
    }
    if not np.allclose(rows, weights, rtol=1e-12, atol=0):
        figures["weight"] = PROSE.counts(weights.tolist())
    return figures
