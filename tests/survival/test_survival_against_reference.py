"""Small random survival trees and their edits, against the definitions."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import cartrs
from budget import examples
from compare import assert_close, floats, outline, reference_outline
from reference import Grower, survival

TIMES = [0, 0.5, 1, 2, 2.5, 3, 4, 5, 6, 7, 100]


@dataclass
class Study:
    X: np.ndarray
    lifetimes: list
    settings: dict

    @property
    def data(self):
        time, event, weights = zip(*self.lifetimes, strict=True)
        return self.X, {"time": time, "event": event}, floats(weights)

    def fit(self, **settings):
        return cartrs.SurvivalTree(**self.settings | settings).fit(*self.data)


@st.composite
def studies(draw):
    """Few values, so that times tie with each other, and events with censoring."""
    weights = draw(st.sampled_from([[1], [0, 1, 2, 3], [0.25, 1, 1.75, 1000]]))
    lifetime = st.builds(
        survival.Lifetime,
        st.sampled_from(TIMES),
        st.booleans(),
        st.sampled_from(weights).map(Fraction),
    )
    lifetimes = draw(st.lists(lifetime, min_size=5, max_size=16))
    lifetimes[0] = lifetimes[0]._replace(event=True, weight=Fraction(1))
    row = st.tuples(*[st.sampled_from([0, 1, 2, 3, 4, np.nan])] * 3)
    X = draw(st.lists(row, min_size=len(lifetimes), max_size=len(lifetimes)))
    settings = {
        "min_samples_split": 2,
        "min_samples_leaf": draw(st.integers(1, 2)),
        "max_depth": 3,
        "missing": draw(st.sampled_from(["learn", "surrogate"])),
        "shrinkage": draw(st.sampled_from([0, 1])),
    }
    return Study(np.array(X, float), lifetimes, settings)


def described_nodes(node):
    yield node
    for side in "left", "right":
        if side in node:
            yield from described_nodes(node[side])


def assert_has_the_curves_of(study, tree):
    """A node with nobody at risk at any event has the curve of its parent."""
    first = min(survival.hazards(study.lifetimes))
    paths = tree.decision_path(study.X).toarray() == 1
    counted = np.array(
        [each.weight > 0 and each.time >= first for each in study.lifetimes]
    )
    nodes, leaves = tree.model_.nodes, tree.apply(study.X)
    members, predicted = {}, tree.predict_survival(study.X, TIMES)
    for number, node in enumerate(described_nodes(cartrs.export_dict(tree))):
        own = [study.lifetimes[row] for row in np.flatnonzero(paths[:, number])]
        assert node["events"] == sum(each.event and each.weight > 0 for each in own)
        assert node["rows"] == sum(each.weight > 0 for each in own)
        assert node["weight"] == sum(each.weight for each in own)
        own = own if counted[paths[:, number]].any() else members[number]
        for child in nodes.children_left[number], nodes.children_right[number]:
            members[child] = own
        assert node["median_survival"] == survival.median_survival(own)
        curve = floats(survival.kaplan_meier(own, time) for time in TIMES)
        assert_allclose(predicted[leaves == number] - curve, 0, atol=1e-12)


@examples(60)
@given(studies())
def test_the_tree_is_the_poisson_tree_on_the_cumulative_hazard(study):
    rows = survival.exposed_rows(study.X, study.lifetimes)
    expected, tree = Grower(rows, "poisson", **study.settings).grow(), study.fit()
    assert outline(tree) == reference_outline(expected)
    if not study.settings["shrinkage"]:
        risks = floats(node.values[0] for node in expected.nodes())
        assert_close(tree.tree_.value.ravel(), risks)
    assert (tree.predict(study.X) > 0).all()
    assert_has_the_curves_of(study, tree)


@examples(30)
@given(studies(), studies(), st.data())
def test_curves_follow_pruning_and_refitting(study, other, data):
    tree = study.fit()
    node = data.draw(st.integers(0, tree.tree_.node_count - 1))
    assert_has_the_curves_of(study, tree.prune(nodes=[node]))
    size = data.draw(st.integers(1, tree.get_n_leaves()))
    assert_has_the_curves_of(study, tree.prune(n_leaves=size))
    refitted = tree.refit(*other.data)
    assert_has_the_curves_of(other, refitted)
    assert_has_the_curves_of(other, refitted.prune(nodes=[node]))


@examples(40)
@given(studies(), studies())
def test_the_score_counts_every_pair(study, other):
    tree = study.fit()
    expected = survival.concordance(other.lifetimes, tree.predict(other.X).tolist())
    if expected is None:
        with pytest.raises(
            ValueError, match="needs an event that another row outlived"
        ):
            tree.score(*other.data)
    else:
        assert tree.score(*other.data) == pytest.approx(float(expected), abs=1e-9)


@examples(20)
@given(studies(), st.randoms())
def test_only_the_order_of_the_times_matters_and_not_that_of_the_rows(study, random):
    order = random.sample(range(len(study.X)), len(study.X))
    X, y, weights = study.data
    y = {"time": np.sqrt(y["time"])[order], "event": np.take(y["event"], order)}
    tree, other = study.fit(), study.fit().fit(X[order], y, weights[order])
    assert_array_equal(other.predict(X), tree.predict(X))
    assert_array_equal(
        other.predict_survival(X, np.sqrt(TIMES)), tree.predict_survival(X, TIMES)
    )
