"""What `plot_pruning` draws."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import tree as sklearn_tree
from sklearn.datasets import load_iris

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, plot_pruning
from sample_trees import iris, regressor


def drawn(tree):
    """Render the plot, and find its artists by the start of their labels."""
    ax = Figure().subplots()
    assert plot_pruning(tree, ax) is ax
    ax.figure.draw_without_rendering()
    handles, labels = ax.get_legend_handles_labels()
    return ax, {label.split()[0]: h for h, label in zip(handles, labels, strict=True)}


def test_the_table_is_drawn_and_the_chosen_tree_marked():
    tree = DecisionTreeClassifier(ccp_alpha="cv-1se").fit(*load_iris(return_X_y=True))
    table = tree.pruning_table_
    sizes, errors, spreads = table["n_leaves"], table["cv_error"], table["cv_std"]
    _, artists = drawn(tree)
    assert np.array_equal(artists["Training"].get_data(), [sizes, table["rel_error"]])
    line, _, (bars,) = artists["Held-out"]
    assert np.array_equal(line.get_data(), [sizes, errors])
    ends = np.array(bars.get_segments())[:, :, 1].T
    assert ends == pytest.approx(np.array([errors - spreads, errors + spreads]))
    assert artists["This"].get_xdata()[0] == tree.get_n_leaves()
    # The chosen tree is the first at or under the dotted line.
    limit = artists["Lowest"].get_ydata()[0]
    assert sizes[errors <= limit][0] == tree.get_n_leaves()


@pytest.mark.parametrize("y", [[1.0], [1.0, 2.0, 9.0]])
def test_without_cross_validation(y):
    _, artists = drawn(regressor(y))
    assert artists.keys() == {"Training", "This"}


def test_a_long_table_keeps_every_point_but_few_bars():
    rng = np.random.default_rng(0)
    tree = DecisionTreeRegressor(ccp_alpha="cv", cv=3)
    ax, artists = drawn(tree.fit(rng.random((3000, 1)), rng.random(3000)))
    line, _, (bars,) = artists["Held-out"]
    assert len(line.get_xdata()) == len(tree.pruning_table_["n_leaves"]) > 1000
    assert 10 < len(bars.get_segments()) <= 40
    assert ax.get_xscale() == "log"


def test_an_open_figure_is_left_alone():
    earlier = plt.figure()
    ax = plot_pruning(iris())
    assert not earlier.axes
    plt.close(earlier)
    plt.close(ax.figure)


def test_refusals(monkeypatch):
    with pytest.raises(TypeError, match="no pruning table"):
        plot_pruning(sklearn_tree.DecisionTreeRegressor().fit([[0]], [0]))
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"plot_pruning .*pip install matplotlib"):
        plot_pruning(iris())
