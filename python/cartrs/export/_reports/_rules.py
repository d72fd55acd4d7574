"""A tree as a rule for each leaf."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial
from itertools import starmap
from typing import Any, NamedTuple

from cartrs.export._outline import Visit, outline
from cartrs.export._reports._alignment import aligned
from cartrs.export._reports._clauses import (
    Words,
    clause_data,
    clause_words,
    conjunction,
)
from cartrs.export._reports._listing import Listing
from cartrs.export._reports._reach import Reach, walk_reach
from cartrs.export._subject import Subject, as_subject
from cartrs.export._wording._conditions import branch_conditions
from cartrs.export._wording._names import data_names, one_line
from cartrs.export._wording._numbers import PROSE
from cartrs.export._wording._outcomes import (
    Record,
    node_outcomes,
    prediction_texts,
    rate_text,
)
from cartrs.export._wording._sentences import LEVELS_IN_PROSE
from cartrs.export._wording._values import value_text

# About two gigabytes of records. A long path over many columns gives rules whose size
# grows with the square of the tree's.
_MOST_CLAUSES = 5_000_000


class Rules(Listing[Record]):
    """The records of `export_rules`: a list of dicts that prints as a table."""

    shown_at_a_prompt = 40

    def __init__(self, records: Iterable[Record] = ()) -> None:
        super().__init__(records)
        self._legible: dict[str, str] = {}  # each rule, rounded and abridged

    def text(self) -> str:
        def field(key: str) -> list[Any]:
            return [record[key] for record in self]

        are_classes = "weighted_rate" in self[0]
        columns = {
            "leaf": list(map(str, field("leaf"))),
            "prediction": prediction_texts(field("prediction"), are_classes),
            "rows": [f"{rows:,}" for rows in field("rows")],
        }
        if are_classes:
            raw = list(map(rate_text, field("raw_rate")))
            weighted = list(map(rate_text, field("weighted_rate")))
            both = {"raw rate": raw, "weighted rate": weighted}
            columns |= {"rate": raw} if raw == weighted else both
        columns["rule"] = [self._legible.get(rule, rule) for rule in field("rule")]
        left = {"rule", "prediction"} if are_classes else {"rule"}
        return "\n".join(aligned(columns, left))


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
          ``at_most``, or ``in``, or ``not_in``; whether ``missing`` values and unseen
          labels meet it; and whether rows that fail it may still come ``by_surrogate``.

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
    data: Record
    exact: Words
    legible: Words


def _check_size(model: Subject, visits: list[Visit]) -> None:
    if len(visits) * model.n_features <= _MOST_CLAUSES:
        return
    walk = walk_reach(model, visits)
    count = sum(len(reach) for visit, reach in walk if visit.is_leaf)
    if count > _MOST_CLAUSES:
        raise ValueError(
            f"This tree's rules would have {count:,} conditions, and the limit is "
            f"{_MOST_CLAUSES:,}. Prune it, or use export_dict, which states each once."
        )


def _leaf_clauses(
    model: Subject, visits: list[Visit], names: list[str]
) -> Iterator[list[_Clause]]:
    thresholds = model.nodes.threshold
    rounded = {
        (left.feature, thresholds.item(node)): left.operand
        for node, (left, _) in branch_conditions(model, visits, PROSE).items()
    }

    @cache  # Leaves share the clauses of the splits above them.
    def clause(feature: int, reach: Reach) -> _Clause:
        column, name = model.schema.columns[feature], names[feature]
        had_missing = bool(model.had_missing[feature])
        text = partial(clause_words, reach, column, one_line(name), had_missing)
        return _Clause(
            clause_data(reach, column, name),
            text(partial(value_text, column), None),
            text(lambda bound: rounded[feature, bound], LEVELS_IN_PROSE),
        )

    for visit, reach in walk_reach(model, visits):
        if visit.is_leaf:
            yield list(starmap(clause, reach.items()))
