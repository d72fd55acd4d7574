"""Draw docs/images/better-trees.png: what look-ahead and shrinkage each mend."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor


def main() -> None:
    """Fit the four trees, and save the picture."""
    random = np.random.default_rng(0)
    figure, panels = plt.subplots(1, 4, figsize=(12, 3.2), layout="constrained")

    X = random.uniform(-1, 1, (600, 22))
    y = (X[:, 0] > 0) ^ (X[:, 1] > 0)
    for panel, splitter in zip(panels, ["best", "lookahead"], strict=False):
        tree = DecisionTreeClassifier(splitter=splitter, max_depth=2).fit(X, y)
        panel.scatter(*X.T[:2], c=np.where(tree.predict(X), "#e58139", "#399de5"), s=9)
        title = f"splitter={splitter!r}\n{tree.score(X, y):.0%} right, with four leaves"
        panel.set(title=title, xlabel="x0", ylabel="x1", xticks=[], yticks=[])

    x, grid = random.uniform(0, 6, (200, 1)), np.linspace(0, 6, 1000)[:, None]
    noisy, truth = np.sin(x[:, 0]) + random.normal(0, 0.3, 200), np.sin(grid[:, 0])
    for panel, shrinkage in zip(panels[2:], [0, "cv"], strict=True):
        regressor = DecisionTreeRegressor(min_samples_leaf=3, shrinkage=shrinkage)
        predicted = regressor.fit(x, noisy).predict(grid)
        panel.scatter(x, noisy, c="lightgrey", s=9)
        panel.plot(grid, truth, "k--", linewidth=1)
        panel.plot(grid, predicted, color="#e58139")
        error = np.mean((predicted - truth) ** 2)
        title = f"shrinkage={shrinkage!r}\nsquared error: {error:.3f}"
        panel.set(title=title, xlabel="x", xticks=[], yticks=[])

    figure.savefig(Path(__file__).parent / "images" / "better-trees.png", dpi=80)


if __name__ == "__main__":
    main()
