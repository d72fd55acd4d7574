"""A report of a fitted tree or forest."""

import sys

import numpy as np

from cartrs._model._fitted import FittedModel
from cartrs._model._forest import FittedForest
from cartrs._model._pruning import Table
from cartrs._model._survival import Survival
from cartrs._model._tree import FittedTree
from cartrs._report import TextColumn, text_table
from cartrs.export._arguments import check_flags
from cartrs.export._branches import read_split, surrogate_figures
from cartrs.export._outline import busiest_part
from cartrs.export._reports._pooling import pooling_lines
from cartrs.export._subject import choose_target, node_rows
from cartrs.export._wording._conditions import Condition, Wording
from cartrs.export._wording._names import one_line, plain_names, target_name
from cartrs.export._wording._numbers import (
    PROSE,
    NumberFormat,
    percentages,
    quantity,
    significant,
)
from cartrs.export._wording._outcomes import (
    counted,
    node_outcomes,
    node_rates,
    node_spread,
    prediction_writer,
    rate_writer,
    survival_phrases,
)
from cartrs.export._wording._sentences import LEVELS_IN_PROSE, level_set, sentence

# What a summary lists unless it is to be full. Surrogates make each split longer.
_MOST_ENTRIES, _MOST_SPLITS, _MOST_SPLITS_WITH_SURROGATES = 10, 20, 9
_AGREEMENT = NumberFormat(None, usual=3, padded=True)
_REGRESSION_LOSSES = {
    "squared_error": "mean squared error",
    "absolute_error": "mean absolute error",
    "quantile": "mean pinball loss",
    "poisson": "mean half Poisson deviance",
}


class Summary(str):
    """Text that shows as itself at a prompt."""

    def __repr__(self) -> str:
        return str(self)


def summary(model: FittedTree, target_class: object, full: bool) -> Summary:
    """Report a tree's size, importances, pruning table and splits."""
    check_flags(full=full)
    target, names = choose_target(model, target_class), plain_names(model)
    most = sys.maxsize if full else _MOST_ENTRIES
    sections = [_overview(model)]
    if model.n_leaves > 1:
        sections.append(_importances(model, names, most))
    if pooling := pooling_lines(model, names):
        sections.append(["Pooled levels", *pooling[:most], *_more(len(pooling) - most)])
    if len((table := model.pruning_table)["n_leaves"]) > 1:
        sections.append(_pruning(table, model.n_leaves, most))
    sections.append(_splits(model, names, target, full))
    return _joined(sections)


def forest_summary(model: FittedForest, oob_loss: float | None, full: bool) -> Summary:
    """Report a forest's size, importances and any out-of-bag loss."""
    check_flags(full=full)
    size = (
        f"{counted(model.n_trees, 'tree')}, {counted(model.n_leaves, 'leaf', 'leaves')}"
    )
    overview = [
        f"{model.task.name.capitalize()} forest: {size}",
        *_settings(model, model.n_rows),
    ]
    if model.ccp_alpha > 0:
        overview.append(f"pruned: at alpha {quantity(model.ccp_alpha)}")
    if oob_loss is not None:
        unknown = "unknown, since every tree drew every row"
        loss = unknown if np.isnan(oob_loss) else quantity(oob_loss)
        overview.append(f"out-of-bag {_name_loss(model)}: {loss}")
    if model.kept_targets is not None:
        overview.append("training targets: kept, for quantiles")
    if model.n_leaves == model.n_trees:
        return _joined([overview])
    most = sys.maxsize if full else _MOST_ENTRIES
    return _joined([overview, _importances(model, plain_names(model), most)])


def _name_loss(model: FittedForest) -> str:
    if not model.task.classes:
        return _REGRESSION_LOSSES[model.task.criterion]
    return "error rate" if model.loss_matrix is None else "mean cost"


def _joined(sections: list[list[str]]) -> Summary:
    return Summary("\n\n".join("\n  ".join(lines) for lines in sections))


def _more(count: int) -> list[str]:
    return [f"... {count:,} more, which full=True shows"] * (count > 0)


def _overview(model: FittedTree) -> list[str]:
    task = model.task.name.capitalize()
    size = f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth:,}"
    facts = _settings(model, node_rows(model, [0]).item())
    if model.ccp_alpha > 0 or model.prune_on == "error":
        facts.append(
            f"pruned: on {model.prune_on}, at alpha {quantity(model.ccp_alpha)}"
        )
    return [f"{task} tree: {size}", *facts]


def _settings(model: FittedTree | FittedForest, rows: int) -> list[str]:
    data = f"{counted(rows, 'row')}, {counted(model.n_features, 'feature')}"
    if model.n_outputs > 1:
        data += f", {model.n_outputs:,} outputs"
    facts = [f"fitted on: {data}"]
    if name := target_name(model):
        unit = ", for each unit of exposure" * model.task.has_exposure
        facts.append(f"target: {name}{unit}")
    for labels in model.task.classes:
        facts.append(f"classes: {level_set(list(labels), LEVELS_IN_PROSE)}")
    quantile = f" {model.task.quantile:g}" if model.task.criterion == "quantile" else ""
    losses = "" if model.loss_matrix is None else ", with a loss matrix"
    facts.append(f"criterion: {model.task.criterion}{quantile}{losses}")
    if model.missing == "surrogate":
        facts.append("missing values: placed by surrogates")
    return facts


def _importances(model: FittedModel, names: list[str], most: int) -> list[str]:
    shares = model.feature_importances
    n_used = int(np.count_nonzero(shares))
    ranked = np.argsort(-shares, kind="stable")[: min(n_used, most)].tolist()
    texts = list(map(percentages(shares), shares[ranked].tolist()))
    features = TextColumn("feature", [names[i] for i in ranked], is_words=True)
    lines = text_table([TextColumn("importance", texts), features]) + _more(
        n_used - most
    )
    if n_unused := len(names) - n_used:
        lines.append(f"{'0%':>{len('importance')}}  ({counted(n_unused, 'other')})")
    return ["Importances", *lines]


def _pruning(table: Table, n_leaves: int, most: int) -> list[str]:
    """List the subtrees nearest this one, with the smallest, largest and best."""
    sizes = table["n_leaves"]
    here = int(sizes.searchsorted(n_leaves))
    nearest = np.argsort(abs(np.arange(len(sizes)) - here), kind="stable")[:most]
    best = table.get("cv_error", table["rel_error"]).argmin()
    rows = np.union1d(nearest, [0, best, len(sizes) - 1])
    shown = sizes[rows].tolist()
    columns = [TextColumn("n_leaves", [f"{size:,}" for size in shown])]
    for heading, values in table.items():
        if heading != "n_leaves":
            cells = map(significant(values[rows]), values[rows].tolist())
            columns.append(TextColumn(heading, list(cells)))
    columns.append(TextColumn("", ["<- this tree" * (n == n_leaves) for n in shown]))
    title = "Pruning table (cp and errors are relative to the root's)"
    return [title, *text_table(columns), *_more(len(sizes) - len(rows))]


def _splits(
    model: FittedTree, names: list[str], target: int | None, full: bool
) -> list[str]:
    nodes, has_surrogates = model.nodes, model.missing == "surrogate"
    most = _MOST_SPLITS_WITH_SURROGATES if has_surrogates else _MOST_SPLITS
    visits = busiest_part(nodes, model.n_leaves if full else most)
    described = _describe_nodes(model, [visit.node for visit in visits], target)
    wording = Wording.of_splits(model, PROSE, visits, with_surrogates=has_surrogates)
    conditions = wording.branches(visits)
    splits = [v.node for v in sorted(visits, key=lambda v: v.depth) if v.shows_split]
    with_surrogates = {n: read_split(model, n) for n in splits if has_surrogates}
    write_share = _AGREEMENT.shares(surrogate_figures(with_surrogates.values()))

    def words(condition: Condition) -> str:
        return sentence(condition, names[condition.feature], LEVELS_IN_PROSE)

    lines = []
    for node in splits:
        left, right = nodes.children_left.item(node), nodes.children_right.item(node)
        lines += [
            f"{described[node]}; gain {quantity(model.gains.item(node))}",
            f"  left   {words(conditions[left])}  ->  {described[left]}",
            f"  right  {words(conditions[right])}  ->  {described[right]}",
        ]
        for question, sent, _ in (
            with_surrogates[node].surrogates if has_surrogates else ()
        ):
            condition = words(wording.values(question.feature, sent))
            shares = map(write_share, (question.agreement, question.adjusted))
            figures = "agreement {}, adjusted {}".format(*shares)
            lines.append(f"  surrogate for left  {condition}  ({figures})")
    if not splits:
        return ["No splits", described[0]]
    return ["Splits, level by level", *lines, *_more(model.n_leaves - 1 - len(splits))]


def _describe_nodes(
    model: FittedTree, nodes: list[int], target: int | None
) -> dict[int, str]:
    outcomes = node_outcomes(model, nodes)
    are_classes = bool(model.task.classes)
    predictions = [each["prediction"] for each in outcomes]
    write = prediction_writer(predictions, are_classes)
    texts = [f"predicts {write(prediction)}" for prediction in predictions]
    remarks = [""] * len(nodes)
    if target is not None:
        label = one_line(model.task.classes[0][target])
        remarks = [f" (rate of {label}: {r})" for r in node_rates(model, nodes, target)]
    elif are_classes:
        rates = [each["weighted_rate"] for each in outcomes]
        remarks = [f" ({rate})" for rate in map(rate_writer(rates), rates)]
    elif isinstance(model.task, Survival):
        texts = survival_phrases(model, nodes)
    elif spread := node_spread(model, nodes):
        remarks = [f" ({spread.name} {text})" for text in spread.texts]
    kinds = np.where(model.nodes.children_left[nodes] < 0, "leaf", "node").tolist()
    return {
        node: f"{kind} {node}: {counted(each['rows'], 'row')}, {text}{remark}"
        for node, kind, each, text, remark in zip(
            nodes, kinds, outcomes, texts, remarks, strict=True
        )
    }
