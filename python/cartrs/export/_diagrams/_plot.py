"""A tree on matplotlib axes."""

import math
import textwrap
from collections.abc import Collection
from numbers import Real
from typing import TYPE_CHECKING, Any

from cartrs._model._survival import Survival
from cartrs.export._arguments import check_count, check_flags, require
from cartrs.export._diagrams._colors import node_fills
from cartrs.export._diagrams._labels import LabelOptions, Notation, node_labels
from cartrs.export._docs import with_shared_docs
from cartrs.export._extras import import_extra
from cartrs.export._outline import outline
from cartrs.export._subject import as_subject
from cartrs.export._wording._names import column_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

# Longer names are wrapped, since one wide box would shrink the text of the whole tree.
_LONGEST_NAME_LINE = 30


@with_shared_docs
def plot_tree(
    decision_tree: object,
    *,
    max_depth: int | None = None,
    feature_names: Collection[object] | None = None,
    class_names: Collection[object] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int | None = None,
    ax: "Axes | None" = None,
    fontsize: float | None = None,
    fill_colors: Collection[Any] | None = None,
    target_class: object = None,
) -> "list[Annotation]":
    """Draw a tree with matplotlib, in boxes that never overlap.

    Parameters
    ----------
    decision_tree : estimator or Model
        A fitted tree, from cartrs or from scikit-learn.
    {depth}
    feature_names : array-like of shape (n_features,), default=None
        What to call the columns. By default, the names seen in `fit`, or else
        ``x[0]``, ``x[1]`` and so on.
    {classes}
    {figures}
    rounded : bool, default=False
        Whether boxes have round corners.
    {precision}
    ax : matplotlib.axes.Axes, default=None
        The axes to clear and draw on. By default the current axes or, if no figure
        is open, a new figure large enough to read the tree.
    fontsize : float, default=None
        The size of the text in points. By default it follows the size of the axes.
    fill_colors : array-like of matplotlib colours, default=None
        With `filled`, a colour for each class, or a single one for regression.
    {target_class}

    Returns
    -------
    list of matplotlib.text.Annotation
        The boxes in pre-order. Each child of the root is followed by the word on
        its arrow, "True" or "False".

    Warns
    -----
    UserWarning
        If the tree does not fit the axes, at `fontsize` or at the smallest size that
        matplotlib draws. It then extends beyond them.

    Examples
    --------
    >>> from cartrs import DecisionTreeClassifier, plot_tree
    >>> tree = DecisionTreeClassifier().fit([[1], [2]], ["no", "yes"])
    >>> boxes = plot_tree(tree, feature_names=["visits"], filled=True)
    >>> boxes[0].get_text().splitlines()[0]
    'visits <= 1.5'
    """
    model = as_subject(decision_tree)
    import_extra("matplotlib", purpose="plot_tree")
    from cartrs.export._diagrams._curves import draw_curves, with_room_for_curves
    from cartrs.export._diagrams._drawing import draw_tree

    check_count("max_depth", max_depth)
    check_flags(filled=filled, rounded=rounded)
    is_size = isinstance(fontsize, Real) and 0 <= float(fontsize) < math.inf
    require(fontsize is None or is_size, "fontsize", fontsize, "a size in points")
    options = LabelOptions(
        class_names, label, impurity, node_ids, proportion, precision, target_class
    )
    # scikit-learn lets plot_tree have all of a frame's columns, the target last.
    columns = column_names(model, feature_names, allow_extra=True)

    visits = outline(model.nodes, max_depth)
    labels = node_labels(model, visits, columns, options, Notation(_fold))
    fills = {}
    if filled:
        target = options.target(model)
        fills = node_fills(model, visits, fill_colors, target, "plot_tree")
    if not isinstance(model.task, Survival):
        return draw_tree(visits, labels, fills, rounded, fontsize, ax)

    leaves = [visit.node for visit in visits if visit.is_leaf and not visit.is_beyond]
    labels = with_room_for_curves(labels, leaves, model.task)
    drawn = draw_tree(visits, labels, fills, rounded, fontsize, ax)
    # The words on the root's arrows have no frame.
    framed = (each for each in drawn if each.get_bbox_patch())
    boxes = {visit.node: box for visit, box in zip(visits, framed, strict=True)}
    draw_curves({leaf: boxes[leaf] for leaf in leaves}, model.task)
    return drawn


def _fold(name: str) -> str:
    return "\n".join(
        textwrap.fill(line, _LONGEST_NAME_LINE)
        if len(line) > _LONGEST_NAME_LINE
        else line
        for line in name.split("\n")
    )
