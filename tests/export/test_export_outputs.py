"""Trees with several outputs."""

import matplotlib.pyplot as plt

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    export_graphviz,
    export_text,
    plot_tree,
)

X = [[0], [0], [1], [1]]
LABELS = [["cat", "big"], ["cat", "big"], ["dog", "mid"], ["dog", "tiny"]]


def test_text_names_the_class_of_each_output():
    tree = DecisionTreeClassifier().fit(X, LABELS, [1, 1, 1, 3])
    assert export_text(tree).splitlines()[1::2] == [
        "|   |--- class: [cat, big]",
        "|   |--- class: [dog, tiny]",
    ]
    assert export_text(tree, show_weights=True, decimals=0).splitlines()[1::2] == [
        "|   |--- weights: [[2, 0], [2, 0, 0]] class: [cat, big]",
        "|   |--- weights: [[0, 4], [0, 1, 3]] class: [dog, tiny]",
    ]


def test_class_names_are_ignored():
    tree = DecisionTreeClassifier().fit(X, LABELS)
    for export in export_text, export_graphviz:
        assert export(tree, class_names=["kind", "size"]) == export(tree)


def test_each_output_gets_the_digits_that_it_needs():
    tree = DecisionTreeRegressor().fit([[0], [1]], [[1e6, 100.001], [2e6, 100.002]])
    assert export_text(tree).splitlines()[1::2] == [
        "|   |--- value: [1000000.00, 100.001]",
        "|   |--- value: [2000000.00, 100.002]",
    ]


def test_a_box_has_a_row_for_each_output():
    root = plot_tree(DecisionTreeClassifier().fit(X, LABELS), filled=True)[0]
    plt.close(root.figure)
    assert root.get_text().endswith("samples = 4\nvalue = [[2, 2, 0]\n[2, 1, 1]]")
