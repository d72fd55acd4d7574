"""The text in each box of a diagram, for Graphviz and matplotlib alike."""

import textwrap
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cartrs._model._classification import Classification
from cartrs._model._survival import Survival
from cartrs.export._arguments import check_count, check_flags, require
from cartrs.export._outline import Visit
from cartrs.export._subject import (
    Subject,
    choose_target,
    node_rows,
    node_weights,
    predicted_classes,
)
from cartrs.export._wording._conditions import Condition, Wording
from cartrs.export._wording._names import class_labels, has_worded_classes
from cartrs.export._wording._numbers import LARGE, NOISE, NumberFormat, quantities
from cartrs.export._wording._outcomes import node_rates, node_spread, survival_captions
from cartrs.export._wording._sentences import (
    claim,
    is_abridged,
    level_set,
    level_texts,
    remark,
)

# A list of values breaks where scikit-learn's does: each item takes up its own
# length and a fixed overhead, out of this much room on a line.
_LIST_ROOM, _ITEM_OVERHEAD = 74, 4
# Characters of a set of levels that a box shows, and of those on one line.
_LEVELS_ROOM, _LEVELS_LINE = 60, 30
FOOTNOTE_LINE = 100


@dataclass(frozen=True)
class Notation:
    """How an output format writes the parts of a label."""

    escape: Callable[[str], str]  # for the user's names; ours need none
    newline: str = "\n"
    at_most: str = "<="
    number_sign: str = "#"
    subscript: str = "[{}]"


@dataclass(frozen=True)
class LabelOptions:
    """The caller's choice of what goes in a box, under the public names."""

    class_names: Collection[object] | bool | None
    label: str
    impurity: bool
    node_ids: bool
    proportion: bool
    precision: int | None
    target_class: object

    def __post_init__(self) -> None:
        is_known = isinstance(self.label, str) and self.label in ("all", "root", "none")
        require(is_known, "label", self.label, "'all', 'root' or 'none'")
        check_count("precision", self.precision)
        check_flags(
            impurity=self.impurity, node_ids=self.node_ids, proportion=self.proportion
        )

    def target(self, model: Subject) -> int | None:
        """Find the class whose rate to show. As in scikit-learn, by default none."""
        is_given = self.target_class is not None
        return choose_target(model, self.target_class) if is_given else None


class Labels(NamedTuple):
    """A diagram's text."""

    boxes: dict[int, str]  # for each node within the depth limit
    footnotes: list[str]  # lines, unescaped, that list the sets which boxes abridge


def node_labels(
    model: Subject,
    visits: list[Visit],
    columns: list[str] | None,
    options: LabelOptions,
    notation: Notation,
) -> Labels:
    """Write all that a diagram of `visits` says."""
    numbers = NumberFormat(options.precision, usual=3, padded=False)
    wording = Wording.of_splits(model, numbers, visits, is_literal=True)
    conditions = wording.branches(visits)
    questions = {v.parent: conditions[v.node] for v in visits if v.is_left}
    footnotes: dict[str, int] = {}  # the number of each abridged set
    names = [notation.escape(name) for name in columns or ()]
    shown = [visit.node for visit in visits if not visit.is_beyond]
    statistics = _statistics(model, shown, options, numbers, notation)

    is_survival = isinstance(model.task, Survival)
    own = survival_captions(model, shown) if is_survival else [{}] * len(shown)

    labels = {}
    for row, node in enumerate(shown):
        is_captioned = options.label == "all" or (options.label == "root" and node == 0)
        lines = []
        if options.node_ids:
            number = f"{notation.number_sign}{node}"
            lines.append(f"node {number}" if is_captioned else number)
        if question := questions.get(node):
            mark = ""
            if is_abridged(question.levels, _LEVELS_ROOM):
                whole = level_set(question.levels)
                mark = f" [{footnotes.setdefault(whole, len(footnotes) + 1)}]"
            lines.extend(_question(question, mark, names, notation))
        figures = {caption: texts[row] for caption, texts in statistics.items()}
        for caption, text in (figures | own[row]).items():
            lines.append(f"{caption} = {text}" if is_captioned else text)
        labels[node] = notation.newline.join(lines)
    notes = (f"[{number}] {levels}" for levels, number in footnotes.items())
    wrap = textwrap.TextWrapper(FOOTNOTE_LINE, break_on_hyphens=False).wrap
    return Labels(labels, [line for note in notes for line in wrap(note)])


def _question(
    left: Condition, mark: str, names: list[str], notation: Notation
) -> list[str]:
    """Write the statement that is true of the rows going left."""
    feature = left.feature
    relation, operand = claim(left, _LEVELS_ROOM)
    name = names[feature] if names else "x" + notation.subscript.format(feature)
    symbol = notation.at_most if relation == "<=" else relation
    lines = [f"{name} {symbol}"]
    if left.levels and len(f"{name} {operand}") > _LEVELS_LINE:
        lines.extend(map(notation.escape, _folded(left.levels)))
        lines[-1] += mark
    elif operand:
        lines[0] += f" {notation.escape(operand)}"
    if others := remark(left):
        lines.append(others)
    elif left.takes_missing is False and left.relation != "in":
        lines.append("and not missing")
    return lines


def _folded(levels: tuple[object, ...]) -> list[str]:
    """Break a set of levels between its items, and within those that fill a line."""
    first, *others = level_texts(levels, _LEVELS_ROOM)
    lines = ["{" + first if others else first]
    for text in others:
        lines[-1] += ","
        if len(lines[-1]) + len(text) + len(" ,") > _LEVELS_LINE:
            lines.append(text)
        else:
            lines[-1] += f" {text}"
    lines[-1] += "}" if others else ""
    return [part for line in lines for part in textwrap.wrap(line, _LEVELS_LINE)]


def _statistics(
    model: Subject,
    shown: list[int],
    options: LabelOptions,
    numbers: NumberFormat,
    notation: Notation,
) -> dict[str, list[str]]:
    """Map the caption of each line of figures to its text in every box."""
    nodes = model.nodes
    statistics = {}
    # Large values, such as prices, are shown without decimals, and with a spread in
    # their own units in place of an impurity in squared ones.
    values = nodes.value[shown, 0, 0]
    is_large = (
        numbers.is_adaptive and model.n_outputs == 1 and abs(values).max() >= LARGE
    )
    if options.impurity and is_large and (spread := node_spread(model, shown)):
        statistics[spread.name] = spread.texts
    elif options.impurity:
        # Rounding can leave a pure node just off zero, but a regression's impurity is
        # in the target's units, so it may really be that small.
        floor = NOISE if isinstance(model.task, Classification) else 0.0
        statistics[model.task.criterion] = [
            numbers.within(impurity, max(floor, abs(impurity) / 10))
            for impurity in nodes.impurity[shown].tolist()
        ]

    rows = node_rows(model, shown).tolist()
    statistics["samples"] = list(map(str, rows))
    if options.proportion:
        # scikit-learn gives these one decimal, whatever the precision.
        digits = NumberFormat(None if numbers.is_adaptive else 1, usual=1, padded=True)
        parts = [100 * count / rows[0] for count in rows]
        write = digits.shares(parts, whole=100)
        statistics["samples"] = [f"{write(part)}%" for part in parts]

    if isinstance(model.task, Survival):  # Its value has a caption of its own.
        options.target(model)  # Called only to refuse any target_class.
        return statistics
    caption = "rate" if model.task.has_exposure else "value"
    if is_large:
        statistics[caption] = list(map(quantities(values), values.tolist()))
    else:
        tables = _value_tables(model, shown, options.proportion, numbers)
        statistics[caption] = [_value_text(table, notation) for table in tables]
    classes = _class_texts(model, options.class_names, notation)
    if len(classes) > 1:
        (winners,) = predicted_classes(model, shown)
        statistics["class"] = [classes[winner] for winner in winners]
    if (target := options.target(model)) is not None:
        label = (classes or _class_names(model, None, notation))[target]
        statistics[f"rate of {label}"] = node_rates(model, shown, target)
    return statistics


def _value_tables(
    model: Subject, shown: list[int], proportion: bool, numbers: NumberFormat
) -> list[list[list[str]]]:
    """Print each node's values, with a row for each output."""
    values = model.nodes.value[shown]
    if values.shape[2] == 1:
        columns = [
            map(numbers.values(each), each) for each in values[:, :, 0].T.tolist()
        ]
        return [[[text] for text in row] for row in zip(*columns, strict=True)]
    if proportion:
        write = numbers.shares(values)
        return [[list(map(write, row)) for row in table] for table in values.tolist()]
    # A node's weights are printed together: all as integers, or none.
    weights = values * node_weights(model, shown)[:, None, None]
    write = numbers.weights(weights)
    return [
        np.reshape(numbers.counts(table.ravel().tolist(), write), table.shape).tolist()
        for table in weights
    ]


def _class_texts(
    model: Subject, class_names: Collection[object] | bool | None, notation: Notation
) -> list[str]:
    """Name each class, or none if boxes are to have no class line."""
    if not isinstance(model.task, Classification) or model.n_outputs > 1:
        return []
    if isinstance(class_names, bool | np.bool_):
        count = len(model.task.classes[0]) if class_names else 0
        return ["y" + notation.subscript.format(index) for index in range(count)]
    if class_names is None and not has_worded_classes(model):
        return []
    return _class_names(model, class_names, notation)


def _class_names(
    model: Subject, class_names: Collection[object] | None, notation: Notation
) -> list[str]:
    (labels,) = class_labels(model, class_names, allow_extra=True)
    return [notation.escape(label) for label in labels]


def _value_text(table: list[list[str]], notation: Notation) -> str:
    """Lay out a node's values as NumPy would a number, a vector or a matrix."""
    if len(table) > 1:
        rows = [
            _bracketed(row, _LIST_ROOM - 2, f"{notation.newline} ") for row in table
        ]
        return f"[{notation.newline.join(rows)}]"
    (row,) = table
    return _bracketed(row, _LIST_ROOM, notation.newline) if len(row) > 1 else row[0]


def _bracketed(items: list[str], width: int, line_break: str) -> str:
    lines: list[list[str]] = []
    room = 0
    for item in items:
        size = len(item) + _ITEM_OVERHEAD
        if size > room:
            lines.append([])
            room = width
        lines[-1].append(item)
        room -= size
    return f"[{line_break.join(', '.join(line) for line in lines)}]"
