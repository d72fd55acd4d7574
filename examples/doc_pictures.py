"""Draw the pictures in docs/images. Run it from the repository's root.

It needs Chromium and playwright.
"""

import doctest
import io
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_diabetes, load_wine

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    export_html,
    plot_surface,
)

IMAGES = Path(__file__).parents[1] / "docs" / "images"
CULTIVARS = ["cultivar A", "cultivar B", "cultivar C"]


def save_small(png: bytes, name: str) -> None:
    """Save with a palette, which takes about a third of the room."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


def save_figure(figure: Figure, name: str) -> None:
    """Render a matplotlib figure into docs/images."""
    figure.savefig(png := io.BytesIO())
    save_small(png.getvalue(), name)


def run_tutorial(name: str) -> dict:
    """Run a tutorial's code, so that its pictures are the ones that it makes."""
    variables: dict = {}
    text = (IMAGES.parent / "tutorials" / name).read_text(encoding="utf-8")
    for example in doctest.DocTestParser().get_examples(text):
        exec(example.source, variables)
    return variables


def save_page(source: str, height: int, name: str) -> None:
    """Photograph a page, with its last leaf selected."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": height})
        page.set_content(source)
        page.click(".leaf >> nth=-1")
        page.click("#fit")
        page.mouse.move(0, 0)
        save_small(page.screenshot(), name)


tutorial = run_tutorial("first-tree.md")
for name in "pruning", "diagram", "surface":
    save_figure(tutorial[name], f"weather-{name}.png")

tutorial = run_tutorial("rates-and-survival.md")
save_figure(tutorial["claim_rates"], "claim-rates.png")
save_figure(tutorial["survival"], "survival.png")
save_page(export_html(tutorial["tree"]), 700, "survival-page.png")

wines, cultivar = load_wine(return_X_y=True, as_frame=True)
cultivar = cultivar.rename("cultivar")
wines = wines[["flavanoids", "color_intensity", "alcohol", "proline"]]
classifier = DecisionTreeClassifier(max_depth=3, max_leaf_nodes=6).fit(wines, cultivar)
save_page(
    export_html(classifier, title="Wines", class_names=CULTIVARS), 600, "page.png"
)

figure = plt.figure(figsize=(11, 4.2), layout="constrained")
pair = wines[["flavanoids", "color_intensity"]]
classifier.fit(pair, cultivar)
plot_surface(
    classifier, pair, cultivar, class_names=CULTIVARS, ax=figure.add_subplot(121)
)

patients, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
progression = progression.rename("progression")
pair = patients[["bmi", "bp"]]
regressor = DecisionTreeRegressor(max_leaf_nodes=7, min_samples_leaf=20)
regressor.fit(pair, progression)
ax = figure.add_subplot(122, projection="3d")
plot_surface(regressor, pair, progression, kind="3d", max_points=150, ax=ax)

save_figure(figure, "surface.png")
