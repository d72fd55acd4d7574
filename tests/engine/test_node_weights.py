"""A node's weight is that of its rows, however its probabilities have been moved."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cartrs
from cartrs import DecisionTreeClassifier

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 2))
Y = (X[:, 0] + np.sin(3 * X[:, 1]) + RANDOM.normal(size=300) > 0).astype(int)
WEIGHTS = RANDOM.exponential(size=300) * (1 + 2 * Y)
CLIPPED, SHRUNK = {"monotonic_cst": [1, 0]}, {"shrinkage": 1e18}
LOSSES = {"loss_matrix": [[0, 1], [7, 0]]}
every_move = pytest.mark.parametrize("moved", [CLIPPED, SHRUNK, CLIPPED | SHRUNK])


@every_move
@pytest.mark.parametrize("weights", [np.ones(300), WEIGHTS])
def test_reported_weights_and_covers_leave_out_the_losses(moved, weights, tmp_path):
    tree = DecisionTreeClassifier(max_depth=6, **moved, **LOSSES).fit(X, Y, weights)
    tree.save(tmp_path / "tree.json")
    copies = (
        cartrs.load(tmp_path / "tree.json"),
        pickle.loads(pickle.dumps(tree.model_)),
    )
    pruned, refitted = tree.prune(n_leaves=9), tree.refit(X[:20], Y[:20], weights[:20])
    for model in tree.model_, *copies, pruned.model_, refitted.model_:
        rows = slice(20 if model is refitted.model_ else None)
        rules = cartrs.export_rules(model)
        by_node = np.bincount(model.apply(X[rows]), weights[rows], 2 * model.n_leaves)
        assert_allclose(rules.field("weight"), by_node[rules.field("leaf")])
        mean = np.average(model.predict_proba(X[rows]), axis=0, weights=weights[rows])
        assert_allclose(model.expected_value, mean)


def test_a_forests_trees_report_the_rows_that_they_drew():
    forest = cartrs.RandomForestClassifier(3, random_state=0, **CLIPPED, **LOSSES)
    forest = pickle.loads(pickle.dumps(forest.fit(X, Y)))
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        rules = cartrs.export_rules(tree)
        by_node = np.bincount(tree.apply(X[drawn]))
        assert_allclose(rules.field("weight"), by_node[rules.field("leaf")])


@every_move
@pytest.mark.parametrize(
    "costs", [LOSSES, {"class_weight": {0: 5}}, LOSSES | {"priors": [0.9, 0.1]}]
)
def test_the_training_rows_have_no_drift(moved, costs):
    tree = DecisionTreeClassifier(max_depth=6, **moved, **costs).fit(X, Y, WEIGHTS)
    assert tree.evaluate(X, sample_weight=WEIGHTS).drift == pytest.approx(0, abs=1e-20)
