"""`plot_tree`, judged by what matplotlib renders."""

import io
import pickle
from itertools import combinations

import matplotlib.pyplot as plt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.transforms import Bbox
from sklearn import tree as sklearn_tree

from cartrs import plot_tree
from cartrs.export._diagrams._layout import Size, arrange
from cartrs.export._outline import outline
from sample_trees import chain, classifier, iris, noise

LONG_NAMES = ["W" * 70, "i", "mean distance to the nearest school, in km", "Å\nÉ\nÎ"]
CASES = {
    "leaf": lambda: (chain(1), {}),
    "stump": lambda: (chain(2), {"label": "none", "impurity": False}),
    "iris": lambda: (iris(), {"filled": True, "rounded": True}),
    "cut off": lambda: (iris(), {"max_depth": 1, "label": "root"}),
    "lopsided": lambda: (chain(20), {}),
    "many classes": lambda: (noise(24, n_classes=12), {"proportion": True}),
    "long names": lambda: (
        iris(),
        {"feature_names": LONG_NAMES, "class_names": LONG_NAMES[:3]},
    ),
}


@pytest.fixture(autouse=True)
def no_figures():
    plt.close("all")
    yield
    plt.close("all")


def extents(annotations):
    """Render, and return each frame, or the text if there is none, in pixels."""
    annotations[0].figure.draw_without_rendering()
    return [(item.get_bbox_patch() or item).get_window_extent() for item in annotations]


def assert_apart(boxes):
    assert not [pair for pair in combinations(boxes, 2) if Bbox.overlaps(*pair)]


def assert_tidy(annotations):
    boxes = extents(annotations)
    assert_apart(boxes)
    axes, whole = annotations[0].axes.bbox, Bbox.union(boxes)
    assert axes.contains(*whole.min)
    assert axes.contains(*whole.max)


@pytest.mark.parametrize("case", CASES)
def test_a_new_figure_is_large_enough_to_read(case):
    tree, options = CASES[case]()
    annotations = plot_tree(tree, **options)
    assert_tidy(annotations)
    assert min(item.get_fontsize() for item in annotations) >= 8


@pytest.mark.parametrize("case", CASES)
def test_the_tree_fits_the_callers_axes(case):
    tree, options = CASES[case]()
    figure, (ax, other) = plt.subplots(1, 2, figsize=(9, 5))
    assert_tidy(plot_tree(tree, ax=ax, **options))
    assert tuple(figure.get_size_inches()) == (9, 5)
    assert not other.texts


def test_an_open_figure_is_cleared_and_keeps_its_size():
    figure = plt.figure(figsize=(5, 4), layout="constrained")
    plt.plot([1, 2])
    assert_tidy(plot_tree(iris()))
    assert plt.get_fignums() == [figure.number]
    assert tuple(figure.get_size_inches()) == (5, 4)
    assert not figure.axes[0].lines


@pytest.mark.parametrize("dpi", [50, 72, 300])
def test_the_tree_follows_a_later_change_of_size(dpi):
    annotations = plot_tree(iris())
    plt.gcf().set(size_inches=(4, 3), dpi=dpi)
    assert_tidy(annotations)


def test_the_callers_restyling_survives_a_change_of_size():
    annotations = plot_tree(iris(max_depth=1))
    annotations[0].set_fontsize(5)
    annotations[1].arrow_patch.set_linewidth(3)
    plt.gcf().set_size_inches(2, 2)
    assert_tidy(annotations)
    assert annotations[0].get_fontsize() == 5
    assert annotations[1].arrow_patch.get_linewidth() == 3


def test_a_new_figure_grows_to_suit_the_fontsize():
    annotations = plot_tree(iris(), fontsize=16)
    assert_tidy(annotations)
    assert {item.get_fontsize() for item in annotations} == {16}


def test_too_large_a_fontsize_overflows_with_a_warning():
    _, ax = plt.subplots(figsize=(3, 3))
    with pytest.warns(UserWarning, match="extends beyond its axes"):
        annotations = plot_tree(iris(), ax=ax, fontsize=12)
    boxes = extents(annotations)
    assert_apart(boxes)
    assert ax.bbox.overlaps(boxes[0])
    assert {item.get_fontsize() for item in annotations} == {12}


def test_a_tree_deeper_than_the_recursion_limit():
    _, ax = plt.subplots()
    with pytest.warns(UserWarning, match="max_depth"):
        annotations = plot_tree(chain(1100), ax=ax)
    assert len(annotations) == 2199 + 2


@pytest.mark.parametrize("max_depth", [None, 0, 1])
def test_texts_are_scikit_learns(max_depth):
    options = {"max_depth": max_depth, "precision": 2, "class_names": list("abc")}
    expected = [item.get_text() for item in sklearn_tree.plot_tree(iris(3), **options)]
    assert [item.get_text() for item in plot_tree(iris(3), **options)] == expected


def test_dollars_start_no_mathtext():
    tree = classifier([1, 2], ["$5 to $10", r"$\nonsense{$"])
    annotations = plot_tree(tree, feature_names=["$_$"])
    assert_tidy(annotations)  # rendering bad mathtext would raise
    assert annotations[0].get_text().startswith("$_$ <= 1.5")
    assert annotations[1].get_text().endswith("class = $5 to $10")


def test_spare_feature_names_are_ignored():
    root, *_ = plot_tree(chain(2), feature_names=["size", "target"])
    assert root.get_text().startswith("size <= 0.5")


def test_text_contrasts_with_its_fill():
    _, left, _, right, _ = plot_tree(chain(2), filled=True, fill_colors=["navy", "y"])
    assert to_hex(left.get_bbox_patch().get_facecolor()) == to_hex("navy")
    assert (left.get_color(), right.get_color()) == ("white", "black")


def test_a_pickled_figure_saves_as_vectors():
    plot_tree(chain(2))
    svg = io.StringIO()
    pickle.loads(pickle.dumps(plt.gcf())).savefig(svg, format="svg")
    assert "samples = 2" in svg.getvalue()


@settings(max_examples=50)
@given(st.integers(1, 30), st.integers(0, 1000), st.randoms(use_true_random=True))
def test_layout_keeps_any_boxes_in_order_and_apart(n_rows, seed, random):
    visits = outline(noise(n_rows, seed=seed).model_.nodes, max_depth=None)
    boxes = [Size(10 ** random.uniform(0, 2), random.uniform(1, 9)) for _ in visits]
    layout = arrange(visits, boxes, gap=Size(1, 1))
    row_ends = {}
    for visit, box, x, y in zip(visits, boxes, layout.x, layout.y, strict=True):
        assert x - box.width / 2 >= row_ends.get(visit.depth, -1) + 1 - 1e-9
        assert y + box.height <= layout.size.height + 1e-9
        row_ends[visit.depth] = x + box.width / 2
    assert max(row_ends.values()) == pytest.approx(layout.size.width)
