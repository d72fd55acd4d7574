"""dtreeviz reads a cartrs estimator as it is."""

import dtreeviz
import pytest
from sklearn.datasets import load_iris

import cartrs
from installed import require_graphviz

IRIS = load_iris()
NAMES = ["sepal length", "sepal width", "petal length", "petal width"]


def visualise(Tree):
    tree = Tree(max_depth=2).fit(IRIS.data, IRIS.target)
    return dtreeviz.model(
        tree, IRIS.data, IRIS.target, feature_names=NAMES, target_name="species"
    )


@pytest.mark.parametrize(
    ("Tree", "predictions"),
    [
        (cartrs.DecisionTreeClassifier, [0, 1, 2]),
        (cartrs.DecisionTreeRegressor, [0, 59 / 54, 91 / 46]),
    ],
)
def test_it_finds_the_leaves_and_their_rows(Tree, predictions):
    leaves = visualise(Tree).shadow_tree.leaves
    assert [leaf.nsamples() for leaf in leaves] == [50, 54, 46]
    assert [leaf.prediction() for leaf in leaves] == pytest.approx(predictions)


def test_it_explains_a_path():
    model = visualise(cartrs.DecisionTreeClassifier)
    steps = model.explain_prediction_path(IRIS.data[-1]).splitlines()
    assert list(map(str.strip, steps)) == [
        "2.45 <= petal length",
        "1.75 <= petal width",
    ]


@pytest.mark.parametrize(
    "Tree", [cartrs.DecisionTreeClassifier, cartrs.DecisionTreeRegressor]
)
def test_it_draws_every_branch(Tree):
    require_graphviz()
    svg = visualise(Tree).view(fontname="DejaVu Sans").svg()
    for edge in "node0->leaf1", "node0->node2", "node2->leaf3", "node2->leaf4":
        assert edge.replace(">", "&gt;") in svg.replace("&#45;", "-")
