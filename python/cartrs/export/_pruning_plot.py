"""Error against tree size, on matplotlib axes."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cartrs._model._pruning import Table
from cartrs._model._tree import FittedTree
from cartrs.export._extras import import_extra
from cartrs.export._subject import as_subject
from cartrs.export._wording._outcomes import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More markers than this run together, and more leaves crowd the small trees.
_MOST_MARKERS, _MOST_LEAVES_ON_A_LINEAR_AXIS = 40, 30
_TRAINING, _HELD_OUT, _GUIDE = "#0072b2", "#d55e00", "0.45"  # safe for colour blindness


def plot_pruning(decision_tree: object, ax: "Axes | None" = None) -> "Axes":
    """Plot the error of each pruned tree against its size, and mark the one in force.

    Training error is always drawn. After ``ccp_alpha="cv"`` or ``"cv-1se"``, so is
    held-out error, with bars of one standard error and a line one standard error
    above its lowest point.

    Parameters
    ----------
    decision_tree : estimator or Model
        A fitted cartrs tree.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from cartrs import DecisionTreeClassifier, plot_pruning
    >>> tree = DecisionTreeClassifier(ccp_alpha="cv-1se")
    >>> plot_pruning(tree.fit(*load_iris(return_X_y=True))).get_xlabel()
    'Leaves'
    """
    model = as_subject(decision_tree)
    if not isinstance(model, FittedTree):
        raise TypeError(
            "plot_pruning needs a cartrs tree: scikit-learn's keep no pruning table."
        )
    import_extra("matplotlib", purpose="plot_pruning")
    if ax is None:
        # Only here, so that drawing on the caller's own axes starts no GUI backend.
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(layout="constrained")

    table = model.pruning_table
    sizes = table["n_leaves"]
    marked = _spread(sizes)
    # A regression's impurity is its error, but a classifier's is another measure.
    is_impurity = bool(model.task.classes) and model.prune_on == "impurity"
    ax.plot(
        sizes,
        table["rel_error"],
        "o-",
        color=_TRAINING,
        markersize=3,
        markevery=marked.tolist(),
        label="Training impurity" if is_impurity else "Training error",
    )
    if "cv_error" in table:
        _draw_held_out(ax, sizes, table["cv_error"], table["cv_std"], marked)
    chosen = f"This tree: {counted(model.n_leaves, 'leaf', 'leaves')}"
    ax.axvline(model.n_leaves, color=_GUIDE, linestyle="--", linewidth=1, label=chosen)
    is_chosen = sizes == model.n_leaves
    errors = table.get("cv_error", table["rel_error"])
    ax.scatter(
        sizes[is_chosen], errors[is_chosen], 110, "none", edgecolors=_GUIDE, zorder=3
    )
    if "cv_error" in table:
        _close_in(ax, table, is_chosen)
    _label_axes(ax, int(sizes.max()))
    return ax


def _spread(sizes: NDArray[np.int64]) -> NDArray[np.intp]:
    """Choose the rows to mark: all, or some that lie evenly on a logarithmic axis."""
    if len(sizes) <= _MOST_MARKERS:
        return np.arange(len(sizes))
    targets = np.geomspace(sizes[0], sizes[-1], _MOST_MARKERS)
    return np.unique(np.searchsorted(sizes, targets))


def _draw_held_out(
    ax: "Axes",
    sizes: NDArray[np.int64],
    errors: NDArray[np.float64],
    spreads: NDArray[np.float64],
    marked: NDArray[np.intp],
) -> None:
    ax.errorbar(
        sizes,
        errors,
        spreads,
        fmt="s-",
        color=_HELD_OUT,
        markersize=3,
        markevery=marked.tolist(),
        errorevery=marked.tolist(),
        elinewidth=1,
        capsize=2,
        label="Held-out error ± 1 SE",
    )
    best = errors.argmin()
    ax.axhline(
        errors[best] + spreads[best],
        color=_HELD_OUT,
        linestyle=":",
        linewidth=1,
        label="Lowest held-out + 1 SE",
    )


def _close_in(ax: "Axes", table: Table, is_chosen: NDArray[np.bool_]) -> None:
    """Fit the axis to the trees worth choosing among, and let the largest run off it.

    Their training error falls to zero, and their held-out error may soar.
    """
    errors, spreads = table["cv_error"], table["cv_std"]
    lowest = min([(errors - spreads).min(), *table["rel_error"][is_chosen]])
    highest = errors[0] + spreads[0]
    if 0 < (span := highest - lowest) < np.inf:
        ax.set_ylim(lowest - span / 4, highest + span / 4)


def _label_axes(ax: "Axes", largest: int) -> None:
    from matplotlib import ticker

    if largest > _MOST_LEAVES_ON_A_LINEAR_AXIS:
        ax.set_xscale("log")
        steps = (1, 2, 5) if largest < 2000 else (1,)
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=steps))
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_xlabel("Leaves")
    ax.set_ylabel("Error relative to a single leaf")
    ax.legend(loc="best", fontsize="small")
