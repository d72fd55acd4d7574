"""A survival tree small enough to work by hand, and a made-up trial."""

import numpy as np
import pandas as pd

from cartrs import SurvivalTree

# The last row of each group is censored, and the first group has tied events.
X = pd.DataFrame({"dose": [0.0] * 5 + [1.0] * 5})
Y = {"time": [0, 1, 1, 2, 2, 3, 4, 5, 6, 7], "event": [1, 1, 1, 1, 0, 0, 1, 0, 0, 0]}
TIMES = [7, 0, 0.5, 1, 2, 4, np.inf]
CURVES = [[0.2, 0.8, 0.8, 0.4, 0.2, 0.2, 0.2], [0.75, 1, 1, 1, 1, 0.75, 0.75]]
# The pooled hazard reads 1/10, 29/90, 293/630 and 901/1260 at the four event times.
EXPECTED = np.array([1 / 10 + 2 * 29 / 90 + 2 * 293 / 630, 293 / 630 + 4 * 901 / 1260])


def small(y=Y, weights=None, **settings):
    settings = {"min_samples_split": 2, "min_samples_leaf": 1} | settings
    return SurvivalTree(**settings).fit(X, y, weights)


def trial(n_rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n_rows, 2)), columns=["marker", "noise"])
    table["arm"] = random.choice(["drug", "placebo"], n_rows)
    risk = np.where(table["marker"] > 0, 4, 1) * np.where(table["arm"] == "drug", 1, 3)
    table["proxy"] = table["marker"] + random.normal(0, 0.3, n_rows)
    table.loc[::10, "marker"] = np.nan
    failure, seen = random.exponential(1 / risk), random.exponential(1, n_rows)
    y = {"time": np.minimum(failure, seen).round(2), "event": failure <= seen}
    return table, pd.DataFrame(y)
