"""A tree as a rule for each leaf."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import starmap
from types import MappingProxyType
from typing import NamedTuple

from cartrs._model._schema import Column
from cartrs._model._tree import FittedTree
from cartrs._report import Report, TextColumn, write_column
from cartrs.export._branches import Branch, LevelSet, Values, labels_of, merge_paths
from cartrs.export._docs import with_shared_docs
from cartrs.export._outline import Visit, outline
from cartrs.export._subject import Subject, as_subject, choose_target
from cartrs.export._wording._conditions import Condition, Wording, as_lone_level
from cartrs.export._wording._names import data_names, one_line, target_name
from cartrs.export._wording._numbers import PROSE, quantity
from cartrs.export._wording._outcomes import (
    Record,
    node_outcomes,
    node_spread,
    prediction_writer,
    rate_writer,
    survival_figures,
)
from cartrs.export._wording._sentences import LEVELS_IN_PROSE, conjunction, sentence
from cartrs.export._wording._values import plain_value

# About two gigabytes of records. A long path over many columns gives rules whose size
# grows with the square of the tree's.
_MOST_CLAUSES = 5_000_000


class Rules(Report):
    """The records of `export_rules`: a list of dicts that prints as a table."""

    _legible: Mapping[str, str] = MappingProxyType({})  # each rule, as it is printed
    _target: int | None = None  # the position of the class whose rate is printed
    _target_name = _spread_name = ""
    _adjustment = "weighted"  # why a probability may differ from the raw rate

    def columns(self) -> list[TextColumn]:
        are_classes = "weighted_rate" in self[0]
        predictions = self.field("prediction")
        texts = list(map(prediction_writer(predictions, are_classes), predictions))
        heading = (
            f"predicted {self._target_name}" if self._target_name else "prediction"
        )
        columns = [
            TextColumn("leaf", list(map(str, self.field("leaf")))),
            TextColumn(heading, texts, is_words=are_classes),
            write_column("rows", self.field("rows")),
        ]
        if are_classes:
            columns += self._rate_columns()
        elif "median_survival" in self[0]:
            risks, *others = starmap(TextColumn, survival_figures(self).items())
            columns[1] = risks
            columns += others
        elif self._spread_name:
            spreads = list(map(quantity, self.field("spread")))
            columns.append(TextColumn(self._spread_name, spreads))
        rules = [self._legible.get(rule, rule) for rule in self.field("rule")]
        return [*columns, TextColumn("rule", rules, is_words=True)]

    def _rate_columns(self) -> list[TextColumn]:
        """Give the share of the rows, and also the probability if that differs."""
        heading = "rate"
        raw, weighted = self.field("raw_rate"), self.field("weighted_rate")
        if self._target is not None:
            label = list(self[0]["probabilities"])[self._target]
            heading = f"rate of {one_line(label)}"
            weighted = [shares[label] for shares in self.field("probabilities")]
            # A refit may leave a leaf without rows, and with only its parent's shares.
            raw = [
                n and (n[label] / sum(n.values()) if any(n.values()) else share)
                for n, share in zip(self.field("counts"), weighted, strict=True)
            ]
        write = rate_writer([raw, weighted])
        raw, weighted = list(map(write, raw)), list(map(write, weighted))
        if raw == weighted or self[0]["counts"] is None:
            return [TextColumn(heading, weighted)]
        return [
            TextColumn(f"raw {heading}", raw),
            TextColumn(f"{self._adjustment} {heading}", weighted),
        ]


@with_shared_docs
def export_rules(
    decision_tree: object,
    *,
    feature_names: Collection[object] | None = None,
    class_names: Collection[object] | None = None,
    target_class: object = None,
) -> Rules:
    """Write a rule for each leaf, with one merged condition for each column it uses.

    Parameters
    ----------
    decision_tree : estimator or Model
        A fitted tree, from cartrs or from scikit-learn.
    {names}
    target_class : label, default=None
        The class whose rate the table prints. By default, the second of two, or else
        each leaf's predicted class.

    Returns
    -------
    list of dict
        A record for each leaf, from left to right. `pandas.DataFrame` takes the list.
        The records are exact; printing the list rounds thresholds and abridges long
        sets of levels.

        - ``leaf``: the node's number, as `apply` gives it.
        - ``rule``: the conditions in words.
        - ``prediction``; ``rows`` and ``weight`` in training.
        - For classes, the predicted one's share of the rows, ``raw_rate``, and its
          probability, ``weighted_rate``; and each one's ``counts`` and
          ``probabilities``.
        - For squared or absolute error and one output, the targets' ``spread``: their
          standard deviation, or mean absolute deviation.
        - ``conditions``: a dict for each column. It has the ``feature``; ``above`` and
          ``at_most``, or ``in``, or ``not_in``; whether ``missing`` values meet it; and
          whether rows that fail it may still come ``by_surrogate``.

    Raises
    ------
    ValueError
        If the rules would have more than five million conditions between them.

    Examples
    --------
    >>> from cartrs import DecisionTreeClassifier, export_rules
    >>> tree = DecisionTreeClassifier().fit([[20], [40], [50]], ["no", "yes", "no"])
    >>> export_rules(tree, feature_names=["age"])
    leaf  prediction  rows  rate of yes  rule
       1  no             1           0%  age <= 30
       3  yes            1         100%  30 < age <= 45
       4  no             1           0%  age > 45
    """
    model = as_subject(decision_tree)
    visits = outline(model.nodes, None)
    _check_size(model, visits)
    names = data_names(model, feature_names)
    return write_rules(model, visits, names, class_names, target_class)


def write_rules(
    model: Subject,
    visits: list[Visit],
    names: list[str],
    class_names: Collection[object] | None,
    target_class: object,
    level_room: int | None = LEVELS_IN_PROSE,
) -> Rules:
    """Write a rule for each of `visits` that shows no split."""
    rules = Rules()
    legible: dict[str, str] = {}
    rules._legible, rules._target_name = legible, target_name(model)
    rules._target = choose_target(model, target_class)
    if isinstance(model, FittedTree) and (
        model.shrinkage or model.monotonic_cst is not None
    ):
        rules._adjustment = "adjusted"
    leaves = [visit.node for visit in visits if not visit.shows_split]
    outcomes = node_outcomes(model, leaves, class_names)
    if spread := node_spread(model, leaves):
        rules._spread_name = spread.name
        for outcome, value in zip(outcomes, spread.values, strict=True):
            outcome["spread"] = value

    paths = _leaf_clauses(model, visits, names, level_room)
    for leaf, outcome, clauses in zip(leaves, outcomes, paths, strict=True):
        rule = conjunction([clause.exact for clause in clauses])
        legible[rule] = conjunction([clause.legible for clause in clauses])
        conditions = [clause.data.copy() for clause in clauses]
        rules.append({"leaf": leaf, "rule": rule, **outcome, "conditions": conditions})
    return rules


class _Clause(NamedTuple):
    """All that a rule asks of one column."""

    data: Record
    exact: tuple[Condition, str]
    legible: tuple[Condition, str]  # rounded and abridged


def _check_size(model: Subject, visits: list[Visit]) -> None:
    if len(visits) * model.n_features <= _MOST_CLAUSES:
        return
    paths = merge_paths(model, visits)
    count = sum(len(merged) for visit, merged in paths if visit.is_leaf)
    if count > _MOST_CLAUSES:
        raise ValueError(
            f"This tree's rules would have {count:,} conditions, and the limit is "
            f"{_MOST_CLAUSES:,}. Prune it, or use export_dict, which states each once."
        )


def _leaf_clauses(
    model: Subject, visits: list[Visit], names: list[str], level_room: int | None
) -> Iterator[list[_Clause]]:
    exact, rounded = Wording(model), Wording.of_splits(model, PROSE, visits)

    @cache  # Leaves share the clauses of the splits above them.
    def clause(branch: Branch) -> _Clause:
        feature = branch.feature
        column, name = model.schema.columns[feature], names[feature]
        branch = Branch(feature, *(_narrowed(values, column) for values in branch[1:]))
        whole, short = exact.branch(branch), rounded.branch(branch)
        return _Clause(
            {"feature": name} | _clause_data(branch, column),
            (whole, sentence(whole, one_line(name))),
            (short, sentence(short, one_line(name), level_room)),
        )

    for visit, merged in merge_paths(model, visits):
        if not visit.shows_split:
            yield list(map(clause, merged.values()))


def _narrowed(values: Values, column: Column) -> Values:
    """Prefer ``size = medium`` to ``small < size <= medium``."""
    n_labels = len(labels_of(column))
    return values._replace(present=as_lone_level(values.present, n_labels))


def _clause_data(branch: Branch, column: Column) -> Record:
    present, has_missing = branch.certain
    data: Record
    if isinstance(present, LevelSet):
        labels = tuple(labels_of(column)[level] for level in sorted(present.listed))
        data = {"not_in" if present.is_inverted else "in": labels}
    elif present.is_empty:
        data = {"in": ()}
    else:
        data = {
            key: None if bound in (None, math.inf) else plain_value(column, bound)
            for key, bound in present._asdict().items()
        }
    by_surrogate = branch.certain != branch.possible
    return data | {"missing": has_missing, "by_surrogate": by_surrogate}
