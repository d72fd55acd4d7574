"""A tree as indented text."""

from collections.abc import Collection, Iterable

from cartrs._model._survival import Survival
from cartrs.export._arguments import check_count, check_flags
from cartrs.export._docs import with_shared_docs
from cartrs.export._outline import branch_levels, outline
from cartrs.export._subject import (
    Subject,
    as_subject,
    choose_target,
    node_weights,
    predicted_classes,
)
from cartrs.export._wording._conditions import Condition, Wording
from cartrs.export._wording._names import (
    across_outputs,
    class_labels,
    one_line,
    plain_names,
)
from cartrs.export._wording._numbers import NumberFormat
from cartrs.export._wording._outcomes import node_rates, survival_phrases
from cartrs.export._wording._sentences import claim, remark


@with_shared_docs
def export_text(
    decision_tree: object,
    *,
    feature_names: Collection[object] | None = None,
    class_names: Collection[object] | None = None,
    max_depth: int | None = 10,
    spacing: int | None = 3,
    decimals: int | None = None,
    show_weights: bool = False,
    target_class: object = None,
) -> str:
    """Write a tree as indented text, with a line for each branch and each leaf.

    Parameters
    ----------
    decision_tree : estimator or Model
        A fitted tree, from cartrs or from scikit-learn.
    {names}
    max_depth : int or None, default=10
        The depth of the last splits to write; the root's is 0. A deeper branch is
        reduced to one line. None writes the whole tree.
    spacing : int, default=3
        How far each level is indented.
    decimals : int, default=None
        Digits after the point. By default 2, and more wherever 2 would hide a
        threshold or a value.
    show_weights : bool, default=False
        Whether a leaf also gives the training weight of each class.
    target_class : label, default=None
        A class whose rate each leaf also gives.

    Returns
    -------
    str
        The lines, each ending in a newline.

    Examples
    --------
    >>> from cartrs import DecisionTreeClassifier, export_text
    >>> tree = DecisionTreeClassifier().fit([[0.001], [0.002]], ["low", "high"])
    >>> print(export_text(tree, feature_names=["dose"]), end="")
    |--- dose <= 0.0015
    |   |--- class: low
    |--- dose >  0.0015
    |   |--- class: high
    """
    model = as_subject(decision_tree)
    check_count("max_depth", max_depth)
    check_count("spacing", spacing, minimum=1)
    check_count("decimals", decimals)
    check_flags(show_weights=show_weights)
    columns = plain_names(model, feature_names)
    classes = [list(map(one_line, each)) for each in class_labels(model, class_names)]

    numbers = NumberFormat(decimals, usual=2, padded=True)
    visits = outline(model.nodes, max_depth)
    wording = Wording.of_splits(model, numbers, visits, is_literal=True)
    conditions = wording.branches(visits)
    leaves = [visit.node for visit in visits if visit.is_leaf]
    hidden = [visit.node for visit in visits if visit.is_beyond and not visit.is_leaf]
    predictions = _predictions(model, leaves, classes, numbers, show_weights)
    endings = dict(zip(leaves, predictions, strict=True))
    if target_class is not None:
        target = choose_target(model, target_class) or 0
        for leaf, rate in zip(leaves, node_rates(model, leaves, target), strict=True):
            endings[leaf] += f" (rate of {classes[0][target]}: {rate})"
    for node, levels in branch_levels(model.nodes, hidden).items():
        endings[node] = f"truncated branch of depth {levels}"

    width = spacing or 3
    indent, twig = "|" + " " * width, "|" + "-" * width
    lines = []
    for node, _, depth, _, _, _ in visits:
        if depth > 0:
            phrase = _phrase(conditions[node], columns)
            lines.append(f"{indent * (depth - 1)}{twig} {phrase}\n")
        if node in endings:
            lines.append(f"{indent * depth}{twig} {endings[node]}\n")
    return "".join(lines)


def _phrase(condition: Condition, columns: list[str]) -> str:
    relation, operand = claim(condition)
    aligned = "> " if relation == ">" else relation  # under its sibling's "<="
    words = [columns[condition.feature], aligned, operand, remark(condition)]
    return " ".join(filter(None, words))


def _predictions(
    model: Subject,
    leaves: list[int],
    classes: list[list[str]],
    numbers: NumberFormat,
    show_weights: bool,
) -> list[str]:
    if isinstance(model.task, Survival):
        return survival_phrases(model, leaves)
    outputs = model.nodes.value[leaves].swapaxes(0, 1)
    if not classes:
        columns = [map(numbers.values(each), each) for each in outputs[..., 0].tolist()]
        caption = "rate" if model.task.has_exposure else "value"
        return [f"{caption}: {_listed(row)}" for row in zip(*columns, strict=True)]

    winners = [
        [labels[best] for best in positions]
        for labels, positions in zip(
            classes, predicted_classes(model, leaves), strict=True
        )
    ]
    texts = [f"class: {winner}" for winner in _by_leaf(winners)]
    if not show_weights:
        return texts
    by_class = outputs * node_weights(model, leaves)[:, None]
    write = numbers.weights(by_class)
    weights = [
        [_listed(map(write, row[: len(labels)])) for row in rows]
        for labels, rows in zip(classes, by_class.tolist(), strict=True)
    ]
    return [
        f"weights: {weight} {text}"
        for weight, text in zip(_by_leaf(weights), texts, strict=True)
    ]


def _by_leaf(columns: list[list[str]]) -> list[str]:
    if len(columns) == 1:
        return columns[0]
    return list(map(across_outputs, zip(*columns, strict=True)))


def _listed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"
