"""`explain`: every statement is checked against the row and the engine's path."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from scipy import sparse

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from cartrs.export._reports import _explain
from raw_tables import cases, is_at_most, read_labels, records
from sample_trees import chain, classifier, column

RELATIONS = "at most|not after|above|after|one of|not one of|not(?! missing)"
COMPARISON = re.compile(rf", which is ({RELATIONS}) ([^;]*)$")


@settings(max_examples=35)
@given(cases(awkward_names=True))
def test_each_row_is_told_its_own_path(case):
    model = case.tree.model_
    explanations = case.tree.explain(case.rows[case.rows.columns[::-1]])
    paths = model.decision_path(case.rows).toarray()
    predictions = model.predict(case.rows).tolist()
    assert [explanation.prediction for explanation in explanations] == predictions
    for row, path, told in zip(records(case.rows), paths, explanations, strict=True):
        nodes = [*(step.node for step in told.steps), told.leaf]
        assert nodes == np.flatnonzero(path).tolist()
        assert told.split("\n  ")[1:] == [step.text for step in told.steps]
        for step in told.steps:
            value = row[step.feature]
            if value is None:
                assert " is missing" in step.text
                assert step.decided_by != "value"
            elif step.decided_by != "value":
                assert ", a level unseen " in step.text
                feature = model.feature_names.index(step.feature)
                assert model.questions(step.node)[0].others_go_left is None
                assert model.schema.columns[feature].kind in ("levels", "ordered")
            assert value != "Atlantis" or " = Atlantis, " in step.text
            is_surrogate = "so a surrogate decides" in step.text
            assert is_surrogate == (step.decided_by == "surrogate")


@settings(max_examples=35)
@given(cases())
def test_each_comparison_is_true(case):
    for row, told in zip(records(case.rows), case.tree.explain(case.rows), strict=True):
        for step in told.steps:
            reason = step.text.rpartition("decides: ")[2].partition("; the row")[0]
            if match := COMPARISON.search(reason):
                name, _, shown = reason[: match.start()].partition(" = ")
                value, (relation, operand) = row[name], match.groups()
                if relation == "one of":
                    assert read_labels(shown) == [value]
                    assert value in read_labels(operand) or " more}" in operand
                elif relation in ("not one of", "not"):
                    assert read_labels(shown) == [value]
                    assert value not in read_labels(operand)
                else:
                    assert is_at_most(value, shown)
                    is_low = relation in ("at most", "not after")
                    assert is_at_most(value, operand) == is_low


def steps(tree, X):
    return [step.text for told in tree.explain(X) for step in told.steps]


def test_the_whole_text():
    frame = pd.DataFrame({"age": [20, 20, 40, 40, 40]})
    tree = DecisionTreeClassifier().fit(frame, ["no", "no", "yes", "yes", "no"])
    explanations = tree.explain(pd.DataFrame({"age": [31, None]}))
    assert (
        str(explanations)
        == repr(explanations)
        == (
            "Predicted yes with probability 66.7% (leaf 2, 3 training rows)\n"
            "  age = 31, which is above 30\n"
            "\n"
            "Predicted yes with probability 66.7% (leaf 2, 3 training rows)\n"
            "  age is missing; the row goes with age > 30"
        )
    )
    copied = pickle.loads(pickle.dumps(explanations))
    assert (copied, copied[1].steps) == (explanations, explanations[1].steps)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("repeats", [1, 20])
def test_labels_from_every_library(table, repeats):
    tree = DecisionTreeRegressor().fit(table({"town": [*"abccc"]}), [1, 1, 5, 5, 5])
    rows = table({"town": ["a", "c", "New, York", None] * repeats})
    assert steps(tree, rows) == repeats * [
        "town = a, which is one of {a, b}",
        "town = c",
        "town = 'New, York', a level unseen in training; the row goes with town = c",
        "town is missing; the row goes with town = c",
    ]


def test_a_level_that_the_node_did_not_meet():
    frame = pd.DataFrame({"n": [0, 0, 0, 1, 1], "town": [*"abbca"]})
    tree = DecisionTreeRegressor().fit(frame, [0, 1, 1, 50, 50])
    assert steps(tree, pd.DataFrame({"n": [0], "town": ["c"]}))[1] == (
        "town = c, a level unseen or too rare at this split; the row goes with town = b"
    )


def test_surrogates():
    frame = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9, 9], "z": [9, 9, 1, 1, 1, 1, 1]})
    tree = DecisionTreeClassifier(missing="surrogate").fit(frame, [0] * 3 + [1] * 4)
    assert steps(tree, pd.DataFrame({"x": [np.nan] * 2, "z": [8, np.nan]})) == [
        "x is missing, so a surrogate decides: z = 8, which is above 5; "
        "the row goes with x <= 5",
        "x is missing, and no surrogate can place it; the row goes with x > 5",
    ]


def test_rounding_never_contradicts_the_path():
    assert steps(classifier([4.8, 5.1], [0, 1]), column([4.9, 4.95])) == [
        "feature_0 = 4.9, which is at most 4.95",
        "feature_0 = 4.95, which is above 4.949999999999999",
    ]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_single_precision_values_are_as_typed(container):
    tree = classifier([0, 5.1], [0, 1], np.float32)
    assert steps(tree, container(column([0, 5.1], np.float32))) == [
        "feature_0 = 0, which is at most 2.55",
        "feature_0 = 5.1, which is above 2.55",
    ]


def test_a_very_deep_tree():
    (told,) = chain(20_001).explain([[20_000]])
    assert len(told.steps) == 20_000


def test_too_many_steps_are_refused():
    n_rows = _explain._MOST_STEPS // 20_000 + 1
    with pytest.raises(ValueError, match="fewer rows"):
        chain(20_001).explain([[20_000]] * n_rows)
