"""Draw the pictures in docs/images, from the models that the pages' own examples fit.

Run it from the repository's root, with the names of the drawing functions to run, or
with none to run them all. Photographs of the interactive page need Chromium.
"""

import doctest
import io
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from PIL import Image
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_diabetes, load_wine

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    export_html,
    plot_pruning,
    plot_surface,
    plot_tree,
)

DOCS = Path(__file__).parent
BLUE, ORANGE, RED = "#0072b2", "#e69f00", "#d55e00"
DRAWINGS: dict[str, Callable[[], None]] = {}


def drawing(draw: Callable[[], None]) -> Callable[[], None]:
    """Offer a function on the command line."""
    DRAWINGS[draw.__name__] = draw
    return draw


def run_page(path: str) -> SimpleNamespace:
    """Run a page's examples, and return their variables."""
    variables: dict[str, Any] = {}
    text = (DOCS / path).read_text(encoding="utf-8")
    with redirect_stdout(io.StringIO()):
        for example in doctest.DocTestParser().get_examples(text):
            exec(example.source, variables)
    return SimpleNamespace(**variables)


def save_small(png: bytes, name: str) -> None:
    """Save with a palette, which takes about a third of the room."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    small = image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(DOCS / "images" / f"{name}.png", optimize=True)


def save_figure(figure: Figure, name: str) -> None:
    """Render a matplotlib figure into docs/images."""
    figure.savefig(png := io.BytesIO())
    save_small(png.getvalue(), name)


def photograph(html: str, height: int, name: str) -> None:
    """Save the interactive page, with its last leaf selected."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": height})
        page.set_content(html)
        page.click(".leaf >> nth=-1")
        page.click("#fit")
        page.mouse.move(0, 0)
        save_small(page.screenshot(), name)


@contextmanager
def picture(name: str, panels: int = 1, height: float = 3) -> Iterator[Any]:
    """Give a row of axes as wide as the page, or a lone one, and save what is drawn."""
    size = (6.5 if panels == 1 else 8, height)
    figure, axes = plt.subplots(
        1, panels, figsize=size, sharey=True, layout="constrained"
    )
    yield axes
    for ax in figure.axes:
        ax.label_outer()
    save_figure(figure, name)
    plt.close(figure)


def sketch(ax: Axes, title: str, model: Any, X: Any, y: Any) -> None:
    """Draw a model's predictions, without the keys that would crowd a small panel."""
    plot_surface(model, X, y, features=range(X.shape[1]), ax=ax)
    if legend := ax.get_legend():
        legend.remove()
    for other in ax.figure.axes:
        if other.get_label() == "<colorbar>":
            other.remove()
    for marks in ax.collections:
        if isinstance(marks, PathCollection):
            marks.set(sizes=[11], linewidth=0.3)
    ax.set_title("", loc="left")
    ax.set(title=title, xticks=[], yticks=[])
    if isinstance(X, np.ndarray):
        ax.set(xlabel="", ylabel="")


def compare(name: str, models: dict[str, Any], X: Any, y: Any) -> None:
    """Sketch models side by side, under their titles."""
    with picture(name, len(models)) as axes:
        for ax, (title, model) in zip(axes, models.items(), strict=True):
            sketch(ax, title, model, X, y)


def by_size(trees: Sequence[Any]) -> dict[str, Any]:
    """Title each tree with its number of leaves."""
    return {f"{tree.get_n_leaves()} leaves": tree for tree in trees}


def show_as_mistakes(ax: Axes, against: str) -> None:
    """Label a plot of error rates."""
    ax.set(xlabel=against, ylabel="Rows predicted wrongly")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.locator_params(axis="y", steps=[1, 2, 5])


@drawing
def readme() -> None:
    """Draw the tree that the README prunes."""
    page = run_page("../README.md")
    with picture("tree", height=5.8) as ax:
        ax.figure.set_figwidth(8)
        style = {"filled": True, "rounded": True, "fill_colors": ["#56b4e9", ORANGE]}
        plot_tree(page.small, impurity=False, ax=ax, **style)


@drawing
def first_tree() -> None:
    """Save the figures that the first tutorial makes."""
    page = run_page("tutorials/first-tree.md")
    for name in "pruning", "diagram", "surface":
        save_figure(getattr(page, name), f"weather-{name}")


@drawing
def rates_and_survival() -> None:
    """Save that tutorial's figures, and its survival tree as a page."""
    page = run_page("tutorials/rates-and-survival.md")
    save_figure(page.claim_rates, "claim-rates")
    save_figure(page.survival, "survival")
    photograph(export_html(page.tree), 700, "survival-page")


@drawing
def splits() -> None:
    """Draw the gain of every threshold, and a tree's first three splits."""
    page = run_page("how-it-works/splits.md")
    with picture("gains", 2) as axes:
        for ax, (name, column) in zip(axes, page.X.items(), strict=True):
            values = np.unique(column)
            thresholds = (values[:-1] + values[1:]) / 2
            gains = [page.gain(column <= threshold) for threshold in thresholds]
            peak = thresholds[np.argmax(gains)], max(gains)
            ax.plot(thresholds, gains, color=BLUE)
            ax.plot(*peak, "o", color=RED)
            label = "{1:.3f} at {0:.2f}".format(*peak)
            ax.annotate(label, peak, xytext=(6, 5), textcoords="offset points")
            ax.set(xlabel=f"Threshold on {name}", ylabel="Gain", ylim=(0, 0.29))
    trees = [DecisionTreeClassifier(max_leaf_nodes=n) for n in (2, 3, 4)]
    trees = [tree.fit(page.X, page.y) for tree in trees]
    compare("growth", by_size(trees), page.X, page.y)


@drawing
def regression() -> None:
    """Draw staircases, and what shrinkage does to one with too many steps."""
    page = run_page("how-it-works/regression.md")
    compare("staircase", by_size(page.trees), page.X, page.y)

    grid = np.linspace(0, 6, 1000)
    with picture("shrinkage", 2) as axes:
        for ax, shrinkage in zip(axes, [0, "cv"], strict=True):
            tree = DecisionTreeRegressor(min_samples_leaf=2, shrinkage=shrinkage)
            predicted = tree.fit(page.X, page.y).predict(grid[:, None])
            error = np.mean((predicted - np.sin(grid)) ** 2)
            title = f"shrinkage={shrinkage!r}: squared error {error:.3f}"
            sketch(ax, title, tree, page.X, page.y)
            truth = ax.plot(grid, np.sin(grid), "k--", linewidth=1)
            ax.legend(truth, ["True curve"], frameon=False)


@drawing
def overfitting() -> None:
    """Draw trees of three sizes, and the mistakes at every size."""
    page = run_page("how-it-works/overfitting.md")
    compare("overfitting", by_size(page.trees), page.X, page.y)

    sizes = range(2, page.trees[-1].get_n_leaves() + 1)
    trees = [
        DecisionTreeClassifier(max_leaf_nodes=n).fit(page.X, page.y) for n in sizes
    ]
    with picture("errors-by-size") as ax:
        for label, color, X, y in [
            ("New rows", RED, page.X_new, page.y_new),
            ("Training rows", BLUE, page.X, page.y),
        ]:
            errors = [1 - tree.score(X, y) for tree in trees]
            ax.plot(sizes, errors, color=color, label=label)
        ax.legend(frameon=False)
        show_as_mistakes(ax, "Leaves")


@drawing
def pruning() -> None:
    """Draw what each kind of pruning leaves, and the curve that picks alpha."""
    page = run_page("how-it-works/pruning.md")
    trees = {
        "Stopped early": page.stopped,
        "Charged for each leaf": page.charged,
        "Tested on other rows": page.tested,
    }
    compare("pruning", trees, page.X, page.y)
    with picture("cross-validation", height=3.4) as ax:
        plot_pruning(page.charged, ax=ax)


@drawing
def missing_values() -> None:
    """Draw a learned side for gaps, and a split beside its surrogate."""
    page = run_page("how-it-works/missing-values.md")
    with picture("missing-learned") as ax:
        plot_surface(page.learned, page.stated, page.spending, ax=ax)

    split, surrogate = page.backed_up.model_.questions(0)
    with picture("missing-surrogate") as ax:
        income, rent = page.people.income, page.people.rent
        agrees = (income <= split.threshold) == (rent <= surrogate.threshold)
        ax.scatter(income[agrees], rent[agrees], 14, BLUE, label="Sent the same way")
        ax.scatter(income[~agrees], rent[~agrees], 14, ORANGE, label="Sent differently")
        ax.axvline(split.threshold, color="black", label="Split")
        ax.axhline(surrogate.threshold, color="black", ls="--", label="Surrogate")
        ax.set(xlabel="income", ylabel="rent")
        ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


@drawing
def forests() -> None:
    """Draw two trees beside their forest, and its error as it grows."""
    page = run_page("how-it-works/forests.md")
    forest = page.forest
    models = {"One tree": forest[0], "Another": forest[1], "All 200": forest}
    compare("forest", models, page.X, page.y)
    with picture("out-of-bag") as ax:
        ax.plot(range(1, len(forest) + 1), forest.oob_errors_, color=RED)
        show_as_mistakes(ax, "Trees")


@drawing
def look_ahead() -> None:
    """Colour the rows by their class, and by what each search predicts."""
    page = run_page("how-it-works/look-ahead.md")
    classes = {
        "True classes": page.y,
        "Greedy predictions": page.greedy.predict(page.X),
        "Look-ahead predictions": page.ahead.predict(page.X),
    }
    with picture("look-ahead", 3) as axes:
        for ax, (title, labels) in zip(axes, classes.items(), strict=True):
            ax.scatter(*page.X.T[:2], 10, np.where(labels, ORANGE, BLUE))
            ax.set(title=title, xticks=[], yticks=[])
            ax.set(xlabel="Column 0", ylabel="Column 1")


@drawing
def views() -> None:
    """Photograph the interactive page, and draw both kinds of surface."""
    wines, cultivar = load_wine(return_X_y=True, as_frame=True)
    cultivar = cultivar.rename("cultivar")
    wines = wines[["flavanoids", "color_intensity", "alcohol", "proline"]]
    names = ["cultivar A", "cultivar B", "cultivar C"]
    classifier = DecisionTreeClassifier(max_depth=3, max_leaf_nodes=6)
    classifier.fit(wines, cultivar)
    photograph(export_html(classifier, title="Wines", class_names=names), 600, "page")

    figure = plt.figure(figsize=(11, 4.2), layout="constrained")
    pair = wines[["flavanoids", "color_intensity"]]
    ax = figure.add_subplot(121)
    plot_surface(
        classifier.fit(pair, cultivar), pair, cultivar, class_names=names, ax=ax
    )

    patients, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    progression = progression.rename("progression")
    pair = patients[["bmi", "bp"]]
    regressor = DecisionTreeRegressor(max_leaf_nodes=7, min_samples_leaf=20)
    regressor.fit(pair, progression)
    ax = figure.add_subplot(122, projection="3d")
    plot_surface(regressor, pair, progression, kind="3d", max_points=150, ax=ax)
    save_figure(figure, "surface")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or DRAWINGS:
        DRAWINGS[chosen]()
