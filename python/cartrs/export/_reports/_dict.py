"""A tree as nested dicts."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from cartrs._model._schema import Column
from cartrs.export._arguments import check_count
from cartrs.export._branches import Interval, Sides, labels_of, read_split
from cartrs.export._docs import with_shared_docs
from cartrs.export._outline import outline
from cartrs.export._subject import Subject, as_subject
from cartrs.export._wording._conditions import Wording
from cartrs.export._wording._names import data_names, plain_names
from cartrs.export._wording._outcomes import Record, node_outcomes
from cartrs.export._wording._sentences import sentence
from cartrs.export._wording._values import plain_value


@with_shared_docs
def export_dict(
    decision_tree: object,
    *,
    feature_names: Collection[object] | None = None,
    class_names: Collection[object] | None = None,
    max_depth: int | None = None,
) -> Record:
    """Give a tree as nested dicts of plain data, which strict JSON can hold.

    Parameters
    ----------
    decision_tree : estimator or Model
        A fitted tree, from cartrs or from scikit-learn.
    {names}
    max_depth : int, default=None
        The depth of the last nodes to give; the root's is 0. None gives them all.
        Python's `json` and `repr` may refuse dicts nested about 1,000 deep.

    Returns
    -------
    dict
        The root. Labels and numbers that JSON lacks, such as dates, are text.

        - Every node has its number, ``node``; ``is_leaf``; the ``condition`` that
          leads to it, in words; its ``impurity``; and the prediction and training
          figures that `export_rules` gives for a leaf.
        - A split has a question, its ``gain``, the nodes ``left`` and ``right``, and
          ``surrogates``: more questions, with ``agreement`` and ``adjusted``. The first
          question that can place a row does so. Other rows go to the side named by
          ``missing``.
        - A question has a ``feature`` and its ``kind``. Most then have a ``threshold``
          and the side for values ``at_most`` that; None is above every value.
        - A question about labels has ``left_levels``, ``right_levels``, and the side
          for all ``others`` that are present. If that is None, it cannot place them.

    Examples
    --------
    >>> from cartrs import DecisionTreeRegressor, export_dict
    >>> tree = DecisionTreeRegressor().fit([[20], [40]], [1.5, 4.0])
    >>> root = export_dict(tree, feature_names=["age"])
    >>> root["feature"], root["threshold"]
    ('age', 30.0)
    >>> root["right"]["condition"], root["right"]["prediction"]
    ('age > 30', 4.0)
    """
    model = as_subject(decision_tree)
    check_count("max_depth", max_depth)
    names, printed = data_names(model, feature_names), plain_names(model, feature_names)
    visits = [visit for visit in outline(model.nodes, max_depth) if not visit.is_beyond]
    outcomes = node_outcomes(model, [visit.node for visit in visits], class_names)
    conditions = Wording(model, is_literal=True).branches(visits)

    records: dict[int, Record] = {}
    for visit, outcome in zip(visits, outcomes, strict=True):
        node = visit.node
        record = {"node": node, "is_leaf": visit.is_leaf, "condition": None, **outcome}
        record["impurity"] = model.nodes.impurity.item(node)
        if not visit.is_leaf and visit.depth != max_depth:
            record |= _split(model, node, names)
        record = records[node] = _for_json(record)
        if visit.depth > 0:
            condition = conditions[node]
            record["condition"] = sentence(condition, printed[condition.feature])
            records[visit.parent][_side(visit.is_left)] = record
    return records[0]


def _split(model: Subject, node: int, names: list[str]) -> Record:
    def describe(sides: Sides) -> Record:
        column = model.schema.columns[sides.feature]
        subject = {"feature": names[sides.feature], "kind": column.kind}
        return subject | _question(sides, column)

    own, surrogates, default_is_left = read_split(model, node)
    return describe(own) | {
        "missing": _side(default_is_left),
        "gain": model.gains.item(node),
        "surrogates": [
            describe(each)
            | {"agreement": each.question.agreement, "adjusted": each.question.adjusted}
            for each in surrogates
        ],
    }


def _question(sides: Sides, column: Column) -> Record:
    question, left, right = sides
    labels = labels_of(column)
    listed: tuple[Sequence[int], ...] = question.left_levels, question.right_levels
    if isinstance(left, Interval) and isinstance(right, Interval):
        if not labels:
            cut = question.threshold
            threshold = None if cut == math.inf else plain_value(column, cut)
            return {"threshold": threshold, "at_most": _side(left.above is None)}
        listed = left.positions(len(labels)), right.positions(len(labels))
    others = question.others_go_left
    return {
        "left_levels": [labels[position] for position in listed[0]],
        "right_levels": [labels[position] for position in listed[1]],
        "others": None if others is None else _side(others),
    }


def _side(is_left: bool) -> str:
    return "left" if is_left else "right"


def _for_json(data: Any) -> Any:
    """Convert one node's fields, before its children are added."""
    if isinstance(data, dict):
        return {str(key): _for_json(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(_for_json, data))
    if isinstance(data, float):
        return data if math.isfinite(data) else str(data)
    return data if isinstance(data, str | int | None) else str(data)
