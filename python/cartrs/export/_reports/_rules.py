"""A tree as a rule for each leaf."""

import math
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from cartrs._model._schema import Column
from cartrs._report import Report, TextColumn
from cartrs.export._branches import Branch, LevelSet, Values, labels_of, merge_paths
from cartrs.export._outline import Visit, outline
from cartrs.export._subject import Subject, as_subject
from cartrs.export._wording._conditions import Condition, Wording, as_lone_level
from cartrs.export._wording._names import data_names, one_line
from cartrs.export._wording._numbers import PROSE
from cartrs.export._wording._outcomes import (
    Record,
    node_outcomes,
    prediction_writer,
    rate_writer,
)
from cartrs.export._wording._sentences import LEVELS_IN_PROSE, conjunction, sentence
from cartrs.export._wording._values import plain_value

# About two gigabytes of records. A long path over many columns gives rules whose size
# grows with the square of the tree's.
_MOST_CLAUSES = 5_000_000


class Rules(Report):
    """The records of `export_rules`: a list of dicts that prints as a table."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        super().__init__(records)
        self._legible: dict[str, str] = {}  # each rule, rounded and abridged

    def columns(self) -> list[TextColumn]:
        field = self.field
        are_classes = "weighted_rate" in self[0]
        predictions = field("prediction")
        write = prediction_writer(predictions, are_classes)
        columns = {
            "leaf": list(map(str, field("leaf"))),
            "prediction": list(map(write, predictions)),
            "rows": [f"{rows:,}" for rows in field("rows")],
        }
        if are_classes:
            rates = field("raw_rate"), field("weighted_rate")
            write = rate_writer(rates)
            raw, weighted = (list(map(write, each)) for each in rates)
            both = {"raw rate": raw, "weighted rate": weighted}
            columns |= {"rate": raw} if raw == weighted else both
        columns["rule"] = [self._legible.get(rule, rule) for rule in field("rule")]
        left = {"rule", "prediction"} if are_classes else {"rule"}
        return [TextColumn(key, cells, key in left) for key, cells in columns.items()]


def export_rules(
    decision_tree: object,
    *,
    feature_names: Collection[object] | None = None,
    class_names: Collection[object] | None = None,
) -> Rules:
    """Write a rule for each leaf, with one merged condition for each column it uses.

    Parameters
    ----------
    decision_tree : estimator or Model
        A fitted tree, from cartrs or from scikit-learn.
    feature_names : array-like of shape (n_features,), default=None
        What to call the columns. By default, the names seen in `fit`, or else
        ``feature_0``, ``feature_1`` and so on.
    class_names : array-like of shape (n_classes,), default=None
        What to call the classes, in the order of ``classes_``. By default, their
        labels. It is ignored for regression, and if there are several outputs.

    Returns
    -------
    list of dict
        A record for each leaf, from left to right. `pandas.DataFrame` takes the list.
        The records are exact; printing the list rounds thresholds and abridges long
        sets of levels.

        - ``leaf``: the node's number, as `apply` gives it.
        - ``rule``: the conditions in words.
        - ``prediction``; ``rows`` and ``weight`` in training.
        - For classes, the predicted one's share of the rows, ``raw_rate``, and of the
          weight, ``weighted_rate``; and each one's ``counts`` and ``probabilities``.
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
    leaf  prediction  rows  rate  rule
       1  no             1  100%  age <= 30
       3  yes            1  100%  30 < age <= 45
       4  no             1  100%  age > 45
    """
    model = as_subject(decision_tree)
    names = data_names(model, feature_names)
    visits = outline(model.nodes, None)
    leaves = [visit.node for visit in visits if visit.is_leaf]
    outcomes = node_outcomes(model, leaves, class_names)
    _check_size(model, visits)

    rules = Rules()
    paths = _leaf_clauses(model, visits, names)
    for leaf, outcome, clauses in zip(leaves, outcomes, paths, strict=True):
        rule = conjunction([clause.exact for clause in clauses])
        rules._legible[rule] = conjunction([clause.legible for clause in clauses])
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
    model: Subject, visits: list[Visit], names: list[str]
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
            (short, sentence(short, one_line(name), LEVELS_IN_PROSE)),
        )

    for visit, merged in merge_paths(model, visits):
        if visit.is_leaf:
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
