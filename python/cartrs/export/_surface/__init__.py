"""A tree's or a forest's prediction over one or two features."""

from collections.abc import Collection
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cartrs._data._names import spell
from cartrs._model._forest import FittedForest
from cartrs._model._survival import refuse_survival
from cartrs.export._arguments import as_list, check_count, require
from cartrs.export._docs import with_shared_docs
from cartrs.export._extras import import_extra
from cartrs.export._subject import AnyModel, as_any_model
from cartrs.export._wording._names import plain_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@with_shared_docs
def plot_surface(
    model: object,
    X: Any,
    y: Any = None,
    *,
    exposure: Any = None,
    features: Collection[int | str] | int | str | None = None,
    kind: Literal["flat", "3d"] = "flat",
    at: Any = None,
    output: int = 0,
    target_class: object = None,
    feature_names: Collection[object] | None = None,
    class_names: Collection[object] | None = None,
    max_points: int | None = 2000,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a model's prediction over one or two features, with the data on top.

    The picture is a slice through the tree: every other feature is held at one value,
    which a caption gives. The points keep their own values of those features, so the
    tree may predict something else for a point than for the cell that it lies in.

    A forest is drawn on a grid of its thresholds. Where an axis has 100 or more, or
    1,000 for a lone feature, it has that many even steps, and the caption says so.

    Parameters
    ----------
    model : estimator, Model or ForestModel
        A fitted tree, from cartrs or from scikit-learn, or a cartrs forest.
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
        The rows to draw, with all of the tree's columns. They set the axes' ranges.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
        Their targets, which colour the points.
    exposure : array-like of shape (n_samples,), default=None
        If ``y`` is a count over this exposure, the points show its rate.
    features : int, str, or a list of one or two, default=None
        The columns to plot, by name or position. By default, the two whose splits
        gain most.
    kind : {"flat", "3d"}, default="flat"
        "flat" is a line of steps over one feature, or a map over two with the decision
        boundary. "3d" is a staircase over two, as high as the value or probability.
    at : array or data frame of shape (1, n_features), default=None
        A row whose values the other features are held at. By default each is at its
        median in `X`, or its commonest level.
    output : int, default=0
        Which of several outputs to draw.
    target_class : label, default=None
        Colour the cells by the probability of this class, not by the predicted class.
    {names}
    max_points : int or None, default=2000
        The most rows to draw. More are sampled, the same way each time.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on, with ``projection="3d"`` for a staircase. By default,
        those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from cartrs import DecisionTreeRegressor, plot_surface
    >>> X, y = [[1], [2], [3]], [5.0, 5.0, 8.0]
    >>> tree = DecisionTreeRegressor().fit(X, y)
    >>> plot_surface(tree, X, y, feature_names=["dose"]).get_xlabel()
    'dose'
    """
    subject = as_any_model(model)
    refuse_survival(subject.task, "plot_surface", "Use plot_tree.")
    import_extra("matplotlib", purpose="plot_surface")
    from cartrs.export._surface._response import choose_output
    from cartrs.export._surface._scene import View, draw_surface

    require(
        isinstance(kind, str) and kind in ("flat", "3d"), "kind", kind, "'flat' or '3d'"
    )
    check_count("max_points", max_points)
    names = plain_names(subject, feature_names)
    chosen = choose_output(subject, output, class_names, target_class)
    plotted = _usual(subject) if features is None else _chosen(subject, features, names)
    if kind == "3d" and len(plotted) != 2:
        raise ValueError("kind='3d' needs two features.")
    if ax is not None and (ax.name == "3d") != (kind == "3d"):
        needs = "axes with" if kind == "3d" else "axes without"
        raise ValueError(f"kind={kind!r} needs {needs} projection='3d'.")
    view = View(plotted, names, chosen, max_points, kind == "3d")
    return draw_surface(subject, (X, y, exposure), at, view, ax)


def _usual(model: AnyModel) -> list[int]:
    if model.n_features <= 2:
        return list(range(model.n_features))
    if isinstance(model, FittedForest):
        gains = model.feature_importances
    else:
        nodes = model.nodes
        splits = nodes.children_left >= 0
        totals = np.bincount(nodes.feature[splits], model.gains[splits], minlength=2)
        gains = totals.astype(np.float64)
    return [int(feature) for feature in np.argsort(-gains, kind="stable")[:2]]


def _chosen(model: AnyModel, features: Any, names: list[str]) -> list[int]:
    is_one = isinstance(features, str | Integral) or _is_label(model, features)
    given = [features] if is_one else as_list("features", features)
    positions = [_position(model, feature, names) for feature in given]
    is_valid = len(set(positions)) == len(positions) in (1, 2)
    require(is_valid, "features", features, "one column, or two different ones")
    return positions


def _is_label(model: AnyModel, feature: Any) -> bool:
    """Whether this labels a column, as 2023 may, and could not be a position."""
    is_position = isinstance(feature, Integral) and 0 <= int(feature) < model.n_features
    return not is_position and spell(feature) in (model.feature_names or ())


def _position(model: AnyModel, feature: Any, names: list[str]) -> int:
    feature = spell(feature) if _is_label(model, feature) else feature
    if isinstance(feature, str):
        for known in model.feature_names or (), names:
            if feature in known:
                return known.index(feature)
        raise ValueError(f"features has {feature!r}, but the tree has no such column.")
    is_whole = isinstance(feature, Integral) and not isinstance(feature, bool)
    expected = f"names, or positions from 0 to {model.n_features - 1}"
    require(is_whole and 0 <= feature < model.n_features, "features", feature, expected)
    return int(feature)
