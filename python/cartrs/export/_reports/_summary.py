"""A report of a fitted tree."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cartrs._model._task import Classification
from cartrs._model._tree import FittedTree
from cartrs._report import TextColumn, left_out, text_table
from cartrs.export._branches import read_split, surrogate_figures
from cartrs.export._outline import outline
from cartrs.export._reports._pooling import pooling_lines
from cartrs.export._wording._conditions import Condition, Wording
from cartrs.export._wording._names import plain_names
from cartrs.export._wording._numbers import (
    PROSE,
    NumberFormat,
    percentages,
    significant,
)
from cartrs.export._wording._outcomes import (
    counted,
    node_outcomes,
    prediction_writer,
    rate_writer,
)
from cartrs.export._wording._sentences import LEVELS_IN_PROSE, level_set, sentence

_SHOWN_AT_A_PROMPT = 15  # entries in each section
_AGREEMENT = NumberFormat(None, usual=3, padded=True)
_TABLE_HEADINGS = ("n_leaves", "alpha", "cp", "rel_error", "cv_error", "cv_std")


class Summary(str):
    """Text that shows as itself at a prompt, with its long sections cut short."""

    _brief: str

    def __repr__(self) -> str:
        return self._brief


class _Section(NamedTuple):
    heading: list[str]
    entries: list[str]
    focus: int | None = None  # an entry that is never cut

    def text(self, is_brief: bool) -> str:
        count = len(self.entries)
        kept: Iterable[int] = range(count)
        if is_brief and count > _SHOWN_AT_A_PROMPT + 1:
            kept = sorted({*range(_SHOWN_AT_A_PROMPT), self.focus or 0})
        lines, expected = list(self.heading), 0
        for position in [*kept, count]:
            if position > expected:
                lines.append(left_out(position - expected))
            lines.extend(self.entries[position : position + 1])
            expected = position + 1
        return "\n  ".join("\n".join(lines).split("\n"))


def summary(model: FittedTree) -> Summary:
    """Report a tree's size, importances, pruning table and splits.

    Parameters
    ----------
    model : FittedTree
        The fitted tree.

    Returns
    -------
    str
        The report. A prompt or a notebook shows the start of each section, and
        `print` shows all of it.
    """
    names = plain_names(model)
    sections = [_overview(model)]
    if model.n_leaves > 1:
        sections.append(_importances(model, names))
    if pooling := pooling_lines(model, names):
        sections.append(_Section(["Pooled levels"], pooling))
    if len(model.pruning_table["n_leaves"]) > 1:
        sections.append(_pruning(model))
    sections.append(_splits(model, names))
    report = Summary("\n\n".join(each.text(is_brief=False) for each in sections))
    report._brief = "\n\n".join(each.text(is_brief=True) for each in sections)
    return report


def _overview(model: FittedTree) -> _Section:
    task = model.task.name.capitalize()
    size = f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth:,}"
    rows = model.nodes.n_node_samples.item(0)
    data = f"{counted(rows, 'row')}, {counted(model.n_features, 'feature')}"
    if model.n_outputs > 1:
        data += f", {model.n_outputs:,} outputs"
    facts = [f"fitted on: {data}"]
    for labels in model.task.classes:
        facts.append(f"classes: {level_set(list(labels), LEVELS_IN_PROSE)}")
    quantile = f" {model.task.quantile:g}" if model.task.criterion == "quantile" else ""
    losses = "" if model.loss_matrix is None else ", with a loss matrix"
    facts.append(f"criterion: {model.task.criterion}{quantile}{losses}")
    if model.missing == "surrogate":
        facts.append("missing values: placed by surrogates")
    if model.ccp_alpha > 0 or model.prune_on == "error":
        facts.append(f"pruned: on {model.prune_on}, at alpha {model.ccp_alpha:.4g}")
    return _Section([f"{task} tree: {size}"], facts)


def _importances(model: FittedTree, names: list[str]) -> _Section:
    shares = model.feature_importances
    ranked = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
    columns = [
        TextColumn(
            "importance", list(map(percentages(shares), shares[ranked].tolist()))
        ),
        TextColumn("feature", [names[feature] for feature in ranked], is_words=True),
    ]
    headings, *entries = text_table(columns)
    if n_others := len(names) - len(ranked):
        entries.append(f"{'0%':>{len('importance')}}  ({counted(n_others, 'other')})")
    return _Section(["Importances", headings], entries)


def _pruning(model: FittedTree) -> _Section:
    table = model.pruning_table
    sizes = table["n_leaves"].tolist()
    columns = {"n_leaves": [f"{size:,}" for size in sizes]}
    for heading in filter(table.__contains__, _TABLE_HEADINGS[1:]):
        columns[heading] = list(
            map(significant(table[heading]), table[heading].tolist())
        )
    columns[""] = ["<- this tree" * (size == model.n_leaves) for size in sizes]
    headings, *entries = text_table([TextColumn(*each) for each in columns.items()])
    focus = sizes.index(model.n_leaves) if model.n_leaves in sizes else None
    title = "Pruning table (cp and errors are relative to the root's)"
    return _Section([title, headings], entries, focus)


def _splits(model: FittedTree, names: list[str]) -> _Section:
    nodes = model.nodes
    visits = outline(nodes, None)
    described = _describe_nodes(model)
    wording = Wording.of_splits(model, PROSE, visits, with_surrogates=True)
    by_depth = sorted(visits, key=lambda visit: visit.depth)
    splits = {v.node: read_split(model, v.node) for v in by_depth if not v.is_leaf}
    write_share = _AGREEMENT.shares(surrogate_figures(splits.values()))

    def words(condition: Condition) -> str:
        return sentence(condition, names[condition.feature], LEVELS_IN_PROSE)

    entries = []
    for node, split in splits.items():
        lines = [f"{described[node]}; gain {model.gains.item(node):.4g}"]
        children = nodes.children_left.item(node), nodes.children_right.item(node)
        for is_left, child in zip((True, False), children, strict=True):
            side = "left " if is_left else "right"
            condition = words(wording.branch(split.branch(is_left)))
            lines.append(f"  {side}  {condition}  ->  {described[child]}")
        for question, left, _ in split.surrogates:
            condition = words(wording.values(question.feature, left))
            agreement, adjusted = map(
                write_share, (question.agreement, question.adjusted)
            )
            figures = f"agreement {agreement}, adjusted {adjusted}"
            lines.append(f"  surrogate for left  {condition}  ({figures})")
        entries.append("\n".join(lines))
    if not entries:
        return _Section(["No splits"], described)
    return _Section(["Splits, level by level"], entries)


def _describe_nodes(model: FittedTree) -> list[str]:
    is_leaf = (model.nodes.children_left < 0).tolist()
    outcomes = node_outcomes(model, list(range(len(is_leaf))))
    are_classes = isinstance(model.task, Classification)
    write = prediction_writer([each["prediction"] for each in outcomes], are_classes)
    write_rate = rate_writer([each.get("weighted_rate") for each in outcomes])
    described = []
    for node, outcome in enumerate(outcomes):
        kind = "leaf" if is_leaf[node] else "node"
        rows, text = counted(outcome["rows"], "row"), write(outcome["prediction"])
        rate = f" ({write_rate(outcome['weighted_rate'])})" if are_classes else ""
        described.append(f"{kind} {node}: {rows}, predicts {text}{rate}")
    return described
