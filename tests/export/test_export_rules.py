"""`export_rules`, judged against the leaves that rows reach."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy import sparse
from sklearn import tree as sklearn_tree

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, export_rules
from cartrs.export._reports import _rules
from raw_tables import (
    SIZES,
    cases,
    counts_as_missing,
    holds,
    is_at_most,
    records,
    split_rule,
)
from sample_trees import chain, classifier, iris


def meets(condition, row, schema):
    value = row[condition["feature"]]
    if counts_as_missing(value, condition["feature"], schema):
        return condition["missing"]
    if "in" in condition:
        return value in condition["in"]
    if "not_in" in condition:
        return value not in condition["not_in"]
    above, at_most = condition["above"], condition["at_most"]
    is_above = above is None or not is_at_most(value, above)
    return is_above and (at_most is None or is_at_most(value, at_most))


@settings(max_examples=35)
@given(cases(awkward_names=True))
def test_conditions_pick_out_the_rows_of_their_leaf(case):
    schema = case.tree.model_.schema
    rules = export_rules(case.tree)
    assert len(str(rules).split("\n")) == 1 + len(pd.DataFrame(rules))
    leaves, predictions = case.tree.apply(case.rows), case.tree.predict(case.rows)
    for row, leaf, prediction in zip(
        records(case.rows), leaves, predictions, strict=True
    ):
        for rule in rules:
            failed = [c for c in rule["conditions"] if not meets(c, row, schema)]
            if rule["leaf"] == leaf:
                assert all(condition["by_surrogate"] for condition in failed)
                assert case.tree.missing == "surrogate" or not failed
                assert rule["prediction"] == prediction.tolist()
            else:
                assert failed


@settings(max_examples=35)
@given(cases())
def test_words_pick_out_the_rows_of_their_leaf(case):
    schema = case.tree.model_.schema
    rules = {rule["leaf"]: rule["rule"] for rule in export_rules(case.tree)}
    if len(rules) == 1:
        assert rules == {0: "always"}
        return
    rows = zip(records(case.rows), case.tree.apply(case.rows), strict=True)
    for index, (row, reached) in enumerate(rows):
        for leaf, rule in rules.items():
            verdicts = {each: holds(each, row, schema) for each in split_rule(rule)}
            if leaf != reached:
                assert not all(verdicts.values())
            elif index < case.n_training:
                for clause, verdict in verdicts.items():
                    assert verdict or (verdict is None and "by surrogate" in clause)
            else:
                assert False not in verdicts.values()
                # Only a gap where training had none is left unsaid.
                is_said = all(
                    had_missing or not counts_as_missing(row[name], name, schema)
                    for name, had_missing in zip(
                        schema.names, case.tree.model_.had_missing, strict=True
                    )
                )
                if is_said and case.tree.missing == "learn":
                    assert all(verdicts.values())


def words(tree):
    return [rule["rule"] for rule in export_rules(tree)]


def test_bounds_and_missing_values_are_merged():
    frame = pd.DataFrame({"age": [20, 40, 50, None]})
    tree = DecisionTreeClassifier().fit(frame, [0, 1, 2, 1])
    assert words(tree) == ["age <= 30", "30 < age <= 45 or missing", "age > 45"]


def test_levels_are_merged():
    frame = pd.DataFrame({"x": [*"abcdeeeee"]})
    tree = DecisionTreeRegressor().fit(frame, [0, 0, 100, 100, *[101] * 5])
    assert words(tree) == ["x in {a, b}", "x in {c, d}", "x not in {a, b, c, d}"]


def test_ordered_levels_are_a_range():
    frame = pd.DataFrame({"x": pd.Categorical(SIZES, SIZES, ordered=True)})
    tree = DecisionTreeRegressor().fit(frame, [0, 10, 10, 15])
    assert words(tree) == ["x = small", "small < x <= large", "x = huge"]


def test_or_is_bracketed_beside_and():
    frame = pd.DataFrame({"a": [1, 1, 3, 3, None], "b": [0, 2, 0, 2, 0]})
    tree = DecisionTreeRegressor().fit(frame, [0, 1, 9, 9, 0])
    assert words(tree)[0] == "(a <= 2 or missing) and b <= 1"


def test_raw_rate_is_beside_the_weighted_one():
    tree = DecisionTreeClassifier(class_weight={"ill": 9, "well": 1})
    tree.fit([[0]] * 4, ["ill", "well", "well", "well"])
    rules = export_rules(tree, target_class="ill")
    assert rules == [
        {
            "leaf": 0,
            "rule": "always",
            "prediction": "ill",
            "rows": 4,
            "weight": 12.0,
            "raw_rate": 0.25,
            "weighted_rate": 0.75,
            "counts": {"ill": 1, "well": 3},
            "probabilities": {"ill": 0.75, "well": 0.25},
            "conditions": [],
        }
    ]
    assert str(rules).splitlines() == [
        "leaf  prediction  rows  raw rate of ill  weighted rate of ill  rule",
        "   0  ill            4            25.0%                 75.0%  always",
    ]


def test_records_are_exact_and_the_table_is_legible():
    tree = classifier([4.8, 5.1], [0, 1])
    rules = export_rules(tree)
    assert rules[0]["rule"] == "feature_0 <= 4.949999999999999"
    assert rules[0]["conditions"][0]["at_most"] == tree.tree_.threshold[0]
    for copy in rules, rules[:1], pickle.loads(pickle.dumps(rules)):
        assert str(copy).splitlines()[1].endswith("feature_0 <= 4.95")


def test_only_the_table_abridges_levels():
    towns = [f"town{index:03}" for index in range(300)]
    tree = DecisionTreeClassifier(min_level_count=1)
    rules = export_rules(tree.fit(pd.DataFrame({"x": towns}), [0] * 100 + [1] * 200))
    assert rules[0]["conditions"][0]["in"] == tuple(towns[:100])
    assert "town099" in rules[0]["rule"]
    assert "... 94 more}" in str(rules)


def test_names_can_be_given():
    rules = export_rules(iris(1), feature_names=[*"abcd"], class_names=[*"xyz"])
    assert (rules[0]["rule"][0], rules[0]["prediction"]) == ("c", "x")
    with pytest.raises(ValueError, match="class_names must be all different"):
        export_rules(iris(1), class_names=[*"xxz"])


def test_a_stock_tree_has_no_raw_rate():
    tree = sklearn_tree.DecisionTreeClassifier().fit([[1], [2]], [0, 1])
    first, _ = rules = export_rules(tree)
    assert (first["rule"], first["raw_rate"]) == ("feature_0 <= 1.5", None)
    assert "100%" in str(rules)


def test_a_very_deep_tree():
    rules = export_rules(chain(20_001))
    assert rules[10_000]["rule"] == "feature_0 = 10000"
    assert repr(rules).endswith("\n... 19,961 more, which print() shows")


def test_rules_that_grow_with_the_square_of_the_tree_are_refused(monkeypatch):
    tree = DecisionTreeRegressor().fit(sparse.eye(30), 3.0 ** np.arange(30) ** 0.5)
    count = sum(len(rule["conditions"]) for rule in export_rules(tree))
    monkeypatch.setattr(_rules, "_MOST_CLAUSES", count - 1)
    with pytest.raises(ValueError, match=f"{count} conditions.*export_dict"):
        export_rules(tree)
