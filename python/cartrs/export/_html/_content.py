"""What the page is told about a tree: a list for each fact, with an item per node."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from cartrs._model._survival import Survival
from cartrs._report import TextColumn
from cartrs.export._branches import Sides, read_split, surrogate_figures
from cartrs.export._html._new_rows import NewRows
from cartrs.export._html._outputs import describe_outputs, percentage_writer
from cartrs.export._html._survival import describe_survival
from cartrs.export._outline import Visit, branch_levels, busiest_part, leaf_counts
from cartrs.export._reports._rules import write_rules
from cartrs.export._subject import Subject, choose_target, node_rows, node_weights
from cartrs.export._wording._conditions import Condition, Wording
from cartrs.export._wording._names import class_labels, data_names, plain_names
from cartrs.export._wording._numbers import PROSE, quantity
from cartrs.export._wording._outcomes import node_spread
from cartrs.export._wording._sentences import sentence

# The table of a larger tree has a line for each branch below this many splits.
_SPLITS_IN_THE_TABLE = 255


class Options(NamedTuple):
    """What the caller asked for, and the characters allowed a set of levels."""

    feature_names: Collection[object] | None = None
    class_names: Collection[object] | None = None
    target_class: object = None
    level_room: int | None = None
    new_rows: NewRows | None = None


def describe(model: Subject, visits: list[Visit], options: Options) -> dict[str, Any]:
    """Describe `visits` as JSON data."""
    names = plain_names(model, options.feature_names)
    classes = class_labels(model, options.class_names)
    target = choose_target(model, options.target_class)
    shown = [visit.node for visit in visits]
    has_surrogates = model.missing == "surrogate"
    askers = [visit.node for visit in visits if visit.shows_split and has_surrogates]
    splits = {node: read_split(model, node) for node in askers}
    wording = Wording.of_splits(model, PROSE, visits, with_surrogates=has_surrogates)
    percentage = percentage_writer(surrogate_figures(splits.values()))
    features: dict[int, str] = {}  # only those in use, for a table may have millions

    def phrase(condition: Condition) -> tuple[int, str]:
        features[condition.feature] = names[condition.feature]
        return condition.feature, sentence(condition, "", options.level_room)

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
        "conditions": [None, *map(phrase, wording.branches(visits).values())],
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
        "depth": branch_levels(model.nodes, [0])[0] - 1,
        "features": features,
        "nodes": nodes | _figures(model, shown),
        "outputs": describe_outputs(model, shown, classes, target, options.new_rows),
        "newRows": options.new_rows and options.new_rows.describe(shown),
        "survival": describe_survival(model, shown),
        "table": _table(model, visits, leaves, options, classes),
    }


def _table(
    model: Subject,
    visits: list[Visit],
    leaves: list[int],
    options: Options,
    classes: list[list[str]],
) -> list[TextColumn]:
    """Write the table of leaves: the highest rate or value first, if there is one."""
    splits = [visit.node for visit in visits if visit.shows_split]
    listed = busiest_part(model.nodes, _SPLITS_IN_THE_TABLE, among=splits)
    names = data_names(model, options.feature_names)
    # Rules need a different name for each class, and otherwise use the labels.
    are_distinct = all(len(set(labels)) == len(labels) for labels in classes)
    class_names = options.class_names if are_distinct else None
    rules = write_rules(
        model,
        listed,
        names,
        class_names,
        options.target_class,
        options.level_room,
    )
    target = choose_target(model, options.target_class)
    if target is not None or not model.task.classes:
        values = model.nodes.value[:, 0, target or 0]
        rules.sort(key=lambda rule: -values[rule["leaf"]])
    numbers = [
        f"{node} ({leaves[node]:,} leaves)" if leaves[node] > 1 else str(node)
        for node in rules.field("leaf")
    ]
    _, *figures, rule = rules.columns()
    if options.new_rows:
        figures += options.new_rows.columns(rules.field("leaf"))
    return [TextColumn("leaf", numbers), *figures, rule]


def _figures(model: Subject, shown: list[int]) -> dict[str, Any]:
    nodes = model.nodes
    rows, weights = node_rows(model, shown), node_weights(model, shown)
    sizes = np.unique(rows)
    write = percentage_writer(sizes / rows[0])
    figures = {
        "rows": rows.tolist(),
        "shareOfRows": {size: write(size / rows.item(0)) for size in sizes.tolist()},
        "gain": list(map(quantity, model.gains[shown].tolist())),
    }
    if spread := node_spread(model, shown):
        figures["spread"] = {"name": spread.name.capitalize(), "texts": spread.texts}
    else:
        texts = list(map(quantity, nodes.impurity[shown].tolist()))
        figures["spread"] = {
            "name": f"Impurity ({model.task.criterion})",
            "texts": texts,
        }
    if isinstance(model.task, Survival):
        figures["expectedEvents"] = list(map(quantity, weights.tolist()))
    elif not np.allclose(rows, weights, rtol=1e-12, atol=0):
        figures["weight"] = PROSE.counts(weights.tolist(), PROSE.weights(weights))
    return figures
