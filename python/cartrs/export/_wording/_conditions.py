"""What each split asks of a row: the one description that every export reads.

`_sentences` puts a condition into words.
"""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from cartrs._nodes import Question
from cartrs._schema import Column
from cartrs.export._outline import Visit
from cartrs.export._subject import Subject
from cartrs.export._wording._numbers import NumberFormat
from cartrs.export._wording._thresholds import Cut, print_thresholds
from cartrs.export._wording._values import value_text

Relation = Literal[
    "<=",
    ">",
    "in",
    "not in",
    "is missing",
    "is not missing",
    # The same two for labels, where one never seen in training counts as missing.
    "is missing or unseen",
    "is a known level",
]


class Condition(NamedTuple):
    """The rows that take one branch of a split."""

    feature: int
    relation: Relation
    operand: str = ""  # the threshold of "<=" and ">", ready to print
    levels: tuple[Any, ...] = ()  # the labels of "in" and "not in"; booleans have one
    # Whether missing values come this way too. None if that needs no saying, or if
    # it is up to surrogates.
    takes_missing: bool | None = None
    # Whether to say that surrogates send other rows this way too.
    by_surrogate: bool = False


Branches = tuple[Condition, Condition]  # left, then right


class Surrogate(NamedTuple):
    """A stand-in for a split, and the rows that it sends each way."""

    left: Condition
    right: Condition
    agreement: float
    adjusted: float


def branch_conditions(
    model: Subject, visits: list[Visit], numbers: NumberFormat | None
) -> dict[int, Branches]:
    """Map each split that is shown to the conditions of its left and right branch.

    Thresholds of plain numbers are printed by `numbers`, or exactly if it is None.
    """
    splits = [visit for visit in visits if visit.shows_split]
    questions = [model.questions(visit.node) for visit in splits]
    own = [(asked[0], v.depth) for asked, v in zip(questions, splits, strict=True)]
    answers = _answers(model, own, numbers)
    return {
        visit.node: _with_unplaced_rows(model, visit.node, branches, len(asked) > 1)
        for visit, asked, branches in zip(splits, questions, answers, strict=True)
    }


def own_conditions(
    model: Subject, question: Question, numbers: NumberFormat | None
) -> Branches:
    """Describe the rows that one question sends each way, apart from any other."""
    return _answers(model, [(question, 0)], numbers)[0]


def surrogate_conditions(
    model: Subject, nodes: Iterable[int], numbers: NumberFormat | None
) -> dict[int, list[Surrogate]]:
    """Map each of `nodes` to its surrogates, best first."""
    questions = {node: model.questions(node)[1:] for node in nodes}
    every = [(question, 0) for asked in questions.values() for question in asked]
    answers = iter(_answers(model, every, numbers))
    return {
        node: [Surrogate(*next(answers), q.agreement, q.adjusted) for q in asked]
        for node, asked in questions.items()
    }


def _answers(
    model: Subject, asked: list[tuple[Question, int]], numbers: NumberFormat | None
) -> list[Branches]:
    """Describe the rows that each question, at its depth, can place by itself."""
    columns = model.schema.columns
    rounded = {}
    if numbers is not None:
        cuts = {
            index: Cut(question.feature, question.threshold, depth)
            for index, (question, depth) in enumerate(asked)
            if columns[question.feature].kind == "number"
            and question.threshold < math.inf
        }
        texts = print_thresholds(list(cuts.values()), model.feature_ranges, numbers)
        rounded = dict(zip(cuts, texts, strict=True))
    return [
        _sides(question, columns[question.feature], rounded.get(index))
        for index, (question, _) in enumerate(asked)
    ]


def _sides(question: Question, column: Column, rounded: str | None) -> Branches:
    feature, threshold = question.feature, question.threshold
    if column.kind == "levels":
        low, high = (
            Condition(feature, "in", levels=tuple(column.levels[i] for i in side))
            for side in (question.left_levels, question.right_levels)
        )
    elif threshold == math.inf:
        low, high = presence(feature, column)
    elif column.kind == "boolean":
        low, high = (Condition(feature, "in", levels=(side,)) for side in (False, True))
    else:
        operand = rounded or value_text(column, threshold)
        low, high = Condition(feature, "<=", operand), Condition(feature, ">", operand)
    return (high, low) if question.is_reversed else (low, high)


def presence(feature: int, column: Column) -> Branches:
    """Describe the rows that have a value in a column, and those that lack one."""
    if column.levels:
        known = Condition(feature, "is a known level")
        return known, Condition(feature, "is missing or unseen")
    return Condition(feature, "is not missing"), Condition(feature, "is missing")


def _with_unplaced_rows(
    model: Subject, node: int, branches: Branches, has_surrogates: bool
) -> Branches:
    """Add where the rows go that the split's own question cannot place."""
    left, right = branches
    column = model.schema.columns[left.feature]
    had_missing = model.had_missing.item(left.feature)
    # A new row can always have a level that is on neither side.
    if not (had_missing or column.kind == "levels"):
        return branches
    if has_surrogates:
        return left._replace(by_surrogate=True), right._replace(by_surrogate=True)
    if not (left.operand or left.levels or right.levels):
        return branches

    goes_left = bool(model.nodes.missing_go_to_left[node])
    usual, other = (left, right) if goes_left else (right, left)
    if column.kind == "levels" and len(other.levels) == len(column.levels):
        other, usual = presence(left.feature, column)
    else:
        if column.kind == "levels":
            # Its own list would leave out the unseen and unlisted levels that it takes.
            usual = other._replace(relation="not in")
        if had_missing:
            usual = usual._replace(takes_missing=True)
            other = other._replace(takes_missing=False)
    return (usual, other) if goes_left else (other, usual)
