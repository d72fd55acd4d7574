"""What the page is told about a tree: a list for each fact, with an item per node."""

from typing import Any

import numpy as np

from cartrs.export._branches import Sides, read_split, surrogate_figures
from cartrs.export._html._excerpt import leaf_counts
from cartrs.export._html._outputs import describe_outputs, percentage_writer
from cartrs.export._outline import Visit, branch_levels
from cartrs.export._subject import Subject, node_weights
from cartrs.export._wording._conditions import Condition, Wording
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
    splits = {v.node: read_split(model, v.node) for v in visits if v.shows_split}
    wording = Wording.of_splits(model, PROSE, visits, with_surrogates=True)
    percentage = percentage_writer(surrogate_figures(splits.values()))
    features: dict[int, str] = {}  # only those in use, for a table may have millions

    def phrase(condition: Condition) -> tuple[int, str]:
        features[condition.feature] = names[condition.feature]
        return condition.feature, sentence(condition, "", level_room)

    def surrogate(sides: Sides) -> tuple[tuple[int, str], str, str]:
        question = sides.question
        left = phrase(wording.values(sides.feature, sides.left))
        return left, percentage(question.agreement), percentage(question.adjusted)

    place = {node: index for index, node in enumerate(shown)}
    leaves = leaf_counts(model.nodes)
    nodes = {
        "id": shown,
        "parent": [place.get(visit.parent, -1) for visit in visits],
        "leaves": [leaves[node] for node in shown],
        "conditions": [
            phrase(wording.branch(splits[visit.parent].branch(visit.is_left)))
            if visit.depth
            else None
            for visit in visits
        ],
        "surrogates": {
            place[node]: {
                "tried": list(map(surrogate, split.surrogates)),
                "defaultIsLeft": split.default_is_left,
            }
            for node, split in splits.items()
            if split.surrogates
        },
    }
    return {
        "criterion": model.task.criterion,
        "depth": branch_levels(model.nodes, [0])[0] - 1,
        "features": features,
        "nodes": nodes | _figures(model, shown),
        "outputs": describe_outputs(model, shown, classes),
    }


def _figures(model: Subject, shown: list[int]) -> dict[str, Any]:
    nodes = model.nodes
    rows, weights = nodes.n_node_samples[shown], node_weights(model, shown)
    sizes = np.unique(rows)
    write = percentage_writer(sizes / rows[0])
    figures = {
        "rows": rows.tolist(),
        "shareOfRows": {size: write(size / rows.item(0)) for size in sizes.tolist()},
        "impurity": list(map(PROSE.magnitude, nodes.impurity[shown].tolist())),
        "gain": list(map(PROSE.magnitude, model.gains[shown].tolist())),
    }
    if not np.allclose(rows, weights, rtol=1e-12, atol=0):
        figures["weight"] = PROSE.counts(weights.tolist(), PROSE.weights(weights))
    return figures
