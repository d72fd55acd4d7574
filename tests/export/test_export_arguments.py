"""Bad arguments raise what a scikit-learn user expects, naming the cause."""

import inspect
import sys

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from cartrs import DecisionTreeClassifier, export_graphviz, export_text, plot_tree
from sample_trees import iris

EXPORTS = [export_text, export_graphviz, plot_tree]
BAD_VALUES = [
    ("max_depth", -1),
    ("max_depth", 1.5),
    ("spacing", 0),
    ("decimals", -1),
    ("precision", "3"),
    ("show_weights", "yes"),
    ("filled", 1),
    ("node_ids", None),
    ("label", "leaves"),
    ("feature_names", "abcd"),
    ("feature_names", np.array("abcd")),
    ("class_names", {0: "a", 1: "b", 2: "c"}),
    ("out_file", 3),
    ("fontname", None),
    ("fontsize", -1),
    ("fontsize", np.nan),
]


@pytest.mark.parametrize("export", EXPORTS)
def test_not_a_fitted_tree(export):
    with pytest.raises(NotFittedError):
        export(DecisionTreeClassifier())
    with pytest.raises(TypeError):
        export("tree")


@pytest.mark.parametrize(
    ("export", "name", "value"),
    [
        (export, name, value)
        for export in EXPORTS
        for name, value in BAD_VALUES
        if name in inspect.signature(export).parameters
    ],
)
def test_bad_value(export, name, value):
    with pytest.raises(ValueError, match=f"{name} must be") as caught:
        export(iris(), **{name: value})
    assert isinstance(caught.value, TypeError)


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("name", ["feature_names", "class_names"])
def test_too_few_names(export, name):
    with pytest.raises(ValueError, match=f"{name} must have . names.*got 1") as caught:
        export(iris(), **{name: ["a"]})
    assert isinstance(caught.value, IndexError)


@pytest.mark.parametrize("export", [export_text, export_graphviz])
def test_too_many_feature_names(export):
    with pytest.raises(ValueError, match=r"feature_names must have 4 names.*got 5"):
        export(iris(), feature_names=list("abcde"))


def test_graphviz_feature_names_are_strings():
    with pytest.raises(ValueError, match="feature_names must be a string, got 4"):
        export_graphviz(iris(), feature_names=["a", "b", "c", 4])


@pytest.mark.parametrize("export", [export_graphviz, plot_tree])
def test_wrong_number_of_colours(export):
    with pytest.raises(ValueError, match=r"fill_colors.*expected 3, got 1"):
        export(iris(), filled=True, fill_colors=["red"])


def test_a_refused_export_leaves_the_file_alone(tmp_path):
    path = tmp_path / "tree.dot"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="class_names"):
        export_graphviz(iris(), path, class_names=[])
    assert path.read_text() == "earlier"


def test_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "fillcolor" in export_graphviz(iris(), filled=True)
    with pytest.raises(ImportError, match=r"plot_tree .*pip install matplotlib"):
        plot_tree(iris())
    with pytest.raises(ImportError, match=r"fill_colors .*pip install matplotlib"):
        export_graphviz(iris(), filled=True, fill_colors=["r", "g", "b"])
