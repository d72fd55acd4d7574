"""`export_dict`, judged by predicting from its JSON."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn import tree as sklearn_tree
from sklearn.datasets import load_iris

from cartrs import DecisionTreeClassifier, export_dict
from raw_tables import cases, is_at_most, records
from sample_trees import chain, classifier, iris


def side(question, row):
    value = row[question["feature"]]
    if value is None:
        return None
    if "threshold" not in question:
        sides = ("left", "right")
        listing = (s for s in sides if value in question[f"{s}_levels"])
        return next(listing, question["others"])
    if question["threshold"] is None or is_at_most(value, question["threshold"]):
        return question["at_most"]
    return "left" if question["at_most"] == "right" else "right"


def leaf_of(node, row):
    while not node["is_leaf"]:
        answers = (side(question, row) for question in [node, *node["surrogates"]])
        node = node[next(filter(None, answers), node["missing"])]
    return node


@settings(max_examples=35)
@given(cases(awkward_names=True))
def test_the_json_predicts_as_the_tree_does(case):
    root = export_dict(case.tree)
    assert json.loads(json.dumps(root, allow_nan=False)) == root
    leaves = [leaf_of(root, row) for row in records(case.rows)]
    assert [leaf["node"] for leaf in leaves] == case.tree.apply(case.rows).tolist()
    predictions = case.tree.predict(case.rows).tolist()
    assert [leaf["prediction"] for leaf in leaves] == predictions


def test_a_stump():
    root = export_dict(classifier([1, 1, 2, 2], [7, 7, 7, 8]))
    assert root.pop("left")["condition"] == "feature_0 <= 1.5"
    assert root.pop("right")["counts"] == {"7": 1, "8": 1}
    assert root == {
        "node": 0,
        "is_leaf": False,
        "condition": None,
        "prediction": 7,
        "rows": 4,
        "weight": 4.0,
        "raw_rate": 0.75,
        "weighted_rate": 0.75,
        "counts": {"7": 3, "8": 1},
        "probabilities": {"7": 0.75, "8": 0.25},
        "impurity": 0.375,
        "feature": "feature_0",
        "kind": "number",
        "threshold": 1.5,
        "at_most": "left",
        "missing": "right",
        "gain": 0.125,
        "surrogates": [],
    }


def test_labels_that_json_lacks_are_text():
    labels = [date(2020, 1, 1), date(2021, 1, 1)]
    frame = pd.DataFrame({"x": pd.Categorical(labels)})
    tree = DecisionTreeClassifier(categorical_features=["x"]).fit(frame, [0, 1])
    assert export_dict(tree)["left_levels"] == ["2020-01-01"]


def test_an_infinite_threshold_is_text():
    assert export_dict(classifier([-np.inf, 0], [0, 1]))["threshold"] == "-inf"


def test_max_depth():
    cut = export_dict(iris(), max_depth=1)["right"]
    assert (cut["is_leaf"], cut["rows"]) == (False, 100)
    assert cut.keys().isdisjoint(["left", "right", "feature"])


def test_a_stock_tree():
    tree = sklearn_tree.DecisionTreeClassifier().fit(*load_iris(return_X_y=True))
    assert export_dict(tree)["gain"] == pytest.approx(export_dict(iris())["gain"])


def test_a_very_deep_tree():
    root = export_dict(chain(20_001))
    assert leaf_of(root, {"feature_0": 20_000})["node"] == 40_000
