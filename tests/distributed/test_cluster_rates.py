"""Exposure, shrinkage and the costs of columns give the local fit on a cluster."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from cartrs import DecisionTreeRegressor, RandomForestRegressor, distributed
from cartrs.distributed._fitting import fit_within
from clusters import TINY, assert_same_fit, cut, two_workers

client = pytest.fixture(two_workers, scope="module", autouse=True, name="client")

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(600, 3)), columns=list("abc"))
X["town"] = RANDOM.choice(list("uvwxyz"), 600)
# The first partition has no exposure at all.
YEARS = RANDOM.exponential(size=600) * (np.arange(600) >= 50)
Y = RANDOM.poisson(YEARS * (X.a > 0) * np.exp(X.b + (X.town < "x")))
WEIGHTS, CUTS = RANDOM.exponential(size=600), [50, 50, 320]


def poisson(**params):
    return DecisionTreeRegressor(criterion="poisson", max_depth=4, **params)


@pytest.mark.parametrize(
    "tree", [poisson(), poisson(shrinkage=20), poisson(feature_costs={"a": 9, "b": 2})]
)
def test_a_tree_is_the_local_one(tree):
    data = (cut(each, CUTS) for each in (X, Y, WEIGHTS))
    spread = fit_within(TINY, clone(tree), *data, exposure=cut(YEARS, [200]))
    assert_same_fit(spread, tree.fit(X, Y, WEIGHTS, exposure=YEARS))
    assert spread.summary() == tree.summary()


def test_a_forest_is_the_local_one():
    forest = RandomForestRegressor(4, criterion="poisson", random_state=0)
    data = cut(X, CUTS), cut(Y, CUTS)
    spread = distributed.fit(clone(forest), *data, exposure=cut(YEARS, CUTS))
    local = forest.fit(X, Y, exposure=YEARS)
    np.testing.assert_equal(spread.model_.__getstate__(), local.model_.__getstate__())


@pytest.mark.parametrize(
    ("tree", "y", "exposure", "message"),
    [
        (poisson(), np.ones(600), np.arange(600) != 400, "zero, first in row 400"),
        (poisson(), Y, -YEARS, "Negative values in exposure"),
        (poisson(), 0 * Y, 0 * YEARS, "exposure is zero in every row"),
        (poisson(), Y, YEARS[1:], "exposure has 599 rows"),
        (DecisionTreeRegressor(), Y, YEARS, "criterion='poisson'"),
    ],
)
def test_bad_exposure_is_refused_by_name(tree, y, exposure, message):
    with pytest.raises(ValueError, match=message):
        distributed.fit(tree, cut(X, CUTS), cut(y, CUTS), exposure=cut(exposure, CUTS))
